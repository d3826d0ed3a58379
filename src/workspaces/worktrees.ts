import { join } from "node:path";
import type { WorktreeStatus } from "../api/git.ts";
import type { Job } from "../api/job.ts";
import type { Workspace } from "../api/workspace.ts";
import { UserError } from "../core/errors.ts";
import { type Sha, scoped } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import type { Lane } from "../core/pipeline.ts";
import { present, taskOf } from "../core/queries.ts";
import type { TaskState, WorkspaceState } from "../core/state.ts";
import { PREFIXES } from "./run-command.ts";
import { Workspaces, workspaceId } from "./workspaces.ts";
import type { Worktree } from "./worktree.ts";

/** Makes, repairs and removes worktrees. A workspace's id is its path under the worktree folder. */
export class Worktrees extends Workspaces {
  constructor(
    private readonly Kind: typeof Worktree,
    ...given: ConstructorParameters<typeof Workspaces>
  ) {
    super(...given);
  }

  /** The task's worktree, confirmed to be there, on its branch and set up. */
  ofTask(job: Job, lane?: Lane | null): Promise<Workspace> {
    const { ledger, world } = this.site;
    const task = present(taskOf(ledger.state, job.scope));
    const id = workspaceId(task, lane);
    return this.turnstile.pass(id, job, async () => {
      let state = this.#recorded(id);
      const branch = state?.branch ?? (await this.#branchFor(task, id, lane));
      const look = async ({ path }: WorkspaceState) => (await world.git.isOn(path, branch)) || world.git.status(path);
      let status = state && (await look(state));
      if (!state || !status) {
        if (!state && !lane) await this.around.beforeStart(job);
        const tip = await world.git.tip(landedBranch(task.plan));
        if (!tip) throw new UserError(`The branch ${landedBranch(task.plan)} has been deleted.`);
        // A folder that only needs repair keeps its record, and with it the list of files that must not land.
        const vanished = !state || world.disk.list(state.path).length === 0;
        state =
          state && !vanished
            ? state
            : await this.#plan(
                job,
                id,
                branch,
                state?.base ?? (lane && this.#recorded(workspaceId(task))?.base) ?? tip,
              );
        await world.git.addWorktree(state.path, branch, lane?.from ?? tip);
        status = await look(state);
      }
      if (status !== true) await this.#returnToBranch(state.path, branch, present(status));
      const worktree = this.#open(job, state, job.key);
      if (!state.ready) {
        await worktree.prepare();
        job.record({ type: "workspace_ready", workspace: id, ignored: await worktree.ignored() });
      }
      return worktree;
    });
  }

  /** The landing queue's worktree, holding exactly this commit, freshly set up. `base` is the commit under it. */
  async ofQueue(job: Job, commit: Sha, base: Sha): Promise<Workspace> {
    const state = await this.#plan(job, `${job.scope.plan}/queue`, null, base);
    await this.site.world.git.addWorktree(state.path, null, commit);
    await this.site.world.git.reset(state.path, commit);
    const worktree = this.#open(job, state, `${PREFIXES.queue}${state.seq}`);
    await worktree.prepare();
    return worktree;
  }

  /** Only a landed task's worktree is ever removed. If that task is to run again, it starts from what has landed. */
  isSpent(state: WorkspaceState): boolean {
    const task = taskOf(this.site.ledger.state, state);
    return !state.kept && Boolean(task?.landing);
  }

  /** Removes a landed task's worktree and branch, unless something in them has not landed. */
  async release(job: Job, state: WorkspaceState, source?: Sha): Promise<void> {
    const { git } = this.site.world;
    const landedSource = source ?? present(taskOf(this.site.ledger.state, state)?.landing).source;
    const reason = await this.unlanded(job, state, landedSource);
    if (reason) return job.record({ type: "workspace_kept", workspace: state.id, reason });
    await git.removeWorktree(state.path);
    if (state.branch) await git.deleteBranch(state.branch, landedSource);
    job.record({ type: "workspace_removed", workspace: state.id });
  }

  /** Why `release` would keep the worktree; null if it would not. */
  async unlanded(job: Job, state: WorkspaceState, landedSource: Sha): Promise<string | null> {
    const exists = this.site.world.disk.list(state.path).length > 0;
    return exists ? this.#open(job, state, job.key).unlanded(landedSource) : null;
  }

  /** Nobody works in the queue's worktrees, so they hold nothing to lose. */
  async removeQueues(): Promise<void> {
    const { ledger, world } = this.site;
    for (const state of [...ledger.state.workspaces.values()].filter(({ task }) => task === null)) {
      await world.git.removeWorktree(state.path);
      ledger.append(scoped(state, { type: "workspace_removed", workspace: state.id }));
    }
  }

  /** A record in the user's own folder is from a run with no isolation, and names nothing to repair or remove. */
  #recorded(id: string): WorkspaceState | undefined {
    const state = this.site.ledger.state.workspaces.get(id);
    return state?.task && state.branch === null ? undefined : state;
  }

  /** Names a new workspace's branch. One that the pipeline names is never a branch that is there already. */
  async #branchFor(task: TaskState, id: string, lane: Lane | null | undefined): Promise<string> {
    const { ledger, world } = this.site;
    const wanted = !lane && task.execution?.branch;
    if (!wanted) return `whilly/${id}`;
    const parts = wanted.split("/");
    const above = await Promise.all(parts.map((_, index) => world.git.tip(parts.slice(0, index + 1).join("/"))));
    const taken =
      above.some(Boolean) ||
      (await world.git.branches(`${wanted}/`)).length > 0 ||
      [...ledger.state.plans.values()].some(({ tasks }) =>
        [...tasks.values()].some(
          (other) => other !== task && other.execution?.branch?.toLowerCase() === wanted.toLowerCase(),
        ),
      );
    return taken ? `whilly/${id}` : wanted;
  }

  #plan(job: Job, id: string, branch: string | null, base: Sha): Promise<WorkspaceState> {
    const path = this.#recorded(id)?.path ?? join(this.site.places.worktrees, id);
    return this.plan(branch === null ? { ...job.scope, task: null } : job.scope, { workspace: id, path, branch, base });
  }

  async #returnToBranch(path: string, branch: string, { branch: found, head }: WorktreeStatus): Promise<void> {
    if (found === branch) return;
    const { git } = this.site.world;
    const tip = await git.tip(branch);
    if (tip && (await git.mergeBase(tip, head)) !== tip) {
      throw new UserError(
        `The worktree ${path} is on ${found ?? "a detached HEAD"}, which lacks commits of ${branch}. ` +
          "Bring the work onto that branch and switch back to it.",
      );
    }
    await git.attachHead(path, branch);
  }

  #open(job: Job, state: WorkspaceState, prefix: string): Worktree {
    return new this.Kind(this.site, this.terminals, job, state, prefix, this.specFiles(job));
  }
}
