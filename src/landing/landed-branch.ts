import { type Sha, scoped } from "../core/events.ts";
import { notice } from "../core/messages/index.ts";
import { landedBranch } from "../core/names.ts";
import type { PlanState } from "../core/state.ts";
import { contains } from "../git/ancestry.ts";
import type { Git } from "../ports/git.ts";
import type { Services } from "../workspaces/services.ts";

/**
 * Puts the landed branch at this commit. The journal says where it was, so a move by anyone else is only told of, with
 * any commit that it brought kept. Call it only with the queue held.
 */
export async function moveLanded({ world: { git }, journal }: Services, plan: PlanState, to: Sha): Promise<void> {
  const branch = landedBranch(plan.plan);
  const found = await git.tip(branch);
  if (found === to) return;
  const isOwn = found === plan.tip || found === plan.formerTip;
  const isStray = found && !isOwn && !(await isUnderAny(git, found, [to, plan.tip, await git.tip(plan.base)]));
  const kept = isStray && (await git.keep(`${plan.plan}/landed`, found));
  await git.moveBranch(branch, to, found);
  if (isOwn || !(kept || plan.ahead)) return;
  journal.append(scoped(plan, notice("branch_restored", { branch, found, kept: kept || null })));
}

async function isUnderAny(git: Git, commit: Sha, tips: (Sha | null)[]): Promise<boolean> {
  for (const tip of tips) if (tip && (await git.hasCommit(tip)) && (await contains(git, tip, commit))) return true;
  return false;
}
