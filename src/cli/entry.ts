import type { Option } from "commander";
import type { Client, Reply } from "../app/client.ts";

/** One command. */
export interface CliCommand {
  /** The name and the arguments, as commander spells them. */
  usage: string;
  summary: string;
  /** Each is a whole command line. A command without any is whilly's own, and hidden. */
  examples: string[];
  /** It is meant where no command is named. */
  isDefault?: true;
  /** The tasks that its id is usually one of. Completion offers these first. */
  forTasks?: "underWay" | "open" | "atRest" | "toReview" | "landed" | "handoffs" | "refused" | "asking";
  /**
   * What it needs of the person's trust in the repository. With none named, it is taken to act on the journal.
   * - `needless`: it starts no program and takes no lock.
   * - `reads`: it loads the project, and only reads the journal.
   * - `inspects`: it also runs git in the folders that the journal names.
   * - `given`: its job is to run what the repository names, so to type it is to trust the repository.
   * - `asked`: the same, but the screen before a first run asks.
   */
  trust?: "needless" | "reads" | "inspects" | "given" | "asked";
  /** It takes over the terminal or prints a script, so it alone has no `--json`. */
  plain?: true;
  options?: Option[];
  /**
   * It gets the arguments, and then the options with the settings among them as `flags`. What it returns is shown. It
   * imports `app/` when it is called, so that a command loads only its own code.
   */
  // biome-ignore lint/suspicious/noExplicitAny: commander gives the values that `usage` and `options` declare.
  // biome-ignore lint/suspicious/noConfusingVoidType: some print for themselves.
  action?(client: Client, ...given: any[]): Promise<Reply | void>;
  commands?: CliCommand[];
}

export interface Json {
  json?: boolean;
}

export const nameOf = ({ usage }: CliCommand): string => usage.replace(/ .*/, "");
