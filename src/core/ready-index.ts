import type { Event } from "./events.ts";
import { chainLengths } from "./graph.ts";
import { keyFilesOf } from "./planning.ts";
import { inReview, statusOf, tally, tasksOf } from "./queries.ts";
import { byRank, sharedKeyFile, waitsFor } from "./schedule.ts";
import type { PlanState, TaskState } from "./state.ts";
import { isClosed, isLanded, type Status } from "./task.ts";

interface IndexedTask {
  task: TaskState;
  status: Status;
  /** One that has left the backlog is here only while it is under way. */
  listed: boolean;
  /** Its place when all are sorted as the scheduler would. */
  rank: number;
  chain: number;
  /** How many of its dependencies have not landed. */
  waitsFor: number;
  dependents: IndexedTask[];
  /** The list of ready tasks that it is in. */
  queue: IndexedTask[] | null;
}

const RESHAPING: Event["type"][] = ["task_defined", "tasks_listed", "task_assigned", "task_replaced"];

/** An index of one plan, kept up event by event, so that choosing what to start takes no pass over all its tasks. */
export class ReadyIndex {
  /** Goes up whenever a task's status may have changed. */
  revision = 0;
  #items: Map<string, IndexedTask> | null = null;
  /** The ready tasks by the agent and the tags that they name, since those can be held back alone. The first to start is last. */
  #queues = new Map<string, IndexedTask[]>();
  #underWay = new Set<TaskState>();
  #inReview = new Set<TaskState>();
  #slugs = new Set<string>();
  #tally = tally([]);

  constructor(private readonly plan: PlanState) {}

  /** Call it for each of the plan's events, once that is folded in. */
  hear(event: Event): void {
    const item = this.#items?.get(event.task ?? "");
    if (item && !RESHAPING.includes(event.type)) this.#update(item);
    else if (event.task !== null || event.type === "plan_merged" || RESHAPING.includes(event.type)) {
      this.#items = null;
      this.revision++;
    }
  }

  get underWay(): TaskState[] {
    this.#index();
    return [...this.#underWay];
  }

  get inReview(): number {
    this.#index();
    return this.#inReview.size;
  }

  /** How many tasks have each status. */
  get tally(): Readonly<Record<Status, number>> {
    this.#index();
    return this.#tally;
  }

  /** In lower case. */
  get slugs(): ReadonlySet<string> {
    this.#index();
    return this.#slugs;
  }

  /** For each agent, the first `most` tasks that are ready and share no key file with one in progress, in their order. */
  ready(most: number): { task: TaskState; chain: number }[] {
    this.#index();
    const claimed = [...this.#underWay].flatMap((task) =>
      statusOf(task) === "in_progress" && !task.leftOut ? keyFilesOf(task) : [],
    );
    const found = [...this.#queues.values()].flatMap((queue) => {
      const first: IndexedTask[] = [];
      for (let at = queue.length - 1; at >= 0 && first.length < most; at--) {
        const item = queue[at] as IndexedTask;
        if (!sharedKeyFile(keyFilesOf(item.task), claimed)) first.push(item);
      }
      return first;
    });
    return found.sort((a, b) => a.rank - b.rank);
  }

  /** The tasks that wait for some of these tasks, and for no other. */
  readyAfter(ids: string[]): { task: TaskState; chain: number; rank: number }[] {
    const items = this.#index();
    const waits = new Map<IndexedTask, number>();
    for (const id of ids)
      for (const item of items.get(id)?.dependents ?? []) waits.set(item, (waits.get(item) ?? item.waitsFor) - 1);
    return [...waits]
      .flatMap(([item, left]) => (left === 0 && isStartable(item) ? item : []))
      .sort((a, b) => a.rank - b.rank);
  }

  /** Those most likely to start next: the ready ones, and those that wait only for tasks under way. */
  upcoming(most: number): TaskState[] {
    const next = this.readyAfter(this.underWay.map(({ task }) => task));
    const ready = [...this.#queues.values()].flatMap((queue) => queue.slice(-most));
    return [...new Set([...ready, ...next])]
      .sort((a, b) => a.rank - b.rank)
      .slice(0, most)
      .map(({ task }) => task);
  }

  #index(): Map<string, IndexedTask> {
    if (this.#items) return this.#items;
    const tasks = tasksOf(this.plan);
    const chains = chainLengths(
      tasks.filter((task) => !task.leftOut && !isClosed(statusOf(task))).map(({ spec }) => spec),
    );
    const sorted = tasks.map((task) => ({ task, spec: task.spec, chain: chains.get(task.task) ?? 0 })).sort(byRank);
    const [items, listed] = [new Map<string, IndexedTask>(), new Set(this.plan.order)];
    for (const [rank, { task, chain }] of sorted.entries())
      items.set(task.task, {
        task,
        status: statusOf(task),
        listed: listed.has(task.task),
        rank,
        chain,
        waitsFor: 0,
        dependents: [],
        queue: null,
      });
    for (const item of items.values()) {
      for (const id of new Set(item.task.spec.dependencies)) items.get(id)?.dependents.push(item);
      item.waitsFor = waitsFor(item.task.spec, (id) => items.get(id)?.status).length;
    }
    this.#items = items;
    this.#queues = new Map();
    this.#underWay = new Set();
    this.#inReview = new Set();
    this.#slugs = new Set([...this.plan.tasks.values()].flatMap(({ slug }) => slug?.toLowerCase() ?? []));
    this.#tally = tally(tasks);
    for (const item of [...items.values()].reverse()) this.#enqueue(item);
    for (const task of tasks) this.#file(task);
    return items;
  }

  #update(item: IndexedTask): void {
    const status = statusOf(item.task);
    this.#file(item.task);
    if (status === item.status) return;
    const change = Number(isLanded(item.status)) - Number(isLanded(status));
    this.#tally[item.status]--;
    this.#tally[status]++;
    item.status = status;
    this.revision++;
    this.#enqueue(item);
    for (const dependent of change === 0 ? [] : item.dependents) {
      dependent.waitsFor += change;
      this.#enqueue(dependent);
    }
    if (!item.listed && !item.task.execution) this.#items = null;
  }

  #file(task: TaskState): void {
    this.#underWay[task.execution ? "add" : "delete"](task);
    this.#inReview[inReview(task) ? "add" : "delete"](task);
    if (task.slug) this.#slugs.add(task.slug.toLowerCase());
  }

  #enqueue(item: IndexedTask): void {
    const isReady = isStartable(item) && item.waitsFor === 0;
    if (isReady === (item.queue !== null)) return;
    const agent = `${item.task.assignee ?? item.task.spec.agent ?? ""} ${item.task.spec.tags ?? ""} ${item.task.spec.bestOf ?? ""}`;
    const queue = item.queue ?? this.#queues.get(agent) ?? [];
    const at = queue.findLastIndex(({ rank }) => rank >= item.rank);
    if (isReady) queue.splice(at + 1, 0, item);
    else queue.splice(at, 1);
    if (isReady) this.#queues.set(agent, queue);
    item.queue = isReady ? queue : null;
  }
}

const isStartable = ({ status, task }: IndexedTask): boolean => status === "pending" && !task.leftOut;
