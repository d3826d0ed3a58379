import type { Sha } from "../core/events.ts";
import { isUnder } from "../core/names.ts";
import type { PlanState } from "../core/state.ts";
import { applyChange } from "../git/ancestry.ts";
import type { Git, LoggedCommit } from "../ports/git.ts";
import type { Services } from "../workspaces/services.ts";
import { trailersOf } from "./commit-message.ts";
import type { Signer } from "./signer.ts";

/** The landed work on another base. */
export interface Rebased {
  commit: Sha;
  /** Each landed commit that had to be made again, with its copy. */
  copies: [from: Sha, to: Sha][];
}

interface Order {
  onto: Sha;
  /** Oldest first. */
  commits: LoggedCommit[];
  /** The tree that all must come to, where a merge gives one. It is asked for only if the commits alone will not do. */
  goal?(): Promise<Sha | null>;
  /** The merge in which an agent has settled the conflicts. What the other commits lack of it becomes a commit. */
  settling?: LoggedCommit;
  /** These are made again even where they could stay. */
  unsigned?: Sha[];
  /** They are about to reach the person's branch. */
  leaving?: boolean;
}

/** `applyChange`, without what the change does to the backlog. Ticks on neighbouring lines would conflict. */
export async function applyWork(git: Git, tree: Sha, { from, to }: { from: Sha; to: Sha }, backlog: string) {
  const applied = await applyChange(git, tree, from, to);
  const hasTick = (await git.changedFiles(from, to)).some(({ path }) => isUnder(backlog, path));
  return {
    tree: hasTick ? await git.graft(applied.tree, tree, [backlog]) : applied.tree,
    conflicts: applied.conflicts.filter((path) => !isUnder(backlog, path)),
  };
}

/** Makes a straight line of these commits on another base. It moves no branch. */
export async function rebase(
  services: Services,
  signer: Signer,
  plan: PlanState,
  { onto, commits, goal, settling, unsigned = [], leaving }: Order,
): Promise<Rebased | { conflicts: string[] }> {
  const { git } = services.world;
  const firstMoved = commits.findIndex(
    ({ id, parents }, index) => parents[0] !== (commits[index - 1]?.id ?? onto) || unsigned.includes(id),
  );
  const kept = firstMoved < 0 ? commits : commits.slice(0, firstMoved);
  const rebased: Rebased = { commit: kept.at(-1)?.id ?? onto, copies: [] };
  const settler = plan.tasks.get(trailersOf(settling?.message ?? "", plan.plan)?.task ?? "");

  const drafts: { commit: LoggedCommit; tree: Sha }[] = [];
  let tree = await git.treeOf(rebased.commit);
  let wanted = settling ? await goal?.() : undefined;
  for (const commit of commits.slice(kept.length)) {
    const applied = await applyWork(git, tree, { from: `${commit.id}^`, to: commit.id }, plan.path);
    if (applied.conflicts.length > 0) wanted ??= await goal?.();
    if (applied.conflicts.length > 0 && !wanted) return applied;
    // What a person has yet to review stays in the settler's own commit.
    const settled = wanted && !settler?.unreviewed.length ? wanted : tree;
    tree = applied.conflicts.length > 0 ? await git.graft(applied.tree, settled, applied.conflicts) : applied.tree;
    const trailers = trailersOf(commit.message, plan.plan);
    const task = plan.tasks.get(trailers?.task ?? "");
    if (task && trailers) tree = await services.withTick(task, tree, trailers);
    drafts.push({ commit, tree });
  }

  const whole = wanted ? await git.graft(wanted, tree, [plan.path]) : tree;
  const last = drafts.at(-1);
  if (whole !== tree && last && !settler) last.tree = whole;
  else if (whole !== tree && settling) drafts.push({ commit: settling, tree: whole });

  for (const { commit, tree: its } of drafts) {
    const draft = { tree: its, parents: [rebased.commit], message: commit.message, like: commit.id };
    rebased.commit = await signer.commit(plan, draft, { leaving });
    rebased.copies.push([commit.id, rebased.commit]);
  }
  if (settling && settler && whole === tree) rebased.copies.push([settling.id, rebased.commit]);
  return rebased;
}
