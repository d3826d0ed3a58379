import type { Settings } from "../config/schema.ts";
import { loadSettings } from "../config/settings.ts";
import { type Denial, denialIn } from "../core/denials.ts";
import { readState } from "../journal/reader.ts";
import { type OutputSink, type Ran, ScratchCommands } from "../workspaces/scratch/commands.ts";
import { ScratchCopy } from "../workspaces/scratch/copy.ts";
import { baseOrigin } from "../workspaces/scratch/origin.ts";
import { portsInUse } from "../workspaces/task-variables.ts";
import type { RunOutline } from "./outline.ts";

const MAX_READ_CHARS = 200_000;
const LAST_LINES = 8;

export type TrialSubject = Pick<RunOutline, "project" | "specFiles">;

/** For a command that failed in the sandbox: what that seems to have kept from it, and the end of its output. */
export type Tried = Ran & { denial?: Denial; said?: string };

export interface BaseTrial {
  setup: Tried[];
  /** The required ones, then the optional. None if the set-up failed. */
  checks: Tried[];
}

/** Runs the set-up, then every check, in a scratch copy of what the first task would start from. */
export async function tryBase(
  { project, specFiles }: TrialSubject,
  sink: OutputSink,
  more: Partial<Settings> = {},
): Promise<BaseTrial> {
  const { root, places, flags } = project;
  // Whoever asks for the repository's commands to run asks for its container too, trusted or not.
  const { sandbox_command } = loadSettings(root, flags).settings;
  const settings = { ...project.settings, sandbox_command, ...more };
  const origin = await baseOrigin(root, settings.isolation);
  const copy = await ScratchCopy.make({ places, settings }, origin, specFiles, {
    ports: settings.ports,
    taken: portsInUse(readState(root)),
  });
  let printed = "";
  function print(line: string): void {
    printed = `${printed.length > 2 * MAX_READ_CHARS ? printed.slice(-MAX_READ_CHARS) : printed}${line}\n`;
    sink.print(line);
  }
  const explained = (ran: Ran): Tried =>
    ran.passed || !copy.sandbox
      ? ran
      : {
          ...ran,
          denial: denialIn(printed, ran.refused ?? []),
          said: printed.trimEnd().split("\n").slice(-LAST_LINES).join("\n"),
        };
  try {
    const commands = new ScratchCommands(copy, origin, { root, settings }, { ...sink, print });
    const trial: BaseTrial = { setup: (await commands.setUp()).map(explained), checks: [] };
    const { checks, optionalChecks } = project.policy();
    for (const { command } of trial.setup.every(({ passed }) => passed) ? [...checks, ...optionalChecks] : []) {
      printed = "";
      trial.checks.push(explained(await commands.check(command)));
    }
    return trial;
  } finally {
    await copy.close(sink.print);
  }
}
