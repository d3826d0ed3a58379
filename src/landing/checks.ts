import type { Settings } from "../config/schema.ts";
import type { Sha } from "../core/events.ts";
import { shortHash } from "../core/names.ts";
import type { TaskState } from "../core/state.ts";
import type { Check, Policy, TaskSpec } from "../core/task.ts";
import { describeFailing } from "../core/task.ts";
import { fenced, listed } from "../core/text.ts";
import type { Failure } from "../ports/step.ts";
import { SetupFailed, type Workspace } from "../ports/workspace.ts";

/** A task's own checks add to those in the settings. They never replace them. */
export const requiredChecks = (policy: Pick<Policy, "checks">, task: TaskSpec | undefined): Check[] => [
  ...policy.checks,
  ...(task?.checks ?? []).map((command) => ({ name: command, command, source: "task" })),
];

/** `task` is the one that it runs as, where that is not the workspace's. */
export type RunCheck = Check & { task?: string };

/** The own checks of a task that undoes its work were for that work. */
export const checksFor = (policy: Policy, { spec, sentBack }: TaskState): Check[] =>
  requiredChecks(policy, sentBack?.undo ? undefined : spec);

/** What the agent is told of a clean room that could not be set up on its commit. Any other error is thrown again. */
export function setupFailure(error: unknown): Failure {
  if (!(error instanceof SetupFailed)) throw error;
  return { summary: error.message, output: `The ${error.message}.\n\n${fenced(error.output)}` };
}

export const termsOfChecks = ({ verify_timeout, flaky_reruns }: Settings) => ({
  timeoutMs: verify_timeout * 1000,
  reruns: flaky_reruns,
});

export const runCheck = (
  workspace: Workspace,
  { command, ...check }: RunCheck,
  terms: { key: string; timeoutMs: number },
) => workspace.run({ ...check, ...terms, role: "check", line: command });

/**
 * Runs the checks in order, up to the first that fails each time it is run, on a workspace that holds `commit`. Returns
 * null only if all of them passed, on files that stayed as the commit has them.
 */
export async function runChecks(
  workspace: Workspace,
  checks: RunCheck[],
  { key: runKey, commit, timeoutMs, reruns }: { key: string; commit: Sha; timeoutMs: number; reruns: number },
): Promise<Failure | null> {
  for (const [index, check] of checks.entries()) {
    const { name, command } = check;
    const run = async (rerun: number) => {
      // With the command in the key, a check that was edited between two runs is not taken for the old one.
      const key = `check ${runKey}.${index} ${shortHash(command)}${rerun > 0 ? ` again ${rerun}` : ""}`;
      const result = await runCheck(workspace, check, { key, timeoutMs });
      return { ...result, rerun, changed: await workspace.changedSince(commit) };
    };
    const first = await run(0);
    let result = first;
    while (result.exitCode !== 0 && !result.blocked && result.changed.length === 0 && result.rerun < reruns)
      result = await run(result.rerun + 1);
    const { changed, rerun } = result;
    const rewrite =
      changed.length > 0 ? { paths: changed, checked: commit, commit: (await workspace.seal()).commit } : undefined;
    if (result.exitCode !== 0) {
      const { log, timedOut, failing } = result;
      const summary = `${failing ? `${describeFailing(failing)}: ` : ""}check \`${name}\` ${result.ending}`;
      const again = rerun > 0 ? ` It failed ${rerun + 1} times in a row.` : "";
      const printed = result.output ? `From its output:\n\n${fenced(result.output)}` : "It printed nothing.";
      const which =
        check.source === "hook" ? `repository's ${name}` : `check ${name === command ? "" : `${name}, `}\`${command}\``;
      const output = `The ${which} ${result.ending}.${again} ${printed}`;
      return { summary, output, rewrite, run: { check, before: checks.slice(0, index), log, timedOut, failing } };
    }
    if (changed.length > 0) {
      const summary = `tracked files changed while \`${name}\` ran: ${listed(changed)}`;
      const output = `The checks do not count, because ${summary}. They must leave tracked files as they are.`;
      return { summary, output, rewrite };
    }
    if (rerun > 0) workspace.noteFlake({ name, failures: rerun, ending: first.ending, log: first.log });
  }
  return null;
}
