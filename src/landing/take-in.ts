import { assertDefined } from "../core/errors.ts";
import { type EventBody, type NewEvent, type Sha, scoped } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { goesByPull } from "../core/pull.ts";
import { dependentsOf, liveCommits, statusOf, unmerged } from "../core/queries.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { listed, shellWord } from "../core/text.ts";
import { applyChange, contains } from "../git/ancestry.ts";
import type { Git, LoggedCommit } from "../ports/git.ts";
import type { Job } from "../ports/job.ts";
import type { Services } from "../workspaces/services.ts";
import { type BaseHistory, baseHistory } from "./base-history.ts";
import { moveLanded } from "./landed-branch.ts";
import type { LandingQueue } from "./queue.ts";

export interface TakeInRefusal {
  cause: string;
  /** What the person can type instead of a merge by hand. */
  fix?: string;
  /** An agent could settle it by merging the base in. */
  mendable?: true;
}

interface Joined {
  commit: Sha;
  /** Each landed commit that had to be made again, with its copy. */
  copies: [from: Sha, to: Sha][];
}

/**
 * Has the landed branch hold the base as it now is, with the work that the base has yet to get and nothing else. If it
 * cannot, nothing changes. Call it only with the queue held.
 */
export async function takeIn(
  services: Services,
  queue: LandingQueue,
  job: Job,
  plan: PlanState,
  baseTip: Sha,
): Promise<TakeInRefusal | null> {
  const { git } = services.world;
  const tip = assertDefined(plan.tip);
  const branch = landedBranch(plan.plan);
  const base = plan.base ?? "HEAD";
  if (baseTip === tip && !plan.ahead) return null;
  const history = await baseHistory(git, plan, baseTip);
  const orphans = builtOnUndone(plan, history);
  const dropped = new Set(orphans.flatMap(({ commits }) => commits.map(({ commit }) => commit)));
  const due = history.due.filter(({ id }) => !dropped.has(id));
  const isRebased = history.diverged || dropped.size > 0 || (await contains(git, baseTip, tip));
  const joined = await (isRebased ? rebased(git, plan, baseTip, due) : merged(git, plan, baseTip));
  if ("cause" in joined) return joined;

  const { commit, copies } = joined;
  const failure =
    commit === tip || commit === baseTip ? null : await queue.proveBranch(job, commit, isRebased ? baseTip : tip);
  if (failure && isRebased)
    return {
      cause: `With the landed work moved onto ${base} as it now is, ${failure.summary}.`,
      fix: byPicking(base, due),
    };
  if (failure)
    return { cause: `With the new commits on ${base} merged into ${branch}, ${failure.summary}.`, mendable: true };

  const isLost = history.undone.length > 0 && !(await contains(git, commit, tip));
  const kept = isLost ? ` Its commits are kept in ${await git.keep(`${plan.plan}/landed`, tip)}.` : "";
  const again = ({ task }: TaskState) => `To have it done again: whilly rerun ${shellWord(task)}`;
  services.journal.append([
    ...history.undone.flatMap((task) =>
      undoing(task, "skipped", `${base} no longer has its work.${kept} ${again(task)}`),
    ),
    ...orphans.flatMap((task) => undoing(task, "pending", `it was built on work that ${base} no longer has.${kept}`)),
    ...scoped(
      plan,
      ...(copies.length > 0 ? [{ type: "landed_rebased" as const, commits: copies }] : []),
      ...mergedEvents(plan, history, commit, commit === baseTip),
      { type: "base_synced", commit, ahead: commit !== baseTip, baseCommit: baseTip },
    ),
  ]);
  await moveLanded(services, plan, commit);
  return null;
}

export const undoing = (task: TaskState, status: "skipped" | "pending", reason: string): NewEvent[] =>
  scoped(task, { type: "landing_undone" }, { type: "status_set", status, reason });

/** The unmerged tasks that depend on one whose work the base has lost. */
function builtOnUndone(plan: PlanState, { undone, delivered }: BaseHistory): TaskState[] {
  const dependents = new Set(undone.flatMap((task) => dependentsOf(plan, task)));
  return unmerged(plan).filter((task) => dependents.has(task) && !delivered.has(task) && !undone.includes(task));
}

function mergedEvents(plan: PlanState, { delivered }: BaseHistory, commit: Sha, isWhole: boolean): EventBody[] {
  const done = [...plan.tasks.values()].filter(
    (task) => task.landing && !task.landing.inFolder && statusOf(task) === "done",
  );
  const tasks = done
    .filter((task) => delivered.has(task) || (isWhole && liveCommits(task).length === 0))
    .map(({ task }) => task);
  const commits = [...delivered].flatMap(([{ task }, holder]): [string, Sha][] => (holder ? [[task, holder]] : []));
  const isNews = plan.ahead && (isWhole || tasks.length > 0);
  return [
    ...(isNews ? [{ type: "plan_merged" as const, tasks, commit, ...(!isWhole && { partly: true as const }) }] : []),
    ...(commits.length > 0 ? [{ type: "merged_as" as const, commits }] : []),
  ];
}

async function merged(git: Git, plan: PlanState, baseTip: Sha): Promise<Joined | TakeInRefusal> {
  const tip = assertDefined(plan.tip);
  if (await contains(git, tip, baseTip)) return { commit: tip, copies: [] };
  const branch = landedBranch(plan.plan);
  const base = plan.base ?? "HEAD";
  const { tree, conflicts } = await git.mergeTrees(baseTip, tip);
  if (conflicts.length > 0)
    return { cause: `New commits on ${base} conflict with ${branch} in ${listed(conflicts)}.`, mendable: true };
  // The base is the first parent, because this commit will one day be on the base's own line.
  const how = { published: goesByPull(plan) };
  return { commit: await git.commitTree(tree, [baseTip, tip], `Merge ${branch} with ${base}\n`, how), copies: [] };
}

async function rebased(git: Git, plan: PlanState, baseTip: Sha, due: LoggedCommit[]): Promise<Joined | TakeInRefusal> {
  const base = plan.base ?? "HEAD";
  const joined: Joined = { commit: baseTip, copies: [] };
  for (const { id, message } of due) {
    const { tree, conflicts } = await applyChange(git, await git.treeOf(joined.commit), `${id}^`, id);
    const cause = `${base} has been rewritten, and now conflicts with the landed work in ${listed(conflicts)}.`;
    if (conflicts.length > 0) return { cause, fix: byPicking(base, due) };
    joined.commit = await git.commitTree(tree, [joined.commit], message, { published: goesByPull(plan) });
    joined.copies.push([id, joined.commit]);
  }
  return joined;
}

const byPicking = (base: string, due: LoggedCommit[]): string =>
  `To bring the work over by hand, on ${base} run: git cherry-pick ${due.map(({ id }) => id.slice(0, 10)).join(" ")}`;
