import { AwaitsReview, assertDefined, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { liveCommits, planOf, statusOf, unmerged } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import { count, listed } from "../core/text.ts";
import { contains } from "../git/ancestry.ts";
import type { Job } from "../ports/job.ts";
import type { Services } from "../workspaces/services.ts";
import type { LandingQueue } from "./queue.ts";

/** Brings the landed branch, up to this task's last commit, into the base. Call it only inside `exclusively`. */
export async function mergePart(
  { world: { git }, journal }: Services,
  queue: LandingQueue,
  job: Job,
  through: TaskState,
  { tip, baseTip }: { tip: Sha; baseTip: Sha },
): Promise<string> {
  const plan = assertDefined(planOf(journal.state, job.scope));
  const branch = landedBranch(plan.plan);
  const base = plan.base ?? "HEAD";
  const refuse = (why: string) => new UserError(`${why} Nothing was changed.`);
  const last = liveCommits(through).at(-1);
  if (!last) throw refuse(`${through.task} is ${statusOf(through)}, and has no commit on ${branch}.`);
  if (await contains(git, baseTip, last.commit)) return `Nothing to merge: ${base} has ${through.task} already.`;
  if (!(await contains(git, tip, last.commit)))
    throw refuse(`${branch} has been rewritten since ${through.task} landed.`);

  const tasks = [...plan.tasks.values()];
  const early = (task: TaskState) => task.commits.filter(({ seq }) => seq <= last.seq);
  const ids = (some: TaskState[]) => listed(some.map(({ task }) => task));
  const unreviewed = tasks.filter((task) => early(task).some(({ commit }) => task.unreviewed.includes(commit)));
  if (unreviewed.length > 0)
    throw new AwaitsReview(`The merge waits for your review of ${ids(unreviewed)}. See: whilly review`);
  const revived: TaskState[] = [];
  for (const task of tasks.filter(({ commits }) => commits.some(({ reverts, seq }) => reverts && seq > last.seq))) {
    const before = early(task).at(-1);
    if (before && !before.reverts && !(await contains(git, baseTip, before.commit))) revived.push(task);
  }
  if (revived.length > 0)
    throw refuse(
      `That part has ${ids(revived)} but not the revert that came later. Merge through a later task, or all.`,
    );

  let { commit } = last;
  if (!(await contains(git, commit, baseTip))) {
    const { tree, conflicts } = await git.mergeTrees(baseTip, commit);
    if (conflicts.length > 0) throw refuse(`New commits on ${base} conflict with that part in ${listed(conflicts)}.`);
    commit = await git.commitTree(tree, [baseTip, commit], `Merge ${branch} through ${through.task}\n`);
  }
  const failure = await queue.proveBranch(job, commit, baseTip);
  if (failure) throw refuse(`With only that part merged into ${base}, ${failure.summary}.`);
  await git.fastForward(plan.base, commit, baseTip);

  const isWhole = (task: TaskState) =>
    task.commits.length > 0
      ? early(task).length === task.commits.length
      : (task.endedAtMs ?? 0) <= (through.endedAtMs ?? 0);
  const done = tasks.filter((task) => task.landing && statusOf(task) === "done");
  const merged = done.filter(isWhole).map(({ task }) => task);
  const halved = done.filter((task) => !isWhole(task) && early(task).length > 0);
  job.record({ type: "plan_merged", tasks: merged, commit: last.commit, partly: true });
  return [
    `Merged ${count(merged.length, "task")} into ${base}, through ${through.task}.`,
    `Still on ${branch}: ${ids(unmerged(plan)) || "no task's work"}.`,
    ...(halved.length > 0 ? [`The first commit of ${ids(halved)} went in without its later fix.`] : []),
  ].join(" ");
}
