import { assertDefined } from "../core/errors.ts";
import { type Scope, type Sha, scoped, type WorkspaceEvent } from "../core/events.ts";
import { message } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import type { Lane } from "../core/pipeline.ts";
import { ownedBy, planOf, statusOf, taskOf, workerOf } from "../core/queries.ts";
import type { TaskState, TerminalState, WorkspaceState } from "../core/state.ts";
import type { Job } from "../ports/job.ts";
import type { Workspace } from "../ports/workspace.ts";
import type { BaseWorkspace } from "./base-workspace.ts";
import { Loans } from "./loans.ts";
import { Mutex } from "./mutex.ts";
import { PREFIXES, placeOf } from "./run-command.ts";
import type { Services } from "./services.ts";
import { findSpecFiles } from "./spec-files.ts";
import { leasePorts } from "./task-variables.ts";
import type { Terminals } from "./terminals.ts";

export const workspaceId = ({ plan, slug }: TaskState, lane?: Lane | null): string =>
  `${plan}/task/${slug}${lane ? `+${lane.id}` : ""}`;

export interface RoomRequest {
  commit: Sha;
  /** The commit under it. */
  base: Sha;
  /** The job is a step, which after a restart takes up the room with the commands that are running in it. */
  adoptable: boolean;
  /** The body runs nothing but checks, so a worker that may check can do that. */
  onlyChecks?: boolean;
}

export type WorkspacePlan = Omit<Extract<WorkspaceEvent, { type: "workspace_planned" }>, "type" | "port"> & {
  port?: number;
};

export interface WorkspaceHooks {
  /** The documents that a plan's backlog points to. */
  namedSpecs(plan: string): string[];
  /** Brings the landed branch up to date for a task that is about to start from it. */
  beforeStart(job: Job): Promise<void>;
}

/** Gives tasks somewhere to work, and takes it back. The `isolation` setting chooses the kind. */
export abstract class Workspaces {
  protected readonly mutex = new Mutex();
  protected readonly loans: Loans;

  constructor(
    protected readonly services: Services,
    protected readonly terminals: Terminals,
    protected readonly around: WorkspaceHooks,
  ) {
    this.loans = new Loans(services);
  }

  /** Readies the folder where its task's agents work. Null is here, and "moved" that the task has changed machines meanwhile. */
  async readyForAgent(
    _job: Job,
    _folder: string,
  ): Promise<{ lease: string; env: Record<string, string> } | "moved" | null> {
    return null;
  }

  /** Sends what whilly has done in the folder to the worker that has a copy of it. */
  async share(job: Job, folder: string): Promise<void> {
    const state = this.at(job, folder);
    if (state && !this.isGivenUp(state)) await this.loans.share(job, state);
  }

  takeBack(state: WorkspaceState): Promise<void> {
    return this.loans.takeBack(state);
  }

  /** Whether the terminal is on a machine that its task has left. */
  isLeftBehind(terminal: TerminalState): boolean {
    const { state } = this.services.journal;
    if (!terminal.machine) return false;
    const workspaces = ownedBy(state.workspaces, terminal).filter(({ loan }) => loan?.machine === terminal.machine);
    return workspaces.every((workspace) => this.isGivenUp(workspace));
  }

  /** Its task has been placed anew since it was lent. */
  protected isGivenUp(state: WorkspaceState): boolean {
    const task = taskOf(this.services.journal.state, state);
    return (
      state.loan !== null &&
      task !== undefined &&
      (state.loan.seq < task.placedSeq || !workerOf(task) || !this.services.world.fleet)
    );
  }

  /** The task's workspace in this folder. */
  protected at(job: Job, folder: string): WorkspaceState | undefined {
    return ownedBy(this.services.journal.state.workspaces, job.scope).find(({ path }) => path === folder);
  }

  /** The task's workspace, or one of its lanes', confirmed to be there and set up. */
  abstract ofTask(job: Job, lane?: Lane | null): Promise<Workspace>;
  /** Lends the body a checkout that no agent works in, which holds exactly this commit and is set up for it. */
  abstract inCleanRoom<T>(job: Job, request: RoomRequest, body: (room: Workspace) => Promise<T>): Promise<T>;
  /** Whether it is due to be released, once its task is at rest. */
  abstract isSpent(state: WorkspaceState): boolean;
  /** Removes it, or records why it is kept. `landedSource` is the commit that landed, if not the one on record. */
  abstract release(job: Job, state: WorkspaceState, landedSource?: Sha): Promise<void>;
  /** Why `release` would keep it; null if it would not. */
  abstract unlanded(job: Job, state: WorkspaceState, landedSource: Sha): Promise<string | null>;
  /** Removes those that nobody works in: the clean rooms, the readers', and those prepared ahead. */
  abstract removeSpares(options: { keepHeld: boolean }): Promise<void>;

  /** The workspace, as this job uses it. `prefix` starts the key of each command that runs there. */
  protected abstract open(job: Job, state: WorkspaceState, prefix: string): BaseWorkspace;

  needsTeardown(state: WorkspaceState): boolean {
    return (state.isSetUp || Boolean(state.loan?.setup)) && this.services.forPlan(state).settings.teardown.length > 0;
  }

  /** Runs `teardown`, if a set-up has begun there. Whoever uses the workspace next sets it up again. */
  async tearDown(job: Job, state: WorkspaceState | undefined): Promise<void> {
    if (!state || !this.needsTeardown(state)) return;
    if (state.loan) this.services.world.fleet?.tearDown(state.loan.lease);
    if (state.isSetUp) await this.open(job, state, `${PREFIXES.asked}${state.id}`).tearDown();
    else job.record({ type: "workspace_torn_down", workspace: state.id });
  }

  /** Those that are to be torn down as the controller leaves. With `keepHeld` the agents stay, and a person always may. */
  inUse({ keepHeld }: { keepHeld: boolean }): WorkspaceState[] {
    const { state } = this.services.journal;
    return [...state.workspaces.values()].filter((workspace) => {
      const stays = keepHeld ? this.isHeld(workspace) : taskOf(state, workspace)?.execution?.byPerson;
      return !stays && this.needsTeardown(workspace);
    });
  }

  /** Whether a step will look for it again. */
  protected isHeld(state: WorkspaceState): boolean {
    return Boolean(taskOf(this.services.journal.state, state)?.execution);
  }

  /** A folder in which an agent that is asked something finds this commit. With none it is the user's own. */
  async forReading(_job: Job, _commit: Sha | null): Promise<string> {
    return this.services.places.root;
  }

  /** Whether a task would gain by having its workspace prepared before it starts. */
  get isSlow(): boolean {
    return false;
  }

  async prepareAhead(_job: Job): Promise<void> {}

  /** `StepContext.catchUp`. */
  async catchUp(_job: Job): Promise<void> {}

  /** Ends the checks and set-up commands that this step has running. */
  async closeCommandsOf({ scope, key }: Job): Promise<void> {
    const own = ownedBy(this.services.journal.state.terminals, scope).filter(({ owner }) =>
      owner.startsWith(`${key} `),
    );
    await Promise.all(own.map((terminal) => this.terminals.close(terminal)));
  }

  /** The task that has the user's own folder, and with it the backlog file. No other may start meanwhile. */
  occupant(): TaskState | undefined {
    return undefined;
  }

  /** Why there is no place for this task, or for any, just now. */
  hold(task?: TaskState): Message | null {
    const other = this.occupant();
    if (!other || other === task) return null;
    const parked = other.execution && statusOf(other) !== "in_progress";
    return message("folder_taken", { task: other.task, status: parked ? statusOf(other) : null });
  }

  /**
   * Only a step's commands are adopted after a restart. Whoever asked for a check or a merge has gone.
   */
  async closeUnowned(only?: "queue"): Promise<void> {
    const stale = this.terminals.all.filter(({ owner }) =>
      only ? placeOf(owner) === only : placeOf(owner) !== "worktree",
    );
    await Promise.all(stale.map((terminal) => this.terminals.close(terminal)));
  }

  /** Records a workspace, with a port of its own. */
  protected async plan(scope: Scope, where: WorkspacePlan): Promise<WorkspaceState> {
    const { journal } = this.services;
    const { workspaces } = journal.state;
    await leasePorts(this.services, where.port === undefined ? 1 : 0, ([port = assertDefined(where.port)]) =>
      journal.append(scoped(scope, { type: "workspace_planned", ...where, port })),
    );
    return assertDefined(workspaces.get(where.workspace));
  }

  protected specFiles(job: Job): string[] {
    const { journal, world, places } = this.services;
    const plan = assertDefined(planOf(journal.state, job.scope));
    return findSpecFiles(world.disk, places.root, plan.path, this.around.namedSpecs(plan.plan));
  }
}
