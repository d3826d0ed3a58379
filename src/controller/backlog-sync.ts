import { resolve } from "node:path";
import { backlogEdits, readOptionsOf, reopensLanded, seenEvents } from "../core/backlog-edits.ts";
import { messageOf, orIfBadInput, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { type EventBody, type NewEvent, REPOSITORY, scoped } from "../core/events.ts";
import { meantAmong } from "../core/git-edits.ts";
import { message, notice } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import { statusOf } from "../core/queries.ts";
import type { ReadyIndex } from "../core/ready-index.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { isClosed, isLanded, type Status, wordingOf } from "../core/task.ts";
import { isSystemTask } from "../core/task-kinds.ts";
import { blankedSpec } from "../core/task-text.ts";
import type { Git } from "../ports/git.ts";
import type { Backlog, ReadOptions, Source, StatusUpdate } from "../ports/source.ts";
import type { Services } from "../workspaces/services.ts";
import { isAway, renamedTo } from "./plan-choice.ts";
import type { Writes } from "./ticks.ts";
import { treeWithStatus, writesTo } from "./ticks.ts";

/** A write takes time in proportion to the backlog, so a larger one is written less often. */
const REST_MS_PER_TASK = 0.2;
const SMALL = 200;
/** git or an editor may take a file away for a moment as it writes. */
const MISSING_MS = 500;
/** While the file stays as it is, the checkout's commit is looked at no more often than this. */
const HEAD_LOOK_MS = 500;

interface Around {
  /** Whether an agent is at work in the folder that holds the backlog. */
  isShared(): boolean;
  /** Whether the plan's tasks may run, which they do once its base has been chosen. */
  isDriven(): boolean;
  readyIndex: ReadyIndex;
  wake(): void;
  openSource(path: string): Source;
}

/** Keeps one plan and its backlog in step: a person's edits come in, and statuses go out. */
export class BacklogSync {
  specFiles: string[] = [];
  /** Whether a task of it can be split. */
  isRewritable = false;
  /** The status that each task had when it was last written, since the last read. Null while the source is broken. */
  #written: Map<string, Status> | null = null;
  #lastComplaint: string | null = null;
  /** The ready index's revision that the source is known to agree with. */
  #agreed = -1;
  #resting: (() => void) | null = null;
  #hasRead = false;
  #writes: Writes = "all";
  #headSeenAtMs = -Infinity;
  /** The checkout is on another branch than the plan's, so the file there is not the plan's backlog. */
  #isAway = false;
  /** The ready index's revision when git put the file back. git may have more to do, and gives up if the file changes. */
  #putBackAt: number | null = null;
  /** The tasks whose id stands for other text in the file. */
  #displaced = new Set<string>();
  #missing: { sinceMs: number; complaint: Message } | null = null;

  constructor(
    private readonly services: Services,
    readonly plan: PlanState,
    private source: Source,
    private readonly around: Around,
  ) {}

  get isEndless(): boolean {
    return this.source.isEndless ?? false;
  }

  get #isFile(): boolean {
    return this.source.revised !== undefined;
  }

  /** `Services.withTick`. */
  async withTick(task: TaskState, tree: Sha, { reverts } = { reverts: Boolean(task.sentBack?.undo) }): Promise<Sha> {
    if (this.#writes === "all" || isSystemTask(task.spec)) return tree;
    return treeWithStatus(this.services.world.git, this.source, this.plan, task, tree, reverts ? "skipped" : "done");
  }

  async takeEdits(): Promise<void> {
    if (this.source.refresh) await this.source.refresh();
    const { world, journal, places } = this.services;
    if (this.#missing && world.clock.nowMs() - this.#missing.sinceMs >= MISSING_MS)
      await this.#followRename(this.#missing.complaint);
    const hasNews = this.source.changed() || this.around.readyIndex.revision !== this.#agreed;
    if (!hasNews || (await this.#lookAtCheckout()) || !this.source.changed()) {
      if (world.clock.nowMs() - this.#headSeenAtMs >= HEAD_LOOK_MS) await this.#noteHead();
      return;
    }
    this.#written = null;
    this.#missing = null;
    try {
      const options = readOptionsOf(this.plan, this.plan.reading);
      const read = this.source.read(options);
      // As the journal has them.
      const tasks = read.tasks.map((task) => ({ ...task, spec: blankedSpec(task.spec, world.redact) }));
      const backlog = { ...read, tasks };
      const { edits, isGits } = await editsOf(this.plan, backlog, options, this.source, world.git, {
        isLive: this.#hasRead,
      });
      // A switch of branch changes the files first.
      if (isGits && (await this.#lookAtCheckout())) return;
      this.#writes = await writesTo(this.source, this.services.forPlan(this.plan), this.plan);
      journal.append(this.around.isShared() ? edits.flatMap((edit) => this.#distrust(edit)) : edits);
      const isDisplaced = ({ spec }: Backlog["tasks"][number]) =>
        wordingOf(spec) !== wordingOf(this.plan.tasks.get(spec.id)?.spec ?? spec);
      this.#displaced = new Set(isGits ? backlog.tasks.filter(isDisplaced).map(({ spec }) => spec.id) : []);
      this.#putBackAt = isGits && this.#hasRead ? this.around.readyIndex.revision : null;
      this.specFiles = backlog.specFiles;
      this.isRewritable = this.#isFile && Boolean(backlog.isRewritable);
      this.#written = new Map();
      this.#agreed = -1;
      this.#lastComplaint = null;
      this.#hasRead = true;
      await this.#noteHead();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (await this.#lookAtCheckout()) return;
      const complaint = message("backlog_unreadable", { error: error.message });
      if (this.#isFile && world.disk.digest(resolve(places.root, this.plan.path)) === null)
        this.#missing = { sinceMs: world.clock.nowMs(), complaint };
      else this.#complain(complaint);
    }
  }

  /** Returns whether the checkout is on another branch. Once it is back, the file is read again. */
  async #lookAtCheckout(): Promise<boolean> {
    const { world, journal } = this.services;
    const wasAway = this.#isAway;
    const mayMove = !this.#hasRead || !this.around.isDriven();
    this.#isAway =
      Boolean(this.source.isInCheckout) &&
      !world.folder &&
      (await isAway(world.git, journal.state, this.plan, { mayMove }));
    if (wasAway && !this.#isAway) this.source = this.around.openSource(this.plan.path);
    if (this.#isAway) this.#complain(message("backlog_away", { path: this.plan.path, base: this.plan.base }));
    return this.#isAway;
  }

  /** A commit that is newer than this can hold a decision of the person's. */
  async #noteHead(): Promise<void> {
    if (!this.#isFile || this.#isAway || this.services.world.folder || this.source.changed()) return;
    this.#headSeenAtMs = this.services.world.clock.nowMs();
    const head = await this.services.world.git.head();
    if (head && head !== this.plan.seenHead && !this.source.changed())
      this.services.journal.append(scoped(this.plan, { type: "backlog_seen", head }));
  }

  async #followRename(complaint: Message): Promise<void> {
    this.#missing = null;
    if (this.source.changed()) return;
    const path = await renamedTo(
      this.services.world.git,
      this.services.places.root,
      this.services.journal.state,
      this.plan,
    );
    if (!path) return this.#complain(complaint);
    this.services.journal.append(scoped(this.plan, { type: "plan_moved", path }));
    this.source = this.around.openSource(path);
  }

  /**
   * The file is written first and the journal second, with no wait between. After a crash there, the file already
   * agrees with the journal, so the difference from what was last seen is not mistaken for an edit.
   */
  writeStatuses({ now }: { now: boolean }): void {
    const written = this.#written;
    const { readyIndex } = this.around;
    if (now) this.#endRest();
    if (!written || this.#isAway || this.#resting || readyIndex.revision === this.#agreed) return;
    if (!now && readyIndex.revision === this.#putBackAt) return;
    const { revision } = readyIndex;
    const tasks = this.plan.order
      .map((id) => this.plan.tasks.get(id))
      .filter((task) => task !== undefined)
      .filter(({ task }) => !this.#displaced.has(task));
    if (this.#writes !== "all")
      this.services.journal.append(tasks.flatMap((task) => (hasGainedItems(task) ? scoped(task, ...runOn(task)) : [])));
    const isDue = (task: TaskState) =>
      this.#writes === "all" ||
      (this.#writes === "merged" && statusOf(task) === "merged" && !isLanded(task.seen ?? "pending"));
    const behind = new Map(
      tasks.flatMap((task) => {
        const outcome = outcomeOf(task, this.#writes);
        return isDue(task) && outcome.status !== written.get(task.task) ? [[task.task, outcome]] : [];
      }),
    );
    if (behind.size === 0) {
      this.#agreed = revision;
      return;
    }
    let seenStatuses: ReturnType<Source["write"]>;
    try {
      seenStatuses = this.source.write(behind);
    } catch (error) {
      this.#complain(message("backlog_unwritable", { path: this.source.path, error: messageOf(error) }));
      return;
    }
    if (!seenStatuses) return;
    this.#agreed = revision;
    if (!now && tasks.length > SMALL)
      this.#resting = this.services.world.clock.after(tasks.length * REST_MS_PER_TASK, () => {
        this.#endRest();
        this.around.wake();
      });
    for (const [id, { status }] of behind) written.set(id, status);
    const events = tasks.flatMap((task) => {
      const seenStatus = seenStatuses.get(task.task);
      if (!seenStatus) return [];
      const unfinished = behind.get(task.task)?.items && !isClosed(seenStatus.status);
      return scoped(task, ...seenEvents(task, seenStatus), ...(unfinished ? runOn(task) : []));
    });
    this.services.journal.append(events);
  }

  #endRest(): void {
    this.#resting?.();
    this.#resting = null;
  }

  /** The edit may be the agent's. Its tick proves nothing, and is written back; nor may it choose its own checks. */
  #distrust(edit: NewEvent): NewEvent[] {
    const task = this.plan.tasks.get(edit.task ?? "");
    if (task?.execution && edit.type === "task_defined")
      return [{ ...edit, spec: { ...edit.spec, checks: task.spec.checks } }];
    if (!task || edit.type !== "status_set" || !isLanded(edit.status)) return [edit];
    return scoped(REPOSITORY, notice("ticked_in_place", { task: task.task }));
  }

  #complain(complaint: Message): void {
    if (complaint.text !== this.#lastComplaint)
      this.services.journal.append(scoped(REPOSITORY, { type: "notice", ...complaint }));
    this.#lastComplaint = complaint.text;
  }
}

/** Only the items that an agent was given are ticked for its work. */
function outcomeOf(task: TaskState, writes: Writes): StatusUpdate {
  // A commit knows nothing of its merge.
  const status = writes === "all" ? statusOf(task) : "done";
  return { status, items: isLanded(status) ? task.assignment?.items : undefined };
}

const hasGainedItems = (task: TaskState): boolean =>
  statusOf(task) === "done" &&
  task.landing !== null &&
  Boolean(task.spec.items?.some(({ id, closed }) => !closed && task.assignment?.items?.includes(id) === false));

/** For a task that has gained items while it ran. */
function runOn({ task, spec, assignment }: TaskState): EventBody[] {
  const items = (spec.items ?? []).map((item) => ({
    ...item,
    closed: item.closed || Boolean(assignment?.items?.includes(item.id)),
  }));
  return [
    { type: "task_defined", spec: { ...spec, items } },
    { type: "status_set", status: "pending" },
    notice("gained_steps", { task }),
  ];
}

/** The events that the backlog's present tasks stand for. git is asked only when they would change a known task. */
export async function editsOf(
  plan: PlanState,
  backlog: Backlog,
  options: ReadOptions,
  source: Source,
  git: Git,
  { isLive }: { isLive: boolean },
): Promise<{ edits: NewEvent[]; isGits: boolean }> {
  const tasksIn = (text: string) => orIfBadInput(() => source.parse(text, options).tasks, null);
  const committed = source.revised && reopensLanded(plan, backlog.tasks) ? await git.committedText(source.path) : null;
  const edits = backlogEdits(plan, backlog, committed === null ? null : tasksIn(committed), { isLive });
  const version =
    source.revised && plan.order.length > 0 && edits.length > 0 && (await git.gitVersion(source.path, plan));
  if (!version) return { edits, isGits: false };
  const before = version.before === null ? null : (tasksIn(version.before) ?? []);
  return { edits: meantAmong(plan, edits, { tasks: backlog.tasks, before, isLive }), isGits: true };
}
