import { assertDefined, UserError } from "../core/errors.ts";
import { landedBranch } from "../core/names.ts";
import { liveCommits, statusOf, unmerged } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import { plainStatus } from "../core/task.ts";
import { count, listed } from "../core/text.ts";
import { contains } from "../git/ancestry.ts";
import { baseHistory } from "./base-history.ts";
import type { Merge } from "./hand-over.ts";
import { handOver, refuseUnreviewed } from "./hand-over.ts";
import { passMergeChecks } from "./merge-checks.ts";
import { rebase } from "./rebase.ts";

/** Brings the landed branch, up to this task's last commit, into the base. */
export async function mergePart(merge: Merge, through: TaskState): Promise<string> {
  const { services, queue, job, plan, baseTip } = merge;
  const { git } = services.world;
  const tip = assertDefined(plan.tip);
  const branch = landedBranch(plan.plan);
  const base = plan.base ?? "HEAD";
  const refuse = (why: string) => new UserError(`${why} Nothing was changed.`);
  const last = liveCommits(through).at(-1);
  if (!last) throw refuse(`${through.task} is ${plainStatus(statusOf(through))}, and has no commit on ${branch}.`);
  if (await contains(git, baseTip, last.commit)) return `Nothing to merge: ${base} has ${through.task} already.`;
  if (!(await contains(git, tip, last.commit)))
    throw refuse(`${branch} has been rewritten since ${through.task} landed.`);

  const tasks = [...plan.tasks.values()];
  const early = (task: TaskState) => task.commits.filter(({ seq }) => seq <= last.seq);
  const ids = (some: TaskState[]) => listed(some.map(({ task }) => task));
  refuseUnreviewed(
    merge,
    tasks.filter((task) => early(task).some(({ commit }) => task.unreviewed.includes(commit))),
  );
  const revived: TaskState[] = [];
  for (const task of tasks.filter(({ commits }) => commits.some(({ reverts, seq }) => reverts && seq > last.seq))) {
    const before = early(task).at(-1);
    if (before && !before.reverts && !(await contains(git, baseTip, before.commit))) revived.push(task);
  }
  if (revived.length > 0)
    throw refuse(
      `That part has ${ids(revived)} but not the revert that came later. Merge through a later task, or all.`,
    );

  // The whole may not go on top of the base, where this part does.
  const { due } = await baseHistory(git, plan, baseTip);
  const commits = due.slice(0, due.findIndex(({ id }) => id === last.commit) + 1);
  const part = await rebase(services, queue.signer, plan, { onto: baseTip, commits, leaving: true });
  if ("conflicts" in part) throw refuse(`New commits on ${base} conflict with that part in ${listed(part.conflicts)}.`);
  const { commit } = part;
  const failure = await queue.proveBranch(job, commit, baseTip);
  if (failure) throw refuse(`With only that part merged into ${base}, ${failure.summary}.`);
  await passMergeChecks(merge, commit);
  await handOver(merge, commit);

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
