import { goesByPull } from "../core/pull.ts";
import type { PlanState, State } from "../core/state.ts";
import { contains } from "../git/ancestry.ts";
import type { Git } from "../ports/git.ts";

/**
 * Whether a plan may take this branch for its base. It belongs to the one that it started on, for as long as that
 * exists and the plan has work for it. With none, it may move to a branch that has all that it has merged.
 */
export async function mayMoveTo(
  git: Git,
  { workspaces }: State,
  plan: PlanState,
  branch: string | null,
): Promise<boolean> {
  if (!plan.tip || plan.base === branch || goesByPull(plan) || !(await git.tip(plan.base))) return true;
  const hasWork = [...workspaces.values()].some(
    (it) => it.plan === plan.plan && it.task !== null && !it.kept && !it.ahead,
  );
  if (hasWork) return false;
  const [tip, baseTip] = await Promise.all([git.tip(branch), git.tip(plan.base)]);
  // The person may have merged it by hand.
  if (plan.ahead)
    return Boolean(tip && baseTip && (await contains(git, baseTip, plan.tip)) && (await contains(git, tip, plan.tip)));
  const hasMerged = [...plan.tasks.values()].some(({ commits }) => commits.length > 0);
  return !hasMerged || (tip !== null && contains(git, tip, plan.baseCommit));
}
