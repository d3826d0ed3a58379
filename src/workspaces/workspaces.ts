import { join } from "node:path";
import type { WorktreeStatus } from "../api/git.ts";
import type { Job } from "../api/job.ts";
import type { Workspace } from "../api/workspace.ts";
import { UserError } from "../core/errors.ts";
import { type Sha, scoped } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { planOf, present, taskOf } from "../core/queries.ts";
import type { WorkspaceState } from "../core/state.ts";
import { PREFIXES, placeOf } from "./run-command.ts";
import type { Site } from "./site.ts";
import { findSpecFiles } from "./spec-files.ts";
import type { Terminals } from "./terminals.ts";
import { Turnstile } from "./turnstile.ts";
import { Worktree } from "./worktree.ts";

/** Makes, repairs and removes worktrees. A workspace's id is its path under the worktree folder. */
export class Workspaces {
  readonly #turnstile = new Turnstile();

  /** `namedSpecs` gives the documents that a plan's backlog points to. */
  constructor(
    private readonly site: Site,
    private readonly terminals: Terminals,
    private readonly namedSpecs: (plan: string) => string[],
  ) {}

  /** The task's worktree, confirmed to be there, on its branch and set up. */
  ofTask(job: Job): Promise<Workspace> {
    const { ledger, world } = this.site;
    const task = present(taskOf(ledger.state, job.scope));
    const id = `${task.plan}/task/${task.slug}`;
    const branch = `whilly/${id}`;
    return this.#turnstile.pass(id, job, async () => {
      let state = ledger.state.workspaces.get(id);
      let status = state && (await world.git.status(state.path));
      if (!state || !status) {
        const tip = await world.git.tip(landedBranch(task.plan));
        if (!tip) throw new UserError(`The branch ${landedBranch(task.plan)} has been deleted.`);
        // A folder that only needs repair keeps its record, and with it the list of files that must not land.
        const vanished = !state || world.disk.list(state.path).length === 0;
        state = state && !vanished ? state : await this.#plan(job, id, branch, state?.base ?? tip);
        await world.git.addWorktree(state.path, branch, tip);
        status = await world.git.status(state.path);
      }
      await this.#returnToBranch(state.path, branch, present(status));
      const worktree = this.#open(job, state, job.key);
      if (!state.ready) {
        await worktree.prepare();
        job.record({ type: "workspace_ready", workspace: id, ignored: await world.git.ignored(state.path) });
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

  /**
   * Only a step's commands are adopted after a restart. The queue may take its work in another order, and whoever
   * asked for a check has gone.
   */
  async closeUnowned(): Promise<void> {
    const stale = this.terminals.all.filter(({ owner }) => placeOf(owner) !== "worktree");
    await Promise.all(stale.map((terminal) => this.terminals.close(terminal)));
  }

  /** Removes a landed task's worktree and branch, unless something in them has not landed. */
  async release(job: Job, state: WorkspaceState, landedSource: Sha): Promise<void> {
    const { git } = this.site.world;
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
    for (const state of [...ledger.state.workspaces.values()].filter(({ branch }) => branch === null)) {
      await world.git.removeWorktree(state.path);
      ledger.append(scoped(state, { type: "workspace_removed", workspace: state.id }));
    }
  }

  async #plan(job: Job, id: string, branch: string | null, base: Sha): Promise<WorkspaceState> {
    const { ledger, world, places } = this.site;
    const { workspaces } = ledger.state;
    let port: number;
    do port = await world.freePort();
    while ([...workspaces.values()].some((other) => other.port === port));
    const path = workspaces.get(id)?.path ?? join(places.worktrees, id);
    const scope = branch === null ? { ...job.scope, task: null } : job.scope;
    ledger.append(scoped(scope, { type: "workspace_planned", workspace: id, path, branch, base, port }));
    return present(workspaces.get(id));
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
    const { ledger, world, places } = this.site;
    const plan = present(planOf(ledger.state, job.scope));
    const specFiles = findSpecFiles(world.disk, places.root, plan.path, this.namedSpecs(plan.plan));
    return new Worktree(this.site, this.terminals, job, state, prefix, specFiles);
  }
}
