import type { Command } from "commander";
import { whenLeftOut } from "../../controller/trust/left-out.ts";
import { leftOutText } from "../../project/untrusted.ts";
import { note, onTerminal } from "../../terminal/output.ts";

/** These start no program and take no lock, so trust is nothing to them. */
const INERT = [
  ...["status", "replay", "logs", "cost", "history", "lock", "layout", "learnings list", "handoff list"],
  ...["handoff show", "init", "config", "profile", "project-config", "completion", "complete"],
  ...["demo", "trust", "bridge"],
];

/** Their job is to run what the repository names, so to type one is to trust the repository. */
const RUNNING = ["resume", "do", "try", "prd", "tasks", "split", "triz", "controller"];

/** These load the project, and only read the journal. */
const READING = ["plan", "validate", "gate list", "board status"];

/** These also run git in the folders that the journal names. */
const INSPECTING = ["diff", "review", "panel", "attach", "doctor", "compliance"];

/** Settles what a command may do with the repository. One that is in no list is taken to act on the journal. */
export async function admit(command: Command): Promise<void> {
  const words = wordsOf(command);
  const isAmong = (names: string[]) => names.includes(words[0] ?? "") || names.includes(words.join(" "));
  if (isAmong(INERT)) return;
  const options = command.opts();
  const mayShowScreen = onTerminal() && !options.yes && !options.headless && !options.detach;
  const isRun = isAmong(["run"]);
  const leadsToRun = isRun || (!options.dryRun && Boolean(options.go || options.run));
  if (isAmong(RUNNING) || (leadsToRun && !mayShowScreen))
    return (await import("../../controller/trust/index.ts")).allowRunning();
  // The screen before a first run lists what is left out, and the person's Enter allows it.
  if (isRun) return;
  whenLeftOut((programs) => note(leftOutText(programs)));
  if (isAmong(READING)) return;
  const { requireOwnGitFolders, requireOwnJournal } = await import("./foreign-journal.ts");
  if (isAmong(INSPECTING)) requireOwnGitFolders(options.repo ?? process.cwd());
  else requireOwnJournal(process.cwd());
}

const wordsOf = (command: Command): string[] => (command.parent ? [...wordsOf(command.parent), command.name()] : []);
