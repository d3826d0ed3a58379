import { assertDefined, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { planOf, workspaceOf } from "../core/queries.ts";
import type { State, TaskState, WorkspaceState } from "../core/state.ts";
import { isPrivateCommit, openFolder, openPrivateGit } from "../git/private.ts";
import { openGit } from "../git/repository.ts";
import type { WorktreeStatus } from "../ports/git.ts";
import { disk } from "../system/disk.ts";
import { isRepository } from "../system/git-folder.ts";
import { notWork } from "./folder-workspace.ts";
import { leftBranch } from "./in-place.ts";
import { gitOn, lastIsolationMode } from "./isolation.ts";
import { LocalFiles } from "./local-files.ts";

// Where a task's work is, for the commands that only look at it. They need no controller.

interface HeldCommit {
  commit: Sha;
  /** It is in whilly's private repository. */
  isPrivate: boolean;
}

/** The first two are in the private repository, whatever the last run's isolation. */
type UnlandedWork =
  /** The user's folder as the task left it. */
  | { type: "left"; commit: Sha }
  /** The user's folder as it is now, and the commit that the task began from. */
  | { type: "in_folder"; tree: Sha; start: Sha }
  /** `status` is null if the worktree has gone. */
  | { type: "on_branch"; workspace: WorkspaceState; head: Sha; status: WorktreeStatus | null; local: LocalFiles };

/** Null if the task has none. */
export async function unlandedWork(root: string, state: State, task: TaskState): Promise<UnlandedWork | null> {
  const workspace = workspaceOf(state, task);
  if (!workspace) return null;
  if (workspace.branch === null) {
    const git = openPrivateGit(root);
    const left = workspace.kept && (await git.tip(leftBranch(workspace)));
    if (left) return { type: "left", commit: left };
    const tree = await openFolder(root).snapshot(notWork(disk, state, workspace));
    return { type: "in_folder", tree, start: assertDefined(await git.tip(landedBranch(task.plan))) };
  }
  const git = gitOn(root, lastIsolationMode(state));
  const status = await git.status(workspace.path);
  const head = status?.head ?? (await git.tip(workspace.branch));
  if (!head) return null;
  const local = new LocalFiles(disk, workspace.path, planOf(state, task)?.path ?? null, workspace.localFiles);
  return { type: "on_branch", workspace, head, status, local };
}

/** Looks in both repositories, since it may have landed under another isolation than the last run's. */
export async function findCommit(root: string, commit: Sha): Promise<HeldCommit | null> {
  if (await isPrivateCommit(root, commit)) return { commit, isPrivate: true };
  return isRepository(root) && (await openGit(root).hasCommit(commit)) ? { commit, isPrivate: false } : null;
}

export async function requireLanded(root: string, { task }: TaskState, commit: Sha): Promise<HeldCommit> {
  const held = await findCommit(root, commit);
  if (held) return held;
  throw new UserError(`${task} landed as ${commit.slice(0, 10)}, which git no longer has.`);
}
