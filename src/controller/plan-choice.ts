import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { openBacklog } from "../backlog/open.ts";
import { type ListedTask, readOptionsOf } from "../core/backlog-edits.ts";
import { orIfBadInput, UserError } from "../core/errors.ts";
import { goesByPull } from "../core/pull.ts";
import { planAt, tasksOf, unmerged } from "../core/queries.ts";
import type { PlanState, State } from "../core/state.ts";
import { isSameTask, wordsOf } from "../core/task-text.ts";
import { listed, shellWord } from "../core/text.ts";
import { mayMoveTo } from "../landing/own-branch.ts";
import type { Git } from "../ports/git.ts";

const MAX_CANDIDATES = 50;

/** The plan that a run of this backlog would go on with, or undefined if it would begin one. `wanted` is a plan's name. */
export async function planFor(
  git: Git,
  root: string,
  state: State,
  path: string,
  wanted?: unknown,
): Promise<PlanState | undefined> {
  const all = [...state.plans.values()];
  const atPath = all.filter((plan) => plan.path === path);
  const named = atPath.find(({ plan }) => plan === wanted);
  if (named) return named;
  if (all.length === 0) return undefined;
  const branch = await git.currentBranch().catch(() => null);
  const isHere = ({ base }: PlanState) => base === branch || base === null || branch === null;
  const last = atPath.at(-1);
  // Unmerged work goes to another branch only with the tasks that it was done for.
  const comesAlong = async (plan: PlanState) =>
    (!plan.ahead || goesByPull(plan) || !existsSync(resolve(root, path)) || isFileOf(plan, root, path)) &&
    mayMoveTo(git, state, plan, branch);
  const own = atPath.findLast(isHere) ?? (last && (await comesAlong(last)) ? last : undefined);
  if (own) return own;
  for (const plan of all.toReversed().filter((other) => !existsSync(resolve(root, other.path))))
    if (isFileOf(plan, root, path) && (isHere(plan) || (await mayMoveTo(git, state, plan, branch)))) return plan;
  for (const plan of atPath) refuseBorrowedStatuses(plan, root);
  return undefined;
}

/** Whether the checkout is on another branch than the plan's own. At the start of a run a plan may still move there. */
export async function isAway(
  git: Git,
  state: State,
  plan: PlanState,
  { mayMove }: { mayMove: boolean },
): Promise<boolean> {
  if (plan.base === null || goesByPull(plan)) return false;
  const branch = await git.currentBranch();
  if (branch === plan.base || !(await git.tip(plan.base))) return false;
  return !(mayMove && (branch === null || (await mayMoveTo(git, state, plan, branch))));
}

/** Where the plan's file has been moved to; null if it is still there, or nothing is like it. */
export async function renamedTo(git: Git, root: string, state: State, plan: PlanState): Promise<string | null> {
  if (existsSync(resolve(root, plan.path))) return null;
  const { head, uncommitted } = await git.checkoutStatus();
  const since = plan.baseCommit && (await git.hasCommit(plan.baseCommit)) ? plan.baseCommit : null;
  const files = [...uncommitted, ...(head && since ? await git.changedFiles(since, head) : [])];
  const paths = [...new Set(files.map(({ path }) => path))].filter(
    (path) => extname(path) === extname(plan.path) && !planAt(state, path),
  );
  const found = paths.slice(0, MAX_CANDIDATES).filter((path) => isFileOf(plan, root, path));
  return found.length === 1 ? (found[0] ?? null) : null;
}

const tasksIn = (plan: PlanState, root: string, path: string): ListedTask[] =>
  orIfBadInput(() => openBacklog(root, path).read(readOptionsOf(plan, plan.reading)).tasks, []);

/** By its id and its text. */
function isTaskOf(plan: PlanState, { spec }: ListedTask): boolean {
  const known = plan.tasks.get(spec.id);
  return known !== undefined && isSameTask(wordsOf(known.spec), spec);
}

/** Tasks may have been added to it, and finished ones taken out. */
function isFileOf(plan: PlanState, root: string, path: string): boolean {
  const tasks = tasksIn(plan, root, path);
  const own = tasks.filter((task) => isTaskOf(plan, task)).length;
  return own > 0 && 2 * own >= Math.min(tasks.length, plan.order.length);
}

/** A file that has come along from another branch would have tasks built without the work that it shows as done. */
function refuseBorrowedStatuses(plan: PlanState, root: string): void {
  const elsewhere = new Set(
    [...unmerged(plan), ...tasksOf(plan).filter(({ execution }) => execution)].map(({ task }) => task),
  );
  const ids = tasksIn(plan, root, plan.path).flatMap((task) =>
    task.status !== "pending" && elsewhere.has(task.spec.id) && isTaskOf(plan, task) ? task.spec.id : [],
  );
  if (ids.length === 0) return;
  throw new UserError(
    `${plan.path} has the statuses of its run on ${plan.base}, and the work of ${listed(ids)} is for that branch. ` +
      `Switch back to it, or go on with that run from here: whilly resume --plan ${shellWord(plan.plan)}\n` +
      "To do the tasks again for this branch, set them to pending in the file.",
  );
}
