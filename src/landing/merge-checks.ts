import { assertDefined, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { notice } from "../core/messages/index.ts";
import type { TaskState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import type { LoggedCommit } from "../ports/git.ts";
import type { Failure } from "../ports/step.ts";
import { concerning } from "./checks.ts";
import { trailersOf } from "./commit-message.ts";
import type { Merge } from "./hand-over.ts";
import { applyWork } from "./rebase.ts";

/** One of `merge_checks` fails from this task's work on. */
export class MergeCheckFailed extends UserError {
  constructor(
    readonly culprit: TaskState,
    readonly failure: Failure,
  ) {
    super(`Nothing was merged: since ${culprit.task}, ${failure.summary}.`);
  }
}

/** Runs `merge_checks` on what is about to reach the person's branch, once for each tree. Throws unless they pass. */
export async function passMergeChecks(merge: Merge, head: Sha): Promise<void> {
  const { services, queue, job, plan, baseTip } = merge;
  const { world, policy } = services.forPlan(plan);
  const checks = await concerning(world.git, policy().mergeChecks ?? [], baseTip, head);
  const failure = checks.length > 0 && (await queue.proveBranch(job, head, baseTip, checks));
  if (!failure) return;

  const log = failure.run?.log ? ` Its log is ${failure.run.log}` : "";
  // Only a check that ran to its end says anything about a commit.
  if (!failure.run?.log || failure.rewrite || failure.run.timedOut) {
    const fix = failure.run?.timedOut ? " To give it longer, raise merge_check_timeout." : "";
    throw new UserError(`Nothing was merged: ${failure.summary}.${fix}${log}`);
  }
  job.record(notice("bisecting", { summary: failure.summary }));
  const culprit = await bisect(merge, head, [...failure.run.before, failure.run.check], failure);
  if (culprit) throw culprit;
  throw new UserError(`Nothing was merged: ${failure.summary}, and it fails on ${plan.base ?? "HEAD"} too.${log}`);
}

/** The first task with whose work the checks fail; null if they fail with none. */
async function bisect(merge: Merge, head: Sha, checks: Check[], atHead: Failure): Promise<MergeCheckFailed | null> {
  const { services, queue, job, plan, baseTip } = merge;
  const commits = await services.world.git.log(head, [baseTip]);
  const ownerOf = ({ message }: LoggedCommit) => plan.tasks.get(trailersOf(message, plan.plan)?.task ?? "");
  const suspects = [...new Set(commits.flatMap((commit) => ownerOf(commit) ?? []))];

  // With `good` of the suspects it is known to pass, and with `bad` of them to fail. The base is tried last.
  let [good, bad, failure] = [-1, suspects.length, atHead];
  while (bad - good > 1) {
    const count = Math.ceil((good + bad) / 2);
    const first = new Set(suspects.slice(0, count));
    const commit = await withOnly(merge, commits, (each) => first.has(ownerOf(each) as TaskState));
    const result = await queue.proveBranch(job, commit, baseTip, checks);
    if (result) [bad, failure] = [count, result];
    else good = count;
  }
  return bad === 0 ? null : new MergeCheckFailed(assertDefined(suspects[bad - 1]), failure);
}

/** The base with these commits. So a task is tried with its later fixes and its revert, and is not blamed twice. */
async function withOnly(
  { services, plan, baseTip }: Merge,
  commits: LoggedCommit[],
  isWanted: (commit: LoggedCommit) => boolean,
): Promise<Sha> {
  const { git } = services.world;
  const gap = commits.findIndex((commit) => !isWanted(commit));
  const start = commits[gap - 1]?.id ?? baseTip;
  const later = commits.slice(gap).filter(isWanted);
  let tree = await git.treeOf(start);
  for (const { id } of later) {
    const applied = await applyWork(git, tree, { from: `${id}^`, to: id }, plan.path);
    if (applied.conflicts.length === 0) tree = applied.tree;
  }
  return later.length > 0 ? git.commitTree(tree, [start], "Try a part of the landed work\n") : start;
}
