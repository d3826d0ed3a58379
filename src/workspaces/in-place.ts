import { assertDefined, UserError } from "../core/errors.ts";
import { notice } from "../core/messages/index.ts";
import { landedBranch } from "../core/names.ts";
import { statusOf, taskOf, tasksUnderWay } from "../core/queries.ts";
import type { TaskState, WorkspaceState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { listed } from "../core/text.ts";
import type { Job } from "../ports/job.ts";
import type { Workspace } from "../ports/workspace.ts";
import { FolderWorkspace, notWork } from "./folder-workspace.ts";
import { PREFIXES } from "./run-command.ts";
import { type RoomRequest, Workspaces, workspaceId } from "./workspaces.ts";

/** In the private repository: the folder as a task left it when it ended without landing. */
export const leftBranch = ({ id }: WorkspaceState): string => `left/${id}`;

/** Lends the user's own folder to one task at a time. Its record has no branch, and nothing in it is ever removed. */
export class InPlace extends Workspaces {
  /** A task has the folder from its start until its agent has gone and what it left is on record. */
  override occupant(): TaskState | undefined {
    const { state } = this.services.journal;
    const unsettled = [...state.workspaces.values()].find((it) => !it.kept && taskOf(state, it));
    return tasksUnderWay(state)[0] ?? (unsettled && taskOf(state, unsettled));
  }

  ofTask(job: Job): Promise<Workspace> {
    const { journal, world, places } = this.services;
    const task = assertDefined(taskOf(journal.state, job.scope));
    const id = workspaceId(task);
    return this.mutex.pass(id, job, async () => {
      let state = journal.state.workspaces.get(id);
      if (state && !task.execution) {
        // A person has asked for the checks of a task that has ended.
        const hold = this.hold(task);
        if (hold) throw new UserError(`${hold}.`);
        return this.open(job, state, job.key);
      }
      const isFresh = !state || (state.kept !== null && !(await this.#isAsLeft(task, state)));
      if (!state || isFresh) {
        await this.around.beforeStart(job);
        const base = (await assertDefined(world.folder).ownHead()) ?? "";
        state = await this.plan(job.scope, { workspace: id, path: places.root, branch: null, base });
      }
      const workspace = this.open(job, state, job.key);
      if (!state.ready) await workspace.setUp();
      if (!state.ready || state.kept) job.record({ type: "workspace_ready", workspace: id, ignored: [] });
      return workspace;
    });
  }

  /** The commit is a snapshot of the folder, so it is checked there. What the checks add is no part of the work. */
  async inCleanRoom<T>(
    job: Job,
    { commit, adoptable }: RoomRequest,
    body: (room: Workspace) => Promise<T>,
  ): Promise<T> {
    const { state } = this.services.journal;
    const own = assertDefined(state.workspaces.get(workspaceId(assertDefined(taskOf(state, job.scope)))));
    const folder = this.open(job, own, adoptable ? job.key : `${PREFIXES.queue}${commit}`);
    const result = await body(folder);
    await folder.disownUntracked(commit);
    return result;
  }

  isSpent = (state: WorkspaceState): boolean => !state.kept;

  async release(job: Job, state: WorkspaceState): Promise<void> {
    const { git, folder } = this.services.world;
    const task = assertDefined(taskOf(this.services.journal.state, state));
    const forget = () => job.record({ type: "workspace_removed", workspace: state.id });
    if (task.landing && isLanded(statusOf(task))) return forget();
    const { commit } = await this.open(job, state, job.key).seal();
    const changed = (await assertDefined(folder).changes(`${commit}^`, commit)).map(({ path }) => path);
    await git.moveBranch(leftBranch(state), commit, await git.tip(leftBranch(state)));
    const reason = changed.length > 0 ? `its changes stay in your folder: ${listed(changed, 5)}` : "it changed nothing";
    job.record({ type: "workspace_kept", workspace: state.id, reason, inPlace: true });
    if (changed.length === 0) return;
    job.record(notice("left_in_folder", { task: task.task, status: statusOf(task), reason }));
  }

  unlanded = async (): Promise<null> => null;

  async removeSpares(): Promise<void> {}

  /** Nothing has happened since the task last ended, so what it did then still counts as its work. */
  async #isAsLeft(task: TaskState, state: WorkspaceState): Promise<boolean> {
    const { git, folder, disk } = this.services.world;
    const [left, start] = await Promise.all([git.tip(leftBranch(state)), git.tip(landedBranch(task.plan))]);
    if (!left || !start || (await git.mergeBase(start, left)) !== start) return false;
    return (
      (await git.treeOf(left)) ===
      (await assertDefined(folder).snapshot(notWork(disk, this.services.journal.state, state)))
    );
  }

  protected open(job: Job, state: WorkspaceState, prefix: string): FolderWorkspace {
    return new FolderWorkspace(
      this.services.forPlan(job.scope),
      this.terminals,
      job,
      state,
      prefix,
      this.specFiles(job),
    );
  }
}
