import { scoped } from "../../core/events.ts";
import { landedBranch } from "../../core/names.ts";
import { howToMerge } from "../../core/pull.ts";
import { ownedBy, statusOf } from "../../core/queries.ts";
import type { PlanState } from "../../core/state.ts";
import type { Branch } from "../../ports/git.ts";
import type { Job } from "../../ports/job.ts";
import { branchByHand, findStrays, folderByHand } from "../../workspaces/orphans.ts";
import type { Context, Uses } from "../context.ts";
import { isOn, unlandedCommits, whileAtRest } from "./landed.ts";
import { type CleanVerdict, isKept, kept, thing } from "./verdict.ts";

const UNKNOWN = "the journal has no record of it, so whilly cannot tell that it has landed";

/** Of what the journal does not record, only a landed task's branch can be shown to have landed. */
export async function cleanStrays(context: Context, job: Job, dryRun: boolean): Promise<CleanVerdict[]> {
  const { world, places, journal } = context;
  const { folders, branches } = await findStrays(world.git, places.worktrees, () => journal.state);
  const verdicts: CleanVerdict[] = folders.map(({ linked, ...where }) =>
    kept(thing(linked ? "worktree" : "folder", where), UNKNOWN, folderByHand({ ...where, linked })),
  );
  for (const { task, ...branch } of branches) {
    const reason = task
      ? await whileAtRest(context, job, task, async () => {
          return (
            inUse(branch) ?? (await unlandedCommits(context, task, branch.commit)) ?? remove(context, branch, dryRun)
          );
        })
      : UNKNOWN;
    const what = thing("branch", { name: task?.task ?? null, branch: branch.name });
    verdicts.push(reason ? kept(what, reason, branchByHand(branch.name)) : what);
  }
  return verdicts;
}

/** `worktrees` is what became of those. In a dry run the journal still has the ones that would go. */
export async function cleanLandedBranches(
  context: Context,
  worktrees: CleanVerdict[],
  dryRun: boolean,
): Promise<CleanVerdict[]> {
  const { journal, world, backlogs } = context;
  const gone = new Set(worktrees.filter((verdict) => !isKept(verdict)).map(({ path }) => path));
  const branches = await world.git.branches("whilly/");
  const verdicts: CleanVerdict[] = [];
  for (const plan of journal.state.plans.values()) {
    const branch = branches.find(({ name }) => name === landedBranch(plan.plan));
    if (!branch || (await world.git.claimedElsewhere(plan.plan))) continue;
    const unfinished = [...plan.tasks.values()].find(
      (task) => task.execution || ownedBy(journal.state.workspaces, task).some((it) => it.branch && !gone.has(it.path)),
    );
    const needed = backlogs.has(plan.plan)
      ? "the run is using it"
      : unfinished && `${unfinished.task} ${unfinished.execution ? "is under way" : "has a worktree cut from it"}`;
    const reason = (await unmergedWork(context, plan, branch)) ?? needed ?? inUse(branch);
    if (!reason && !dryRun) markMerged(context, plan, branch);
    const refusal = reason ?? (await remove(context, branch, dryRun));
    const what = thing("branch", { branch: branch.name });
    // A deleted landed branch with unmerged work comes back at the next run, so no removal is offered.
    verdicts.push(refusal ? kept(what, refusal, { look: branchByHand(branch.name).look, remove: null }) : what);
  }
  return verdicts;
}

async function unmergedWork(
  { world: { git } }: Uses<"world">,
  plan: PlanState,
  { commit }: Branch,
): Promise<string | null> {
  if (plan.base === null) return "its run began on a detached HEAD, so no branch is known to hold its commits";
  if (!(await git.tip(plan.base))) return `its base, ${plan.base}, is gone`;
  if (!(await isOn(git, plan.base, commit)))
    return `it has commits that ${plan.base} lacks; to merge them: ${howToMerge(plan)}`;
  if (plan.ahead && plan.tip && !(await isOn(git, plan.base, plan.tip)))
    return "it has been moved off the work that landed; see whilly doctor";
  return null;
}

/** A person may have merged it by hand. Unless the journal hears of that, the next run brings the branch back. */
function markMerged({ journal }: Uses<"journal">, plan: PlanState, { commit }: Branch): void {
  const done = [...plan.tasks.values()].filter((task) => task.landing && statusOf(task) === "done");
  if (plan.ahead) journal.append(scoped(plan, { type: "plan_merged", tasks: done.map(({ task }) => task), commit }));
}

const inUse = ({ checkout }: Branch) => checkout && `it is checked out in ${checkout}`;

/** Returns why the branch is still there, or null. */
async function remove(
  { world: { git } }: Uses<"world">,
  { name, commit }: Branch,
  dryRun: boolean,
): Promise<string | null> {
  if (dryRun) return null;
  await git.deleteBranch(name, commit);
  return (await git.tip(name)) && "git would not delete it, or it has just moved";
}
