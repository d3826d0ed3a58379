import type { Landing, Sha } from "../core/events.ts";
import type { Execution, TaskState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { bridged } from "../git/ancestry.ts";
import type { Job } from "../ports/job.ts";
import type { LandingVerdict } from "../ports/step.ts";
import type { Sealed } from "../ports/workspace.ts";
import type { Services } from "../workspaces/services.ts";
import { approvalOf, flagsOf, inspect, reviewReason } from "./approval.ts";
import { checksFor } from "./checks.ts";
import { messageFor } from "./hooks.ts";

/** A task's work, waiting in the queue. */
export interface QueueEntry {
  job: Job;
  task: TaskState;
  execution: Execution;
  work: Sealed;
  /** Set when the turn of one before it has landed it. */
  verdict?: LandingVerdict;
}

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

export async function stack(
  services: Services,
  entry: QueueEntry,
  onto: Sha,
): Promise<Stacked | { conflicts: string[] }> {
  const { git, redact } = services.world;
  const { job, task, work } = entry;
  const policy = services.forPlan(task).policy();
  const { tree: bare, conflicts } = await git.mergeTrees(await bridged(git, onto, work.base), work.commit);
  if (conflicts.length > 0) return { conflicts };
  const tree = await services.withTick(task, bare);
  const { reconciles } = task.spec;
  const merged = reconciles && (await git.mergeBase(reconciles, work.commit)) === reconciles ? [reconciles] : [];
  const isAsBefore = async (its: Sha) => merged.length === 0 && its === (await git.treeOf(onto));
  const empty = await isAsBefore(tree);
  const approval = approvalOf(entry.execution, work.tree);
  const message = await messageFor(services, task, work, approval?.by);
  const commit = empty ? onto : await git.commitTree(tree, [onto, ...merged], message);
  const size = await inspect(services, job, entry, onto, commit);
  const undoes = task.sentBack?.undo;
  const checks = checksFor(policy, task);
  const isFlagged = flagsOf(policy, task).length > 0;
  const landing: Landing = {
    commit: empty ? null : commit,
    source: work.commit,
    verified: checks.length > 0 && !isFlagged,
    checks: checks.map(({ name }) => redact(name)),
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
