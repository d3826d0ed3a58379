import { graphFault, rings } from "../core/graph.ts";
import { pushTo } from "../core/lists.ts";
import { isClosed } from "../core/task.ts";
import { count, listed } from "../core/text.ts";
import type { Item } from "../ports/format.ts";
import { requireFewLinks } from "./limits.ts";
import { isOptional, statusOf } from "./marks.ts";

export interface ItemOrder {
  /** What each item says that it waits for, by itself or through a parent. */
  declared: Map<Item, Item[]>;
  /** What the format's own order adds. The items of one stage share one list. */
  implied: Map<Item, Item[]>;
  doubts: string[];
}

export interface Judge {
  file: string;
  /** What cannot be is dropped with a note. Otherwise it is refused. */
  lenient: boolean;
  refuse(item: Item | undefined, text: string): never;
}

export function orderOf(items: Item[], judge: Judge): ItemOrder {
  const doubts: string[] = [];
  const declared = declaredOrder(items, judge, doubts);
  // What is only read out of prose is no reason to refuse a file.
  const isInferred = items.some((item) =>
    [item, ...item.parents].some((it) => it.follows?.length || it.afterIfThere?.length),
  );
  if (judge.lenient || isInferred) dropRings(items, declared, doubts);
  if (judge.lenient || isInferred) putBehindPrerequisites(declared);
  return { declared, implied: impliedOrder(items), doubts };
}

/** Each id with the items that it stands for. */
export function itemsById(items: Item[]): Map<string, Item[]> {
  const byId = new Map<string, Item[]>();
  for (const item of items) for (const { id } of [...item.parents, item]) pushTo(byId, id, item);
  return byId;
}

function declaredOrder(items: Item[], judge: Judge, doubts: string[]): Map<Item, Item[]> {
  const byId = itemsById(items);
  const unknown = new Set<string>();
  let links = 0;
  const declared = new Map<Item, Item[]>();
  for (const item of items) {
    const waits = [...item.parents, item].flatMap(({ id: own, after = [], afterIfThere = [], follows = [] }) =>
      [
        ...after,
        ...afterIfThere.filter((id) => byId.has(id)),
        ...follows.flatMap((other) => (item.parents.includes(other) || !byId.has(other.id) ? [] : other.id)),
      ].flatMap((id) => {
        const meant = byId.get(id) ?? [];
        if (meant.length === 0) unknown.add(`${own} on ${id}`);
        if (meant.length === 0 && !judge.lenient) {
          const known = [...byId.keys()].map((other) => ({ id: other, dependencies: other === own ? [id] : [] }));
          judge.refuse(item, graphFault(known)?.text ?? "");
        }
        // A parent is done without the children that nobody wants.
        const wanted = meant.filter((other) => !isOptional(other) && statusOf(other) !== "skipped");
        // That a parent waits for its own children goes without saying.
        const isOwn = (other: Item) => judge.lenient && other.parents.some((parent) => parent.id === own);
        return (wanted.length > 0 ? wanted : meant).filter((other) => !isOwn(other));
      }),
    );
    links += waits.length;
    requireFewLinks(links, judge.file);
    declared.set(item, waits);
  }
  if (unknown.size > 0)
    doubts.push(`Dependencies on tasks that are not in the file are ignored: ${listed([...unknown], 5)}.`);
  return declared;
}

/** In a cycle, the dependency that points down the file is the likelier slip. */
function dropRings(items: Item[], declared: Map<Item, Item[]>, doubts: string[]): void {
  const dropped: string[] = [];
  const circular = rings(items, (item) => declared.get(item) ?? []);
  const ringOf = new Map(circular.flatMap((ring) => ring.map((item) => [item, ring] as const)));
  for (const [item, waits] of declared) {
    const isSlip = (other: Item) =>
      other === item || (ringOf.has(item) && ringOf.get(other) === ringOf.get(item) && other.offset > item.offset);
    dropped.push(...waits.filter(isSlip).map((other) => `${item.id} on ${other.id}`));
    declared.set(
      item,
      waits.filter((other) => !isSlip(other)),
    );
  }
  if (dropped.length > 0)
    doubts.push(
      `To break ${count(circular.length || 1, "cycle")}, these dependencies are ignored: ${listed(dropped, 5)}.`,
    );
}

/** An item that depends on one of a later stage moves to that stage. There must be no cycle. */
function putBehindPrerequisites(declared: Map<Item, Item[]>): void {
  const reached = new Map<Item, number>();
  const stageOf = (item: Item) => reached.get(item) ?? item.stage ?? -Infinity;
  const waiting = [...declared].filter(([, waits]) => waits.length > 0);
  for (let hasMoved = true; hasMoved; waiting.reverse()) {
    hasMoved = false;
    for (const [item, waits] of waiting) {
      const latest = waits.reduce((most, other) => Math.max(most, stageOf(other)), -Infinity);
      if (latest <= stageOf(item)) continue;
      reached.set(item, latest);
      hasMoved = true;
    }
  }
  for (const [item, stage] of reached) if (item.stage !== undefined) item.stage = stage;
}

/** Nothing waits for an optional item but the next optional one, and the order holds across finished items. */
function impliedOrder(items: Item[]): Map<Item, Item[]> {
  const stages = new Map<number, Item[]>();
  for (const item of items) if (item.stage !== undefined) pushTo(stages, item.stage, item);
  const implied = new Map<Item, Item[]>();
  const isOpen = (item: Item) => !isClosed(statusOf(item));
  let [before, optionalBefore]: [Item[], Item[]] = [[], []];
  for (const [, stage] of [...stages].sort(([a], [b]) => a - b)) {
    for (const item of stage) implied.set(item, isOptional(item) ? [...before, ...optionalBefore] : before);
    const wanted = stage.filter((item) => statusOf(item) !== "skipped");
    const required = wanted.filter((item) => !isOptional(item));
    optionalBefore = wanted.filter(isOptional);
    if (required.length > 0) before = required.some(isOpen) ? required : [...required, ...before.filter(isOpen)];
  }
  return implied;
}
