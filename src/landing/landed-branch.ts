import { type Sha, scoped } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import type { PlanState } from "../core/state.ts";
import { contains } from "../git/ancestry.ts";
import type { Git } from "../ports/git.ts";
import type { Site } from "../workspaces/site.ts";

/**
 * Puts the landed branch at this commit. The journal says where it was, so a move by anyone else is only told of, with
 * any commit that it brought kept. Call it only with the queue held.
 */
export async function moveLanded({ world: { git }, ledger }: Site, plan: PlanState, to: Sha): Promise<void> {
  const branch = landedBranch(plan.plan);
  const found = await git.tip(branch);
  if (found === to) return;
  const isOwn = found === plan.tip || found === plan.formerTip;
  const isStray = found && !isOwn && !(await isUnderAny(git, found, [to, plan.tip, await git.tip(plan.base)]));
  const kept = isStray && (await git.keep(`${plan.plan}/landed`, found));
  await git.moveBranch(branch, to, found);
  if (isOwn || !(kept || plan.ahead)) return;
  const what = found ? `was moved to ${found.slice(0, 10)}, and not by whilly` : "had been deleted";
  const rest = kept ? ` The commits that it had gained are kept in ${kept}.` : "";
  ledger.append(
    scoped(plan, { type: "notice", text: `${branch} ${what}. It is back with the work that has landed.${rest}` }),
  );
}

async function isUnderAny(git: Git, commit: Sha, tips: (Sha | null)[]): Promise<boolean> {
  for (const tip of tips) if (tip && (await git.hasCommit(tip)) && (await contains(git, tip, commit))) return true;
  return false;
}
