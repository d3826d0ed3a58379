import { assertDefined, messageOf } from "../../core/errors.ts";
import { scoped } from "../../core/events.ts";
import { taskOf } from "../../core/queries.ts";
import type { TaskState, WorkspaceState } from "../../core/state.ts";
import { shellWord } from "../../core/text.ts";
import type { Job } from "../../ports/job.ts";
import { branchByHand, folderByHand, realPath } from "../../workspaces/orphans.ts";
import type { Context, Uses } from "../context.ts";
import { unlandedCommits, whileAtRest } from "./landed.ts";
import { type CleanVerdict, kept, thing } from "./verdict.ts";

/** The tasks' worktrees, each with its branch. The landing queue's goes with the run. */
export async function cleanWorktrees(context: Context, job: Job, dryRun: boolean): Promise<CleanVerdict[]> {
  const { state } = context.journal;
  const verdicts: CleanVerdict[] = [];
  for (const workspace of [...state.workspaces.values()].filter(({ branch }) => branch !== null)) {
    const { path, branch } = workspace;
    const task = taskOf(state, workspace);
    if (await forgetIfDiscarded(context, workspace, task, dryRun)) {
      verdicts.push(thing("record", { name: workspace.task, path, branch }));
      continue;
    }
    const reason = task
      ? await whileAtRest(context, job, task, (own) => release(context, own, task, workspace, dryRun).catch(refusal))
      : "it is from before its plan was reset";
    const what = thing("worktree", { name: workspace.task, path, branch });
    verdicts.push(reason ? kept(what, reason, await byHand(context, workspace, task)) : what);
  }
  return verdicts;
}

/** A person has removed both the worktree and its branch, so only the journal's record is left. */
async function forgetIfDiscarded(
  { world, journal, jobs }: Uses<"world" | "journal" | "jobs">,
  workspace: WorkspaceState,
  task: TaskState | undefined,
  dryRun: boolean,
): Promise<boolean> {
  if (world.disk.list(workspace.path).length > 0 || (await world.git.tip(workspace.branch))) return false;
  if ((await world.git.worktrees()).some(({ path }) => path === realPath(workspace.path))) return false;
  if (task && (task.execution || jobs.has(task))) return false;
  if (!dryRun) journal.append(scoped(workspace, { type: "workspace_removed", workspace: workspace.id }));
  return true;
}

const refusal = (error: unknown) => `git would not remove it: ${messageOf(error)}`;

/** Returns why it stays, or null. The files are looked at last, since they are what changes fastest. */
async function release(context: Context, job: Job, task: TaskState, workspace: WorkspaceState, dryRun: boolean) {
  const { workspaces, journal, world } = context;
  if (!journal.state.workspaces.has(workspace.id)) return null;
  const path = realPath(workspace.path);
  const all = await world.git.worktrees();
  const listed = all.find((worktree) => worktree.path === path);
  const elsewhere = all.find((worktree) => worktree !== listed && worktree.branch === workspace.branch);
  if (listed?.locked) return `it is locked; to allow this: git worktree unlock ${shellWord(path)}`;
  if (elsewhere) return `its branch is checked out in ${elsewhere.path}`;
  const tip = (await world.git.tip(workspace.branch)) ?? assertDefined(task.landing).source;
  // With its folder gone, git's record is all that holds the commits of a detached HEAD.
  if (listed && listed.branch === null && listed.head !== tip) return "it has been switched to a detached HEAD";
  const reason = await unlandedCommits(context, task, tip);
  if (reason) return reason;
  if (dryRun) return workspaces.unlanded(job, workspace, tip);
  await workspaces.release(job, workspace, tip);
  return journal.state.workspaces.get(workspace.id)?.kept ?? null;
}

async function byHand({ world }: Uses<"world">, { path, branch, plan }: WorkspaceState, task: TaskState | undefined) {
  if (task?.execution) return { look: `whilly diff ${shellWord(task.task)} --plan ${plan}`, remove: null };
  if (world.disk.list(path).length > 0) return folderByHand({ path, branch, linked: true });
  const { look, remove } = branchByHand(assertDefined(branch));
  const listed = (await world.git.worktrees()).some((worktree) => worktree.path === realPath(path));
  return { look, remove: listed ? folderByHand({ path, branch, linked: true }).remove : remove };
}
