import { type Landing, type NewEvent, type Sha, scoped } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { flagsAmong } from "../core/review-flags.ts";
import type { PlanState } from "../core/state.ts";
import type { LoggedCommit } from "../ports/git.ts";
import type { Services } from "../workspaces/services.ts";
import { concernsBetween } from "./approval.ts";
import { trailersOf } from "./commit-message.ts";

/**
 * For a plan whose journal is gone, as after `git clean -fdx`: learns from the commits' trailers what has landed. No
 * proof survives, and nor does an approval that came after a landing.
 */
export async function recoverLandings(services: Services, plan: PlanState, baseTip: Sha): Promise<void> {
  const { git } = services.world;
  const tip = (await git.tip(landedBranch(plan.plan))) ?? baseTip;
  const events: NewEvent[] = [];
  for (const commit of await git.log(baseTip, [], plan.plan))
    events.push(...(await landingOf(services, plan, commit, true)));
  for (const commit of await git.log(tip, [baseTip], plan.plan))
    events.push(...(await landingOf(services, plan, commit, false)));
  const baseCommit = await git.mergeBase(tip, baseTip);
  services.journal.append([
    ...events,
    ...scoped(plan, { type: "base_synced", commit: tip, ahead: baseCommit !== tip, baseCommit }),
  ]);
}

async function landingOf(
  services: Services,
  plan: PlanState,
  logged: LoggedCommit,
  isMerged: boolean,
): Promise<NewEvent[]> {
  const { id: commit, parents, message } = logged;
  const trailers = trailersOf(message, plan.plan);
  const task = plan.tasks.get(trailers?.task ?? "");
  // A reset asks for every task to be done again.
  if (!trailers || !task || plan.generation > 1 || !trailers.isOf(task.spec)) return [];
  const { reverts, approver } = trailers;
  const { review, checks } = services.forPlan(plan).policy();
  const [parent] = isMerged ? [] : parents;
  const { concerns } = parent ? await concernsBetween(services, task, [], parent, commit) : { concerns: [] };
  const isHeld = review === "merge" || flagsAmong(concerns, { hasChecks: checks.length > 0 }).length > 0;
  const landing: Landing = {
    commit,
    source: commit,
    verified: false,
    ...(reverts && { reverts }),
    ...(!isMerged && isHeld && !approver && { reviewDue: true }),
  };
  const landed = isMerged ? "merged" : "done";
  const reason = `git shows it ${reverts ? "reverted" : "landed"} in ${commit.slice(0, 10)}`;
  return scoped(
    task,
    { type: "concerns_found", concerns },
    { type: "task_landed", landing },
    { type: "status_set", status: reverts ? "skipped" : landed, reason },
  );
}
