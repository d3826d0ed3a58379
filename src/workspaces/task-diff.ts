import { UserError } from "../core/errors.ts";
import { landedBranch } from "../core/names.ts";
import { ownedBy, planOf, statusOf } from "../core/queries.ts";
import type { State, TaskState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { redactor } from "../core/text.ts";
import { type Diff, diffCommits, diffWorktree } from "../git/diff.ts";
import { openGit } from "../git/repository.ts";
import { disk } from "../system/disk.ts";
import { LocalFiles } from "./local-files.ts";

/** What the task has landed, or else what would land if it were finished now. It changes nothing. */
export async function taskDiff(root: string, state: State, task: TaskState): Promise<Diff & { landed: boolean }> {
  const landed = task.landing !== null && isLanded(statusOf(task));
  const { files, patch } = await (landed ? landedDiff(root, task) : unlandedDiff(root, state, task));
  return { landed, files, patch: redactor(process.env)(patch) };
}

async function landedDiff(root: string, { task, landing }: TaskState): Promise<Diff> {
  const commit = landing?.commit;
  if (!commit) return { files: [], patch: "" };
  if (await openGit(root).hasCommit(commit)) return diffCommits(root, `${commit}^`, commit);
  throw new UserError(`${task} landed as ${commit.slice(0, 10)}, which git no longer has.`);
}

async function unlandedDiff(root: string, state: State, task: TaskState): Promise<Diff> {
  const git = openGit(root);
  const [workspace] = ownedBy(state.workspaces, task);
  const status = workspace && (await git.status(workspace.path));
  const head = status?.head ?? (workspace?.branch && (await git.tip(workspace.branch)));
  if (!workspace || !head) throw new UserError(`${task.task} is ${statusOf(task)}, and has no work to show.`);
  const tip = await git.tip(landedBranch(task.plan));
  const base =
    (tip && (await git.mergeBase(tip, head, ...(status?.merging ? [status.merging] : [])))) ?? workspace.base;
  if (!status) return diffCommits(root, base, head);
  const local = new LocalFiles(disk, workspace.path, planOf(state, task)?.path ?? null, workspace.localFiles);
  return diffWorktree(workspace.path, base, (path) => local.isWork(path));
}
