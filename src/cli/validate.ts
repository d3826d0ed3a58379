import { checksOf } from "../config/settings.ts";
import { loadProject, preflight } from "../controller/project.ts";
import { UserError } from "../core/errors.ts";
import { count } from "../core/text.ts";
import { rootOrHere } from "../git/discover.ts";
import { readState } from "../journal/reader.ts";
import { findBacklog, type Options, settingFlags } from "./arguments.ts";
import { say, sayJson, warn } from "./output.ts";

/** Everything that `run` checks before it starts, and nothing after. */
export async function validate(backlog: string | undefined, options: Options & { json?: boolean }): Promise<void> {
  try {
    const root = rootOrHere(process.cwd());
    const project = loadProject(root, settingFlags(options));
    const path = findBacklog(root, backlog, readState(root));
    const { tasks } = await preflight(project, path);
    const { warnings, settings } = project;
    const checks = checksOf(settings).length;
    if (options.json)
      return sayJson({ valid: true, error: null, backlog: path, tasks: tasks.length, checks, warnings });
    for (const warning of warnings) warn(`Note: ${warning}`);
    say(
      `${path} is ready to run: ${count(tasks.length, "task")}, ${count(checks, "check")}, agent ${settings.agent_backend}.`,
    );
  } catch (error) {
    if (options.json && error instanceof UserError) sayJson({ valid: false, error: error.message });
    throw error;
  }
}
