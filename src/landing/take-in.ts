import { assertDefined } from "../core/errors.ts";
import { type EventBody, type NewEvent, type Sha, scoped } from "../core/events.ts";
import { isUnder, landedBranch } from "../core/names.ts";
import { openPullOf, planPullTaskOf } from "../core/pull.ts";
import { dependentsOf, liveCommits, statusOf, unmerged } from "../core/queries.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { listed, shellWord } from "../core/text.ts";
import { contains } from "../git/ancestry.ts";
import type { Git, LoggedCommit } from "../ports/git.ts";
import type { Job } from "../ports/job.ts";
import { planFlag } from "../views/view.ts";
import type { Services } from "../workspaces/services.ts";
import { type BaseHistory, baseHistory } from "./base-history.ts";
import { moveLanded } from "./landed-branch.ts";
import type { LandingQueue } from "./queue.ts";
import type { Rebased } from "./rebase.ts";
import { rebase } from "./rebase.ts";
import type { Signer } from "./signer.ts";

export interface TakeInRefusal {
  cause: string;
  /** What the person can do by hand. */
  fix: string;
  /** An agent could settle it by merging the base in. */
  mendable?: true;
}

export interface Manner {
  /** The merge follows, so every commit is to be signed. */
  leaving?: boolean;
  /** A run is going. A base that has lost work may be in the middle of a rewrite, and is left for later. */
  cautious?: boolean;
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
  { leaving, cautious }: Manner = {},
): Promise<TakeInRefusal | null> {
  const { git } = services.world;
  const tip = assertDefined(plan.tip);
  const base = plan.base ?? "HEAD";
  if (baseTip === tip && !plan.ahead) return null;

  const history = await baseHistory(git, plan, baseTip);
  if (cautious && history.undone.length > 0) return null;
  const orphans = builtOnUndone(plan, history);
  const dropped = new Set(orphans.flatMap(({ commits }) => commits.map(({ commit }) => commit)));
  const due = history.due.filter(({ id }) => !dropped.has(id));
  const refusal = (cause: string): TakeInRefusal => ({
    cause,
    fix: byPicking(base, due),
    ...(dropped.size === 0 && { mendable: true }),
  });

  const isRewritten = history.diverged || dropped.size > 0;
  const settling = history.merges.at(-1);
  const isSettled = settling?.parents.includes(baseTip) && dropped.size === 0;
  const goal = async () => {
    if (isSettled) return git.treeOf(tip);
    const whole = isRewritten ? null : await git.mergeTrees(baseTip, tip);
    return whole?.conflicts.every((path) => isUnder(plan.path, path)) ? whole.tree : null;
  };
  const unsigned = leaving && (await git.signs()) ? await git.unsigned(tip, baseTip) : [];
  const joined =
    isPublished(plan) && !isRewritten && !(await contains(git, baseTip, tip))
      ? await merged(git, queue.signer, plan, baseTip)
      : await rebase(services, queue.signer, plan, { onto: baseTip, commits: due, goal, settling, unsigned, leaving });
  if ("conflicts" in joined)
    return refusal(`New commits on ${base} conflict with the landed work in ${listed(joined.conflicts)}.`);
  const { commit, copies } = joined;
  const failure = commit === tip || commit === baseTip ? null : await queue.proveBranch(job, commit, baseTip);
  if (failure) return refusal(`With the landed work on top of ${base} as it now is, ${failure.summary}.`);

  const isLost = history.undone.length > 0 && !(await contains(git, commit, tip));
  const kept = isLost ? ` Its commits are kept in ${await git.keep(`${plan.plan}/landed`, tip)}.` : "";
  const again = ({ task }: TaskState) =>
    `To have it done again: whilly rerun ${shellWord(task)}${planFlag(services.journal.state, plan.plan)}`;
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

/** Its commits are on their way to a pull request, so none may be rewritten. */
function isPublished(plan: PlanState): boolean {
  const carrier = planPullTaskOf(plan);
  return carrier !== undefined && (carrier.execution !== null || openPullOf(carrier) !== null);
}

async function merged(
  git: Git,
  signer: Signer,
  plan: PlanState,
  baseTip: Sha,
): Promise<Rebased | { conflicts: string[] }> {
  const tip = assertDefined(plan.tip);
  if (await contains(git, tip, baseTip)) return { commit: tip, copies: [] };
  const { tree, conflicts } = await git.mergeTrees(baseTip, tip);
  if (conflicts.length > 0) return { conflicts };
  // The base is the first parent, because this commit will one day be on the base's own line.
  const message = `Merge branch '${landedBranch(plan.plan)}' into ${plan.base ?? "HEAD"}\n`;
  return { commit: await signer.commit(plan, { tree, parents: [baseTip, tip], message }), copies: [] };
}

const byPicking = (base: string, due: LoggedCommit[]): string =>
  `To bring the work over by hand, on ${base} run: git cherry-pick ${due.map(({ id }) => id.slice(0, 10)).join(" ")}`;
