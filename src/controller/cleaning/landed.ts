import { assertDefined } from "../../core/errors.ts";
import type { Sha } from "../../core/events.ts";
import { landedBranch } from "../../core/names.ts";
import { ownedBy, planOf, statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { isLanded, plainStatus } from "../../core/task.ts";
import { contains } from "../../git/ancestry.ts";
import type { Git } from "../../ports/git.ts";
import type { Job } from "../../ports/job.ts";
import type { Uses } from "../context.ts";
import { CLEAN_UP } from "./clean-up.ts";

/** Whether the commit is on this branch now. A detached HEAD keeps nothing safe, so null contains nothing. */
export async function isOn(git: Git, branch: string | null, commit: Sha): Promise<boolean> {
  const tip = branch && (await git.tip(branch));
  return Boolean(tip && (await contains(git, tip, commit)));
}

/** Why a landed task's branch, which is at `tip`, holds something that is nowhere else; null if it does not. */
export async function unlandedCommits(
  { world, journal }: Uses<"world" | "journal">,
  task: TaskState,
  tip: Sha,
): Promise<string | null> {
  const { plan, base } = assertDefined(planOf(journal.state, task));
  const { commit, source } = assertDefined(task.landing);
  const isSafe = async (sha: Sha) =>
    (await isOn(world.git, landedBranch(plan), sha)) || (await isOn(world.git, base, sha));
  if (await isSafe(tip)) return null;
  if (tip !== source) return "it has commits made after the task landed";
  if (commit === null || (await isSafe(commit))) return null;
  return `the commit that landed is no longer on ${landedBranch(plan)} or ${base ?? "a base branch"}`;
}

/**
 * Runs the body as a job of the task's own, which keeps the task from starting again meanwhile. If the task has not
 * landed or is busy, the body does not run, and the reason is returned in its place.
 */
export async function whileAtRest(
  { jobs, journal }: Uses<"jobs" | "journal">,
  job: Job,
  task: TaskState,
  body: (own: Job) => Promise<string | null>,
): Promise<string | null> {
  await job.until(() => !jobs.has(task, CLEAN_UP));
  const status = statusOf(task);
  if (!isLanded(status)) return `the task is ${plainStatus(status)}, and its work has not landed`;
  if (!task.landing) return `the task was marked ${status} by hand, and whilly landed nothing of it`;
  if (jobs.has(task) || ownedBy(journal.state.terminals, task).length > 0) return "something is running in it";
  let result: Promise<string | null> | undefined;
  jobs.ensure(task, CLEAN_UP, async (own) => {
    result = body(own);
    await result.catch(() => {});
  });
  return assertDefined(result);
}
