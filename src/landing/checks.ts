import type { Settings } from "../config/schema.ts";
import { Withdrawn } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { shortHash } from "../core/names.ts";
import { matcherOf } from "../core/review-flags.ts";
import type { TaskState } from "../core/state.ts";
import type { Check, Policy, TaskSpec } from "../core/task.ts";
import { describeFailing } from "../core/task.ts";
import { fenced, listed } from "../core/text.ts";
import type { Git } from "../ports/git.ts";
import type { Failure } from "../ports/step.ts";
import type { CommandResult } from "../ports/workspace.ts";
import { SetupFailed, type Workspace } from "../ports/workspace.ts";

/** A task's own checks add to those in the settings. They never replace them. */
export const requiredChecks = (policy: Pick<Policy, "checks">, task: TaskSpec | undefined): Check[] => [
  ...policy.checks,
  ...(task?.checks ?? []).map((command) => ({ name: command, command, source: "task" })),
];

/** Those that a change from one commit to the other concerns. */
export async function concerning(git: Git, checks: Check[], from: Sha, to: Sha): Promise<Check[]> {
  if (checks.every(({ paths }) => !paths)) return checks;
  const changed = (await git.changedFiles(from, to)).map(({ path }) => path);
  return checks.filter(({ paths }) => !paths || changed.some(matcherOf(paths)));
}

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
  { command, name, optional, source, writes }: Check,
  { key, timeoutMs, isMoot }: Pick<Terms, "key" | "timeoutMs" | "isMoot">,
) => workspace.run({ name, optional, source, writes, key, timeoutMs, isMoot, role: "check", line: command });

interface Terms {
  key: string;
  /** What the workspace holds. */
  commit: Sha;
  timeoutMs: number;
  reruns: number;
  isMoot?(): boolean;
}

/** How a check ended at its last run, and the tracked files that had changed by then. */
type Ending = CommandResult & { check: Check; before: Check[]; rerun: number; changed: string[] };

/**
 * Runs the checks in order, with each independent one beside them, up to the first that fails each time it is run.
 * Returns null only if all of them passed, on files that stayed as the commit has them.
 */
export async function runChecks(workspace: Workspace, checks: Check[], terms: Terms): Promise<Failure | null> {
  const lanes = [
    checks.filter(({ independent }) => !independent),
    ...checks.flatMap((it) => (it.independent ? [[it]] : [])),
  ];
  const bad: Ending[] = [];
  // A formatter is left to finish, since what it has half rewritten would be taken.
  const isMoot = () => bad.some(({ changed }) => changed.length === 0) || (terms.isMoot?.() ?? false);
  const runLane = async (lane: Check[]) => {
    for (const [at, check] of lane.entries()) {
      const key = `${terms.key}.${checks.indexOf(check)}`;
      const ending = {
        ...(await runWithReruns(workspace, check, { ...terms, key, isMoot })),
        before: lane.slice(0, at),
      };
      if (ending.exitCode !== 0 || ending.changed.length > 0) return void bad.push(ending);
    }
  };
  for (const lane of await Promise.allSettled(lanes.map(runLane)))
    if (lane.status === "rejected" && !(lane.reason instanceof Withdrawn && bad.length > 0)) throw lane.reason;

  const [first] = bad;
  if (!first) return null;
  const paths = first.changed.length > 0 ? [...new Set(bad.flatMap(({ changed }) => changed))] : null;
  const rewrite = paths ? { paths, checked: terms.commit, commit: (await workspace.seal()).commit } : undefined;
  return { ...failureOf(first), rewrite };
}

async function runWithReruns(workspace: Workspace, check: Check, terms: Terms): Promise<Omit<Ending, "before">> {
  const run = async (rerun: number) => {
    // With the command in the key, a check that was edited between two runs is not taken for the old one.
    const key = `check ${terms.key} ${shortHash(check.command)}${rerun > 0 ? ` again ${rerun}` : ""}`;
    const result = await runCheck(workspace, check, { ...terms, key });
    return { ...result, check, rerun, changed: await workspace.changedSince(terms.commit) };
  };
  const first = await run(0);
  let result = first;
  while (result.exitCode !== 0 && !result.blocked && result.changed.length === 0 && result.rerun < terms.reruns)
    result = await run(result.rerun + 1);
  if (result.exitCode === 0 && result.changed.length === 0 && result.rerun > 0)
    workspace.noteFlake({ name: check.name, failures: result.rerun, ending: first.ending, log: first.log });
  return result;
}

function failureOf({ check, before, changed, rerun, ...result }: Ending): Failure {
  const { name, command } = check;
  if (result.exitCode === 0) {
    const summary = `tracked files changed while \`${name}\` ran: ${listed(changed)}`;
    return {
      summary,
      output: `The checks do not count, because ${summary}. They must leave tracked files as they are.`,
    };
  }
  const { log, timedOut, failing, denial } = result;
  const summary = `${failing ? `${describeFailing(failing)}: ` : ""}check \`${name}\` ${result.ending}`;
  const again = rerun > 0 ? ` It failed ${rerun + 1} times in a row.` : "";
  const printed = result.output ? `From its output:\n\n${fenced(result.output)}` : "It printed nothing.";
  const named = name === command ? "" : `${name}, `;
  const which = check.source === "hook" ? `repository's ${name}` : `check ${named}\`${command}\``;
  return {
    summary,
    output: `The ${which} ${result.ending}.${again} ${printed}`,
    run: { check, before, log, timedOut, failing, denial },
  };
}

/** Returns how each that failed ended. */
export async function runOptionalChecks(
  room: Workspace,
  checks: Check[],
  terms: Omit<Terms, "key">,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const check of checks) {
    const { exitCode, ending } = await runCheck(room, check, { ...terms, key: `optional ${shortHash(check.command)}` });
    if (exitCode !== 0) warnings.push(`optional check \`${check.name}\` ${ending}`);
  }
  return warnings;
}
