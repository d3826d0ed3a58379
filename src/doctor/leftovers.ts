import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod";
import { statusOf, taskOf } from "../core/queries.ts";
import type { State, TaskState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { count, shellWord } from "../core/text.ts";
import { openGit } from "../git/repository.ts";
import { readState } from "../journal/reader.ts";
import { disk } from "../system/disk.ts";
import { readJson } from "../system/json.ts";
import { gitOn, lastIsolationMode } from "../workspaces/isolation.ts";
import { branchByHand, findStrays, folderByHand, type Strays } from "../workspaces/orphans.ts";
import { type DoctorContext, gitWorks, isPrivate } from "./context.ts";
import { type Finding, finding, ok, typed, warning } from "./note.ts";
import { examineScratchCopies } from "./scratch.ts";

const PYTHON_FOLDERS = [".whilly_worktrees", ".whilly_workspaces"];
const PYTHON_STATE = ".whilly_state.json";

// Nobody has looked at what these hold, so each fix is one that git refuses if it would lose work.

export async function examineLeftovers(context: DoctorContext): Promise<Finding[]> {
  const { root, state, project, locked } = context;
  const copies = project instanceof Error ? [] : await examineScratchCopies(project);
  if (!gitWorks(context) && !isPrivate(context)) return copies;
  const python = [...(gitWorks(context) ? await pythonFolders(root) : []), ...pythonState(root)];
  if (state instanceof Error || project instanceof Error) return python;
  const strays = await findStrays(gitOn(root, lastIsolationMode(state)), project.places.worktrees, () =>
    locked ? readState(root) : state,
  );
  const notes = [...spentWorktrees(state, locked === true), ...unrecorded(strays, root), ...copies, ...python];
  const unlanded = [...state.workspaces.values()].filter(
    (it) => it.branch && !it.ahead && !hasLanded(taskOf(state, it)),
  ).length;
  if (unlanded > 0)
    notes.push(ok("unlanded", `${count(unlanded, "worktree")} with unlanded work; see whilly clean --dry-run`));
  return notes.length > 0 ? notes : [ok("no_leftovers", "None")];
}

const hasLanded = (task: TaskState | undefined) => Boolean(task?.landing && isLanded(statusOf(task)));

/** A controller removes a worktree just after its task lands, so under one only those that it kept count. */
function spentWorktrees(state: State, locked: boolean): Finding[] {
  return [...state.workspaces.values()]
    .filter((workspace) => workspace.branch && hasLanded(taskOf(state, workspace)) && (workspace.kept || !locked))
    .map(({ task, path, kept }) => {
      const why = kept ? ` It was kept because ${kept}.` : "";
      return finding("worktree_spent", `${task} has landed, but still has its worktree ${path}.${why}`, "whilly clean");
    });
}

function unrecorded({ folders, branches }: Strays, root: string): Finding[] {
  const isPythons = (checkout: string | null) =>
    PYTHON_FOLDERS.some((name) => checkout?.startsWith(join(root, name, "/")));
  const ofFolders = folders.map((folder) => {
    const { path, linked, branch } = folder;
    const text = `The journal has no record of the ${linked ? "worktree" : "folder"} ${path}${branch ? `, on ${branch}` : ""}.`;
    // git would remove a detached worktree even if its commits are on no branch.
    const save = branch ? "" : `git -C ${shellWord(path)} branch ${shellWord(`saved-${basename(path)}`)} && `;
    const fix = linked ? `${save}git worktree remove ${shellWord(path)}` : folderByHand(folder).look;
    return finding("worktree_unknown", text, fix);
  });
  const ofBranches = branches
    .filter(({ checkout }) => !isPythons(checkout))
    .map(({ name, task }) => {
      if (hasLanded(task))
        return finding("branch_spent", `${task?.task} has landed, but still has its branch ${name}.`, "whilly clean");
      const text = `The journal has no record of the branch ${name}. To see its commits: ${branchByHand(name).look}`;
      return finding("branch_unknown", text, `git branch -d ${shellWord(name)}`);
    });
  return [...ofFolders, ...ofBranches];
}

async function pythonFolders(root: string): Promise<Finding[]> {
  const linked = new Set((await openGit(root).worktrees()).map(({ path }) => path));
  return PYTHON_FOLDERS.flatMap((folder) =>
    disk
      .list(join(root, folder))
      .filter((name) => !name.startsWith("."))
      .map((name) => {
        const path = join(root, folder, name);
        const unlinked = disk.list(path).length === 0 ? "rmdir" : "ls -la";
        const fix = `${linked.has(path) ? "git worktree remove" : unlinked} ${typed(path)}`;
        return finding("python_worktree", `Python Whilly left ${folder}/${name}, which may hold unmerged work.`, fix);
      }),
  );
}

function pythonState(root: string): Finding[] {
  const file = join(root, PYTHON_STATE);
  if (!existsSync(file)) return [];
  const fix = `rm ${typed(file)}`;
  const saved = readJson(file, z.object({ plan_file: z.string().min(1) }));
  if (!saved) return [finding("python_state_corrupt", `Python Whilly's ${PYTHON_STATE} is corrupt.`, fix)];
  const text = `Python Whilly's ${PYTHON_STATE} is for ${saved.plan_file}`;
  if (!existsSync(resolve(root, saved.plan_file)))
    return [finding("python_state_orphaned", `${text}, which is gone.`, fix)];
  return [warning("python_state", `${text}. Python Whilly may still be at work on it, or was interrupted.`, fix)];
}
