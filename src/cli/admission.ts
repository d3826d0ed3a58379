import type { Command } from "commander";
import { whenLeftOut } from "../controller/trust/left-out.ts";
import { leftOutText } from "../project/untrusted.ts";
import { note, onTerminal } from "../terminal/output.ts";
import type { CliCommand } from "./entry.ts";

/** Settles what a command may do with the repository. */
export async function admit({ trust }: CliCommand, options: ReturnType<Command["opts"]>): Promise<void> {
  if (trust === "needless") return;
  const mayShowScreen = onTerminal() && !options.yes && !options.headless && !options.detach && !options.json;
  const leadsToRun = trust === "asked" || (!options.dryRun && Boolean(options.go || options.run));
  if (trust === "given" || (leadsToRun && !mayShowScreen))
    return (await import("../controller/trust/index.ts")).allowRunning();
  // The screen before a first run lists what is left out, and the person's Enter allows it.
  if (trust === "asked") return;
  whenLeftOut((programs) => note(leftOutText(programs)));
  if (trust === "reads") return;
  const { requireOwnGitFolders, requireOwnJournal } = await import("../project/foreign-journal.ts");
  if (trust === "inspects") requireOwnGitFolders(options.repo ?? process.cwd());
  else requireOwnJournal(process.cwd());
}
