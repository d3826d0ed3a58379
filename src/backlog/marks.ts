import type { SeenStatus } from "../core/backlog-edits.ts";
import { pushTo } from "../core/lists.ts";
import { isClosed, isLanded, type Status } from "../core/task.ts";
import type { BacklogFormat, Entry, Item } from "../ports/format.ts";
import type { StatusUpdate } from "../ports/source.ts";
import { applied } from "./syntax/edits.ts";

// The rules between a task's status and the statuses of its items and their parents, in both directions.

export const isOptional = (item: Item): boolean =>
  Boolean(item.optional || item.parents.some(({ optional }) => optional));

const isUndecided = ({ status }: Entry): boolean => status === "pending" || status === "in_progress";

/** The parents whose status an open item takes. One that is ticked says nothing of an optional item that was asked for. */
const overruling = (item: Item): Entry[] =>
  isClosed(item.status)
    ? []
    : item.parents.filter((parent) => !isUndecided(parent) && !(item.requested && !parent.optional));

export const statusOf = (item: Item): Status => overruling(item)[0]?.status ?? item.status;

/** How a status is shown where there is only a tick. */
export const doneOrPending = (status: Status): Status => (isLanded(status) ? "done" : "pending");

const BY_WEIGHT: Status[] = ["failed", "blocked", "human_loop", "in_progress", "pending", "done", "merged", "skipped"];

/** The status of items that run as one. */
export function statusOfAll(items: Item[]): Status {
  const statuses = new Set(items.map(statusOf));
  return BY_WEIGHT.find((status) => statuses.has(status)) ?? "pending";
}

/** A backlog's statuses as they change, over the text that they were read from. */
export class Marks {
  /** Each parent that has a status, with the items that it goes by. */
  readonly #children = new Map<Entry, Item[]>();
  readonly #asRead = new Map<Entry, Status>();

  constructor(
    private readonly source: string,
    private readonly items: Item[],
    private readonly shown: BacklogFormat["shown"],
  ) {
    for (const item of items) {
      for (const parent of item.parents.filter(({ mark }) => mark)) {
        pushTo(this.#children, parent, item);
      }
    }
  }

  get text(): string {
    const edits = [...this.#asRead].flatMap(([{ mark, status }, was]) => (mark && status !== was ? mark(status) : []));
    return applied(this.source, edits);
  }

  /** The entries whose status is no longer the one that was read. */
  get changed(): Entry[] {
    return [...this.#asRead].flatMap(([entry, was]) => (entry.status === was ? [] : entry));
  }

  /** For items whose statuses the journal keeps. Their parents follow, or would seem to have been opened again. */
  recall(landed: [Item, Status][], reopened: Entry[]): void {
    for (const entry of reopened) this.#set(entry, "pending");
    for (const [item, status] of landed) this.#set(item, status);
    for (const parent of new Set(landed.flatMap(([{ parents }]) => parents)))
      if (this.#lags(parent)) this.#set(parent, "done");
  }

  /** Returns the way to ask how some items read. It holds until a status is set. */
  seenStatuses(): (items: Item[]) => SeenStatus {
    const lagging = new Set([...this.#children.keys()].filter((parent) => this.#lags(parent)));
    return (items) => {
      const status = statusOfAll(items);
      const parents = items.flatMap((item) => item.parents.filter(({ mark }) => mark));
      if (!isLanded(status) || parents.length === 0) return { status };
      const parent = parents.some((entry) => lagging.has(entry))
        ? false
        : parents.some((entry) => isLanded(entry.status)) || null;
      return { status, ticks: { own: items.every((item) => isClosed(item.status)), parent } };
    };
  }

  /** Brings each task's items to its outcome, and then their parents to their items. */
  apply(tasks: { items: Item[]; outcome: StatusUpdate }[]): void {
    const touched = new Set<Entry>();
    for (const { items, outcome } of tasks) {
      const status = this.shown(outcome.status);
      const targets = this.#targetsOf(items, outcome);
      for (const item of targets)
        for (const parent of item.requested && !item.parents[0]?.optional ? [] : item.parents) touched.add(parent);
      // Its parent must not go on speaking for it, and its siblings must not change with that parent.
      for (const parent of isClosed(status) ? [] : new Set(targets.flatMap((item) => item.parents))) {
        if (isUndecided(parent) || !touched.has(parent)) continue;
        for (const other of this.#children.get(parent) ?? []) {
          if (!items.includes(other) && !isOptional(other)) this.#set(other, statusOf(other));
        }
        this.#set(parent, "pending");
      }
      for (const item of targets) this.#set(item, status);
    }
    for (const [parent, children] of this.#children) {
      if (this.#lags(parent)) this.#set(parent, "done");
      else if (touched.has(parent) && isUndecided(parent)) {
        this.#set(parent, children.some(({ status }) => status === "in_progress") ? "in_progress" : "pending");
      }
    }
  }

  reset(): void {
    for (const entry of [...this.items, ...this.#children.keys()]) this.#set(entry, "pending", { exactly: true });
  }

  #targetsOf(items: Item[], outcome: StatusUpdate): Item[] {
    const status = this.shown(outcome.status);
    const now = statusOfAll(items);
    if (status === this.shown(now) && isClosed(status) === isClosed(now)) return [];
    // A format with no word for `skipped` keeps an item that is struck out as it is.
    if (outcome.status === now) return [];
    if (isLanded(status)) {
      const covered = items.filter(
        (item) => isLanded(item.status) || !outcome.items || outcome.items.includes(item.id),
      );
      const wanted = covered.filter((item) => item.status !== "skipped");
      return wanted.length > 0 ? wanted : covered;
    }
    if (items.every((item) => isOptional(item) && !item.requested && !isClosed(item.status))) return [];
    const open = items.filter((item) => !isClosed(item.status));
    return open.length > 0 ? open : items;
  }

  /** Its children are finished, and it is not ticked. */
  #lags(parent: Entry): boolean {
    if (!isUndecided(parent)) return false;
    const children = this.#children.get(parent) ?? [];
    const required = children.filter((item) => !isOptional(item));
    const counted = required.length > 0 ? required : children;
    return counted.every(({ status }) => isClosed(status)) && counted.some(({ status }) => isLanded(status));
  }

  #set(entry: Entry, status: Status, { exactly = false } = {}): void {
    // A format with no word for `skipped` has it from words that whilly leaves alone.
    const stays = entry.staysClosed || (entry.status === "skipped" && this.shown("skipped") !== "skipped");
    if (stays && !isClosed(this.shown(status))) return;
    if (!this.#asRead.has(entry)) this.#asRead.set(entry, entry.status);
    if (exactly || isClosed(entry.status) || this.shown(entry.status) !== this.shown(status))
      entry.status = this.shown(status);
  }
}
