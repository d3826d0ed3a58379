import { assertDefined, Stopped } from "../core/errors.ts";
import type { Landing, QueuedCommit, Sha } from "../core/events.ts";
import { taskOf } from "../core/queries.ts";
import type { Execution, TaskState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { bridged } from "../git/ancestry.ts";
import type { Job } from "../ports/job.ts";
import type { Sealed } from "../ports/workspace.ts";
import type { Services } from "../workspaces/services.ts";
import { approvalOf, flagsOf, inspect, reviewReason } from "./approval.ts";
import { checksFor, concerning } from "./checks.ts";
import { messageFor } from "./hooks.ts";

/** A task's work, waiting in the queue. */
export interface QueueEntry {
  job: Job;
  task: TaskState;
  execution: Execution;
  work: Sealed;
}

export function queueEntry({ journal }: Services, job: Job, work: Sealed): QueueEntry {
  const task = assertDefined(taskOf(journal.state, job.scope));
  // A person may have taken the task back since its step began.
  if (!task.execution) throw new Stopped();
  return { job, task, execution: task.execution, work };
}

/** As in a batch that another task has landed, or before a crash. */
export const hasLanded = ({ task, work }: QueueEntry): boolean => task.landing?.source === work.commit;

/** Whether all of the task's required checks have passed on this tree. */
export const isProven = ({ entry, checks }: Stacked, tree: Sha): boolean =>
  checks.every(({ command }) => entry.execution.proofs.get(tree)?.includes(command));

/** An entry as one commit on top of another, with all that decides whether it may land. */
export interface Stacked {
  entry: QueueEntry;
  onto: Sha;
  /** That which it is on top of, if it changes nothing. */
  commit: Sha;
  tree: Sha;
  /** Its parents after the first. */
  merged: Sha[];
  message: string;
  checks: Check[];
  landing: Landing;
  /** Why a person must approve it first. */
  unapproved: ReturnType<typeof reviewReason>;
}

/** `checked` is the same work on a commit with the same tree as `onto`. It is kept, where it can be. */
export async function stack(
  services: Services,
  entry: QueueEntry,
  onto: Sha,
  checked?: QueuedCommit,
): Promise<Stacked | { conflicts: string[] }> {
  const { git, redact } = services.world;
  const { job, task, work } = entry;
  const policy = services.forPlan(task).policy();
  const { tree: bare, conflicts } = await git.mergeTrees(await bridged(git, onto, work.base), work.commit);
  if (conflicts.length > 0) return { conflicts };
  const tree = checked?.tree ?? (await services.withTick(task, bare));
  const { reconciles } = task.spec;
  const merged = reconciles && (await git.mergeBase(reconciles, work.commit)) === reconciles ? [reconciles] : [];
  const isAsBefore = async (its: Sha) => merged.length === 0 && its === (await git.treeOf(onto));
  const empty = await isAsBefore(tree);
  const approval = approvalOf(entry.execution, work.tree);
  const message = await messageFor(services, task, work, approval?.by);
  const kept = checked?.parent === onto ? checked.commit : null;
  const commit = empty ? onto : (kept ?? (await git.commitTree(tree, [onto, ...merged], message)));
  const size = await inspect(services, job, entry, onto, commit);
  const undoes = task.sentBack?.undo;
  const checks = checksFor(policy, task);
  const isFlagged = flagsOf(policy, task).length > 0;
  const landing: Landing = {
    commit: empty ? null : commit,
    source: work.commit,
    verified: checks.length > 0 && !isFlagged,
    checks: (await concerning(git, checks, onto, commit)).map(({ name }) => redact(name)),
    approval,
    size,
    ...(undoes && { reverts: true }),
    ...(!empty && (await isAsBefore(bare)) && { empty: true }),
    ...(!approval && !undoes && (policy.review === "merge" || isFlagged) && { reviewDue: true }),
  };
  return {
    entry,
    onto,
    commit,
    tree,
    merged,
    message,
    checks,
    landing,
    unapproved: approval ? null : reviewReason(services, entry),
  };
}
