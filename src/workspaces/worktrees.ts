import { basename, join } from "node:path";
import { assertDefined, UserError } from "../core/errors.ts";
import { type Sha, scoped } from "../core/events.ts";
import { shortHash } from "../core/names.ts";
import type { Lane } from "../core/pipeline.ts";
import { ownedBy, planOf, taskOf, tasksUnderWay, workerOf } from "../core/queries.ts";
import { awaitedBy } from "../core/queue.ts";
import type { TaskState, WorkspaceState } from "../core/state.ts";
import { ISOLATIONS } from "../core/task.ts";
import { isAttended } from "../core/task-kinds.ts";
import { isSameTask, wordsOf } from "../core/task-text.ts";
import { bridged, contains } from "../git/ancestry.ts";
import { WorkerLost } from "../ports/fleet.ts";
import type { WorktreeStatus } from "../ports/git.ts";
import type { Job } from "../ports/job.ts";
import type { Workspace } from "../ports/workspace.ts";
import { CleanRooms, type SpareRequest } from "./clean-rooms.ts";
import { Installs } from "./installs.ts";
import { setupOf, voidsSetup } from "./setup-inputs.ts";
import { type RoomRequest, type WorkspacePlan, Workspaces, workspaceId } from "./workspaces.ts";
import type { Worktree } from "./worktree.ts";

const SLOW_MS = { checkout: 400, whole: 1000 };

/** Makes, repairs and removes worktrees. A workspace's id is its path under the worktree folder. */
export class Worktrees extends Workspaces {
  #wasSlow = false;
  readonly #installs = new Installs(this.services);
  readonly #rooms = new CleanRooms(
    this.services,
    {
      checkOut: (job, id, request) => this.#checkOut(job, id, request),
      open: (job, state, prefix) => this.open(job, state, prefix),
    },
    this.#installs,
    this.loans,
  );

  constructor(
    private readonly Kind: typeof Worktree,
    ...given: ConstructorParameters<typeof Workspaces>
  ) {
    super(...given);
  }

  override get isSlow(): boolean {
    const { prepare_ahead, isolation } = this.services.settings;
    // A copy is of the user's folder as it is when the task starts.
    return this.#wasSlow && prepare_ahead && ISOLATIONS[isolation].hasBaseBranch;
  }

  /** Whatever goes wrong here, the task meets again when it starts. */
  override async prepareAhead(job: Job): Promise<void> {
    await this.#provide(job, null, true).catch(() => {});
  }

  /** The task's worktree, confirmed to be there, on its branch and set up. */
  ofTask(job: Job, lane?: Lane | null): Promise<Workspace> {
    return this.#provide(job, lane, undefined);
  }

  async #provide(job: Job, lane: Lane | null | undefined, ahead: true | undefined): Promise<Workspace> {
    const { journal, world } = this.services;
    const task = assertDefined(taskOf(journal.state, job.scope));
    if (!lane) await this.#avoidAnothersWork(job, task);
    const id = workspaceId(task, lane);
    return this.mutex.pass(id, job, async () => {
      const spare = this.#recorded(id);
      if (spare?.ahead && !(await this.#take(job, task, spare))) {
        await this.tearDown(job, spare);
        await this.#discard(spare);
      }
      let state = this.#recorded(id);
      const beganAtMs = world.clock.nowMs();
      const branch = state?.branch ?? (await this.#branchFor(task, id, lane));
      const look = async ({ path }: WorkspaceState) => (await world.git.isOn(path, branch)) || world.git.status(path);
      let status = state && (await look(state));
      if (!state || !status) {
        if (!state && !lane) await this.around.beforeStart(job);
        // One of that name may hold work, and whilly's own record of it may be gone.
        if (ahead && (await world.git.tip(branch))) throw new UserError(`${branch} exists.`);
        const tip = this.#startOf(task);
        // A folder that only needs repair keeps its record, and with it the list of files that must not land.
        const vanished = !state || world.disk.list(state.path).length === 0;
        const base = state?.base ?? (lane && this.#recorded(workspaceId(task))?.base) ?? tip;
        if (!state || vanished) state = await this.#plan(job, { workspace: id, branch, base, ahead });
        await world.git.addWorktree(state.path, branch, lane?.from ?? tip);
        status = await look(state);
      }
      if (status !== true) await this.#returnToBranch(state.path, branch, assertDefined(status));
      if (this.isGivenUp(state)) await this.loans.takeBack(state);
      if (this.#isAway(task)) return this.#bare(job, task, state);
      await this.#setUp(job, task, state, world.clock.nowMs() - beganAtMs);
      return this.open(job, state, job.key);
    });
  }

  #isAway(task: TaskState): boolean {
    return this.services.world.fleet !== undefined && task.execution !== null && workerOf(task) !== null;
  }

  #isAtWork(task: TaskState): boolean {
    return ownedBy(this.services.journal.state.conversations, task).some(({ turn }) => turn && !turn.report);
  }

  async #setUp(job: Job, task: TaskState, state: WorkspaceState, checkoutMs = 0): Promise<void> {
    const { world } = this.services;
    const worktree = this.open(job, state, job.key);
    const beganAtMs = world.clock.nowMs() - checkoutMs;
    await world.ownTree.equip(state.path);
    const setup = setupOf(this.services.forPlan(task).settings);
    const isOutdated = state.setup !== null && state.setup !== setup && !this.#isAtWork(task);
    if (isOutdated) await this.tearDown(job, state);
    if (state.ready && !isOutdated) return;
    const untilSetUpMs = world.clock.nowMs() - beganAtMs;
    await worktree.copyIn();
    await worktree.setUp(0, undefined, this.#installs);
    await this.#markPrepared(task, state);
    this.#wasSlow ||= untilSetUpMs > SLOW_MS.checkout || world.clock.nowMs() - beganAtMs > SLOW_MS.whole;
    job.record({ type: "workspace_ready", workspace: state.id, ignored: await worktree.ignored(), setup });
  }

  /** A second mark would pass off the agent's files as the set-up's. */
  async #markPrepared(task: TaskState, { path }: WorkspaceState): Promise<void> {
    const { git } = this.services.world;
    if (!(await git.preparedFor(path))) await git.markPrepared(path, wordsOf(task.spec));
  }

  /** The worktree of a task whose agents are on a worker. It is set up here only if a command is to run here. */
  async #bare(job: Job, task: TaskState, state: WorkspaceState): Promise<Worktree> {
    await this.#markPrepared(task, state);
    // A quick job lands as it stands, and its agent may have written more since the last save, with no result to say so.
    if (isAttended(task) && !this.#isAtWork(task)) await this.loans.refresh(job, state);
    const worktree = this.open(job, state, job.key);
    const run: Worktree["run"] = async (command) => {
      if (state.loan) await this.services.world.fleet?.takeIn(state.loan.lease);
      await this.mutex.pass(state.id, job, () => this.#setUp(job, task, state));
      return this.open(job, state, job.key).run(command);
    };
    return Object.assign(worktree, { run });
  }

  override async readyForAgent(job: Job, folder: string): ReturnType<Workspaces["readyForAgent"]> {
    const task = assertDefined(taskOf(this.services.journal.state, job.scope));
    const state = this.services.world.fleet && this.at(job, folder);
    if (!state) return null;
    const { placedSeq } = task;
    const hasMoved = () => task.placedSeq !== placedSeq;
    return this.mutex.pass(state.id, job, async () => {
      if (this.isGivenUp(state)) await this.loans.takeBack(state);
      const worker = workerOf(task);
      if (!worker) return this.#setUp(job, task, state).then(() => null);
      const worktree = this.open(job, state, job.key);
      const lease = await this.loans.lend(job, state, worktree, worker, hasMoved).catch((error) => {
        if (!(error instanceof WorkerLost)) throw error;
      });
      return lease && !hasMoved() ? { lease, env: worktree.portableEnv() } : "moved";
    });
  }

  /** A conflict is left for the landing, whose agent is told of it. */
  override async catchUp(job: Job): Promise<void> {
    // A task that was taken back meanwhile no longer says what it is stacked on. Waiting is where a stopped job ends.
    await job.until(() => true);
    const { git } = this.services.world;
    const task = assertDefined(taskOf(this.services.journal.state, job.scope));
    const state = this.#recorded(workspaceId(task));
    const start = this.#startOf(task);
    if (!state || task.spec.dependencies.length === 0 || (await contains(git, start, state.base))) return;
    const worktree = this.open(job, state, job.key);
    const { commit, base, unresolved } = await worktree.seal();
    const { conflicts } = await git.mergeTrees(await bridged(git, start, base), commit);
    if (unresolved.length + conflicts.length === 0) await worktree.mergeIn(start);
  }

  inCleanRoom<T>(job: Job, request: RoomRequest, body: (room: Workspace) => Promise<T>): Promise<T> {
    return this.#rooms.lend(job, request, body);
  }

  /** A plan's readers share one, with no set-up. It is put back for each, since whilly cannot hold every agent to reading. */
  override async forReading(job: Job, commit: Sha | null): Promise<string> {
    if (!commit) return super.forReading(job, commit);
    const id = `${job.scope.plan}/+reading`;
    const request = { commit, base: commit, warm: false };
    return (await this.mutex.pass(id, job, () => this.#checkOut(job, id, request))).state.path;
  }

  /** A worktree that is no task's, holding exactly this commit. */
  async #checkOut(job: Job, id: string, { commit, base, warm, heldBy }: SpareRequest) {
    // Set-up may have written the port into what is kept.
    const port = warm ? this.#recorded(id)?.port : undefined;
    const state = await this.#plan(job, { workspace: id, branch: null, base, heldBy, port });
    const { git } = this.services.world;
    const checkOut = async () => {
      await git.addWorktree(state.path, null, commit);
      return git.reset(state.path, commit, { warm });
    };
    const isWarm = await checkOut().catch(async (error) => {
      if (error instanceof UserError) throw error;
      // It holds nobody's work, so one that a check has left locked or broken is made anew.
      await git.removeWorktree(state.path).catch(() => Promise.reject(error));
      return checkOut();
    });
    return { state, isWarm };
  }

  /** Only a landed task's worktree is ever removed. If that task is to run again, it starts from what has landed. */
  isSpent(state: WorkspaceState): boolean {
    const task = taskOf(this.services.journal.state, state);
    return !state.kept && Boolean(task?.landing);
  }

  /** Removes a landed task's worktree and branch, unless something in them has not landed. */
  async release(job: Job, state: WorkspaceState, source?: Sha): Promise<void> {
    const { git } = this.services.world;
    const landedSource = source ?? assertDefined(taskOf(this.services.journal.state, state)?.landing).source;
    await this.takeBack(state);
    await this.tearDown(job, state);
    const reason = this.#exists(state) && (await this.open(job, state, job.key).unlanded(landedSource, { keep: true }));
    if (reason) return job.record({ type: "workspace_kept", workspace: state.id, reason });
    await git.removeWorktree(state.path);
    if (state.branch) await git.deleteBranch(state.branch, landedSource);
    job.record({ type: "workspace_removed", workspace: state.id });
  }

  /** Why `release` would keep the worktree; null if it would not. */
  async unlanded(job: Job, state: WorkspaceState, landedSource: Sha): Promise<string | null> {
    return this.#exists(state) ? this.open(job, state, job.key).unlanded(landedSource) : null;
  }

  async removeSpares({ keepHeld }: { keepHeld: boolean }): Promise<void> {
    for (const state of [...this.services.journal.state.workspaces.values()]) {
      if (keepHeld && this.#rooms.isHeld(state)) continue;
      if (state.task === null || state.ahead) await this.#discard(state);
    }
    this.#installs.removeAll();
  }

  protected override isHeld(state: WorkspaceState): boolean {
    return state.task === null ? this.#rooms.isHeld(state) : super.isHeld(state);
  }

  #exists({ path }: WorkspaceState): boolean {
    return this.services.world.disk.list(path).length > 0;
  }

  #startOf(task: TaskState): Sha {
    const plan = assertDefined(planOf(this.services.journal.state, task));
    return assertDefined(awaitedBy(plan, task).length > 0 ? task.execution?.stack?.commit : plan.tip);
  }

  /** A worktree that the journal has no record of may be from an earlier backlog, whose task had the same id. */
  async #avoidAnothersWork(job: Job, task: TaskState): Promise<void> {
    const { world, places } = this.services;
    const id = workspaceId(task);
    const words = this.#recorded(id) ? null : await world.git.preparedFor(join(places.worktrees, id));
    if (!words || isSameTask(words, task.spec)) return;
    job.record({ type: "task_named", slug: `${task.slug}-${shortHash(wordsOf(task.spec).join(" "))}` });
  }

  /** Brings one that was prepared ahead up to what has landed since. False if it is of no use. */
  async #take(job: Job, task: TaskState, state: WorkspaceState): Promise<boolean> {
    const { world, settings, places } = this.services.forPlan(task);
    const { git, disk } = world;
    const tip = this.#startOf(task);
    if (!state.ready || !state.branch || !(await git.isOn(state.path, state.branch))) return false;
    const copies = state.localFiles.filter(({ origin }) => origin === "copy");
    if (copies.some(({ path, digest }) => digest !== disk.digest(join(places.root, path)))) return false;
    if ((await git.tip(state.branch)) !== state.base) return false;
    const changed = (await git.changedFiles(state.base, tip)).map(({ path }) => path);
    if (voidsSetup(settings, changed)) return false;
    // git refuses if a file of the set-up's is in the way.
    if (tip !== state.base) await git.attachHead(state.path, state.branch, tip).catch(() => {});
    if ((await git.tip(state.branch)) !== tip) return false;
    job.record({ type: "workspace_taken", workspace: state.id, base: tip });
    return true;
  }

  /** For one that nobody has worked in, and so holds nothing to lose. */
  async #discard(state: WorkspaceState): Promise<void> {
    const { journal, world } = this.services;
    await world.git.removeWorktree(state.path);
    const at = state.branch && (await world.git.tip(state.branch));
    if (state.branch && at) await world.git.deleteBranch(state.branch, at);
    journal.append(scoped(state, { type: "workspace_removed", workspace: state.id }));
  }

  /** A record in the user's own folder is from a run with no isolation, and names nothing to repair or remove. */
  #recorded(id: string): WorkspaceState | undefined {
    const state = this.services.journal.state.workspaces.get(id);
    return state?.task && state.branch === null ? undefined : state;
  }

  /** Names a new workspace's branch. One that the pipeline names is never a branch that is there already. */
  async #branchFor(task: TaskState, id: string, lane: Lane | null | undefined): Promise<string> {
    const { journal, world } = this.services;
    const wanted = !lane && task.execution?.branch;
    if (!wanted) return `whilly/${id}`;
    const parts = wanted.split("/");
    const above = await Promise.all(parts.map((_, index) => world.git.tip(parts.slice(0, index + 1).join("/"))));
    const taken =
      above.some(Boolean) ||
      (await world.git.branches(`${wanted}/`)).length > 0 ||
      tasksUnderWay(journal.state).some(
        (other) => other !== task && other.execution?.branch?.toLowerCase() === wanted.toLowerCase(),
      );
    return taken ? `whilly/${id}` : wanted;
  }

  async #plan(job: Job, where: Omit<WorkspacePlan, "path">): Promise<WorkspaceState> {
    const earlier = this.#recorded(where.workspace);
    await this.tearDown(job, earlier);
    const usual = join(this.services.places.worktrees, where.workspace);
    const path =
      earlier?.path ?? ((await this.services.world.ownTree.isReserved(basename(usual))) ? `${usual}+` : usual);
    return this.plan(where.branch === null ? { ...job.scope, task: null } : job.scope, { ...where, path });
  }

  async #returnToBranch(path: string, branch: string, { branch: found, head }: WorktreeStatus): Promise<void> {
    if (found === branch) return;
    const { git } = this.services.world;
    const tip = await git.tip(branch);
    if (tip && (await git.mergeBase(tip, head)) !== tip) {
      throw new UserError(
        `The worktree ${path} is on ${found ?? "a detached HEAD"}, which lacks commits of ${branch}. ` +
          "Bring the work onto that branch and switch back to it.",
      );
    }
    await git.attachHead(path, branch);
  }

  protected open(job: Job, state: WorkspaceState, prefix: string): Worktree {
    return new this.Kind(this.services.forPlan(job.scope), this.terminals, job, state, prefix, this.specFiles(job));
  }
}
