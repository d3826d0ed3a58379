import { readState } from "../journal/reader.ts";
import { type OutputSink, type Ran, ScratchCommands } from "../workspaces/scratch/commands.ts";
import { ScratchCopy } from "../workspaces/scratch/copy.ts";
import { baseOrigin } from "../workspaces/scratch/origin.ts";
import { portsInUse } from "../workspaces/task-variables.ts";
import type { RunOutline } from "./outline.ts";

export interface Trial {
  setup: Ran[];
  /** The required ones, then the optional. None if the set-up failed. */
  checks: Ran[];
}

/** Runs the set-up, then every check, in a scratch copy of what the first task would start from. */
export async function tryBase({ project, specFiles }: RunOutline, sink: OutputSink): Promise<Trial> {
  const { root, settings, places } = project;
  const origin = await baseOrigin(root, settings.isolation);
  const copy = await ScratchCopy.make({ places, settings }, origin, specFiles, {
    ports: settings.ports,
    taken: portsInUse(readState(root)),
  });
  try {
    const commands = new ScratchCommands(copy, origin, project, sink);
    const trial: Trial = { setup: await commands.setUp(), checks: [] };
    const { checks, optionalChecks } = project.policy();
    if (trial.setup.every(({ passed }) => passed))
      for (const { command } of [...checks, ...optionalChecks]) trial.checks.push(await commands.check(command));
    return trial;
  } finally {
    await copy.close(sink.print);
  }
}
