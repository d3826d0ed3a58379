import type { Adapter, Bridge } from "../../ports/adapter.ts";
import type { Reach } from "../../ports/sandbox.ts";
import type { Spend } from "../../ports/signal.ts";

/** All that whilly knows of one agent beyond the protocol. */
export interface Preset extends Pick<Adapter, "title" | "package" | "tested" | "loginFix"> {
  command: string[];
  /** Further arguments and variables for one launch. `off` has the tools of `unasked` that an agent file leaves out. */
  launch?(bridge: Bridge, off: string[]): { args?: string[]; env?: Record<string, string> };
  /** True if `launch` passes the model on. Otherwise it is chosen among the session's options. */
  takesModel?: boolean;
  /** The values that the session's options must have, since a loaded session brings its old ones. */
  options?: Record<string, string>;
  /**
   * When it asks before a command or an edit. With `to_change` it runs unasked what it knows to only read. `presumably`
   * has not been seen under whilly.
   */
  asks: "always" | "to_change" | "presumably" | "never";
  /** The tools that it uses without asking and that `launch` can turn off, under an agent file's name for each. */
  unasked?: Record<string, string[]>;
  /** A request has its shell line only as its title. */
  commandInTitle?: boolean;
  /**
   * Where its tokens are: in each prompt's answer, for that `turn` or as a `total` for the process, or on a `chunk`
   * for each model call.
   */
  tokens: "turn" | "total" | "chunk" | "none";
  /** Its own record of each model call, which tells the tokens while the turn goes on. */
  ledger?: SpendLog;
  /** The tokens of its thoughts are not among its output tokens. */
  countsThoughtsApart?: boolean;
  /** Chunks of its text that are the program's own, and not the model's. */
  says?: { note: RegExp; error: RegExp };
  /** A turn that ends with no output at all is how it shows a refused key. */
  isSilentOnError?: boolean;
  /** A cancel during a model call takes the whole turn out of its memory, with the prompt. One at a request does not. */
  forgetsOnCancel?: boolean;
  reach(): Reach;
}

export interface SpendLog {
  /** Files of JSON lines, which need not exist yet. */
  files(session: string): string[];
  /** A line may repeat an earlier call, under the same id. */
  callIn(line: unknown): ({ id: string } & Spend) | undefined;
}
