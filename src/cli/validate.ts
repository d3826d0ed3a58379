import { UserError } from "../core/errors.ts";
import { count } from "../core/text.ts";
import { rootOrHere } from "../git/discover.ts";
import { readState } from "../journal/reader.ts";
import type { Options } from "../project/arguments.ts";
import { preflight } from "../project/preflight.ts";
import { loadProject } from "../project/project.ts";
import { blamingTrust, leftOutText } from "../project/untrusted.ts";
import { note, say, sayJson } from "../terminal/output.ts";
import { flagsOf, targetOf } from "./target.ts";

/** Everything that `run` checks before it starts, and nothing after. */
export async function validate(backlog: string | undefined, options: Options & { json?: boolean }): Promise<void> {
  try {
    const root = rootOrHere(process.cwd());
    const project = await loadProject(root, flagsOf(root, [backlog], options));
    const path = targetOf(project, backlog, readState(root));
    const { tasks } = await preflight(project, path);
    const { warnings, settings, leftOut } = project;
    const checks = project.policy().checks.length;
    const all = leftOut.length > 0 ? [...warnings, leftOutText(leftOut)] : warnings;
    if (options.json)
      return sayJson({ valid: true, error: null, backlog: path, tasks: tasks.length, checks, warnings: all });
    for (const warning of warnings) note(warning);
    const how =
      project.pipelineFile === "recipe:default"
        ? `agent ${settings.agent_backend}`
        : `pipeline ${project.pipelineFile}`;
    say(`${path} is ready to run: ${count(tasks.length, "task")}, ${count(checks, "check")}, ${how}.`);
  } catch (error) {
    if (options.json && error instanceof UserError) sayJson({ valid: false, error: blamingTrust(error).message });
    throw error;
  }
}
