import { redactorFor } from "../config/secrets.ts";
import { UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { openReview, planOf, present, statusOf, workspaceOf } from "../core/queries.ts";
import type { ReviewSheet } from "../core/review-sheet.ts";
import type { State, TaskState, WorkspaceState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { type Diff, diffCommits, diffWorktree } from "../git/diff.ts";
import { isRepository } from "../git/discover.ts";
import { isPrivateCommit, openFolder, openPrivateGit, privateRepository } from "../git/private.ts";
import { openGit } from "../git/repository.ts";
import { disk } from "../system/disk.ts";
import { notWork } from "./folder-workspace.ts";
import { leftBranch } from "./in-place.ts";
import { gitOn, lastFooting } from "./isolation.ts";
import { LocalFiles } from "./local-files.ts";

/** What the task has landed, or else what would land if it were finished now. It changes nothing. */
export async function taskDiff(root: string, state: State, task: TaskState): Promise<Diff & { landed: boolean }> {
  const landed = task.landing !== null && isLanded(statusOf(task));
  const { files, patch } = await (landed
    ? landedDiff(root, task, task.landing?.commit)
    : unlandedDiff(root, state, task));
  return { landed, files, patch: redactorFor(root)(patch) };
}

/** What a decision would be about: the commit that was put up for review, whatever the worktree holds by now. */
export async function reviewDiff(root: string, state: State, task: TaskState, sheet: ReviewSheet): Promise<Diff> {
  // A person goes on talking to a quick job's agent, and decides on the work as it then stands.
  if (task.spec.quick && openReview(task)?.[1].question) return taskDiff(root, state, task);
  const diffs = await Promise.all(
    sheet.landed
      ? sheet.commits.map((commit) => landedDiff(root, task, commit))
      : [offeredDiff(root, state, task, sheet.commit)],
  );
  const patch = diffs.flatMap((diff) => diff.patch || []).join("\n");
  return { files: diffs.flatMap(({ files }) => files), patch: redactorFor(root)(patch) };
}

async function offeredDiff(root: string, state: State, task: TaskState, commit: Sha): Promise<Diff> {
  const footing = lastFooting(state);
  const git = gitOn(root, footing);
  const tip = await git.tip(landedBranch(task.plan));
  const base = tip && (await git.mergeBase(tip, commit));
  if (!base) throw new UserError(`The branch ${landedBranch(task.plan)} has been deleted.`);
  return diffCommits(footing.isPrivate ? privateRepository(root) : root, base, commit);
}

async function landedDiff(root: string, { task }: TaskState, commit: Sha | null | undefined): Promise<Diff> {
  if (!commit) return { files: [], patch: "" };
  // It may have landed under another isolation than the last run's.
  if (await isPrivateCommit(root, commit)) return diffCommits(privateRepository(root), `${commit}^`, commit);
  if (isRepository(root) && (await openGit(root).hasCommit(commit))) return diffCommits(root, `${commit}^`, commit);
  throw new UserError(`${task} landed as ${commit.slice(0, 10)}, which git no longer has.`);
}

async function unlandedDiff(root: string, state: State, task: TaskState): Promise<Diff> {
  const footing = lastFooting(state);
  const git = gitOn(root, footing);
  const workspace = workspaceOf(state, task);
  if (workspace?.branch === null) return inPlaceDiff(root, state, task, workspace);
  const status = workspace && (await git.status(workspace.path));
  const head = status?.head ?? (workspace?.branch && (await git.tip(workspace.branch)));
  if (!workspace || !head) throw new UserError(`${task.task} is ${statusOf(task)}, and has no work to show.`);
  const tip = await git.tip(landedBranch(task.plan));
  const base =
    (tip && (await git.mergeBase(tip, head, ...(status?.merging ? [status.merging] : [])))) ?? workspace.base;
  if (!status) return diffCommits(footing.isPrivate ? privateRepository(root) : root, base, head);
  const local = new LocalFiles(disk, workspace.path, planOf(state, task)?.path ?? null, workspace.localFiles);
  return diffWorktree(workspace.path, base, (path) => local.isWork(path));
}

/** What the task left in the user's folder, or what has changed there since it began. */
async function inPlaceDiff(root: string, state: State, task: TaskState, workspace: WorkspaceState): Promise<Diff> {
  const [git, history] = [openPrivateGit(root), privateRepository(root)];
  const left = workspace.kept && (await git.tip(leftBranch(workspace)));
  if (left) return diffCommits(history, `${left}^`, left);
  const now = await openFolder(root).snapshot(notWork(disk, state, workspace));
  return diffCommits(history, present(await git.tip(landedBranch(task.plan))), now);
}
