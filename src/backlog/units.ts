import { assertDefined } from "../core/errors.ts";
import { graphFault, rings } from "../core/graph.ts";
import { pushTo } from "../core/lists.ts";
import type { Unit } from "../core/task.ts";
import { listed } from "../core/text.ts";
import type { Entry, Item } from "../ports/format.ts";
import { requireFewLinks } from "./limits.ts";
import { isOptional } from "./marks.ts";
import type { ItemOrder, Judge } from "./order.ts";
import { joinsOf } from "./red-green.ts";

/** One of the unit's pieces of work: a group, or an item. */
interface Piece {
  id: string;
  /** The group, or the item itself. */
  head: Entry;
  items: Item[];
  after: Piece[];
}

/** What runs as one task. It is one piece, unless several cannot land apart. */
export interface Bundle {
  /** The piece that it is named after. */
  lead: Piece;
  pieces: Piece[];
  items: Item[];
  after: Bundle[];
}

interface Units {
  bundles: Bundle[];
  red: Set<Item>;
  notes: string[];
}

export function unitsOf(items: Item[], order: ItemOrder, unit: Unit, judge: Judge): Units {
  const pieceOf = unit === "group" ? groupPieces(items) : new Map(items.map((item) => [item, alone(item)]));
  const pieces = [...new Set(pieceOf.values())];
  link(pieces, pieceOf, order, judge.file);
  // Groups may wait for each other in a ring although their items do not.
  const waitsOf = (item: Item) => (unit === "group" ? order.declared.get(item) : pieceOf.get(item)?.after) ?? [];
  const declares = items.some((item) => order.declared.get(item)?.length);
  const fault =
    declares && graphFault(items.map((item) => ({ id: item.id, dependencies: waitsOf(item).map(({ id }) => id) })));
  if (fault) judge.refuse(items[fault.index], fault.text);

  const joins = joinsOf(
    // An issue stays a task of its own, whatever its text says.
    items.filter((item) => !item.untrusted && (!isOptional(item) || item.requested)),
    order.declared,
  );
  const red = new Set(joins.flatMap((join) => join.red));
  const sets = joins.map((join) => [...join.red, ...join.green].flatMap((item) => pieceOf.get(item) ?? []));
  let bundles = bundle(pieces, sets, red);
  const circular = joins.length > 0 || unit === "group" ? rings(bundles, ({ after }) => after) : [];
  if (circular.length > 0)
    bundles = bundle(pieces, [...sets, ...circular.map((ring) => ring.map(({ lead }) => lead))], red);
  return { bundles, red, notes: bundles.filter((each) => each.pieces.length > 1).map((each) => whyJoined(each, red)) };
}

const alone = (item: Item): Piece => ({ id: item.id, head: item, items: [item], after: [] });

/**
 * A group is one piece, until an item names another agent. Its optional items are never part of it, so that asking
 * for them later does not change what has landed.
 */
function groupPieces(items: Item[]): Map<Item, Piece> {
  const wanted = new Set(items.flatMap((item) => (isOptional(item) ? [] : (item.parents[0] ?? []))));
  const latest = new Map<Entry, Piece>();
  const pieceOf = new Map<Item, Piece>();
  for (const item of items) {
    const [group] = item.parents;
    if (!group || (isOptional(item) && wanted.has(group))) {
      if (!group || item.requested) pieceOf.set(item, alone(item));
      continue;
    }
    let piece = latest.get(group);
    const last = piece?.items.at(-1);
    if (!piece || (last?.agent ?? null) !== (item.agent ?? null) || (last?.model ?? null) !== (item.model ?? null)) {
      piece = { id: piece ? `${group.id}-from-${item.id}` : group.id, head: group, items: [], after: [] };
      latest.set(group, piece);
    }
    piece.items.push(item);
    pieceOf.set(item, piece);
  }
  return pieceOf;
}

function link(pieces: Piece[], pieceOf: Map<Item, Piece>, { declared, implied }: ItemOrder, file: string): void {
  let links = 0;
  for (const piece of pieces) {
    const lists = new Set(piece.items.flatMap((item) => [implied.get(item) ?? [], declared.get(item) ?? []]));
    const after = new Set([...lists].flatMap((list) => list.flatMap((item) => pieceOf.get(item) ?? [])));
    // An item that waits for itself is a cycle to report. A group that does is only in order.
    if (piece.head !== piece.items[0]) after.delete(piece);
    piece.after = [...after];
    links += after.size;
    requireFewLinks(links, file);
  }
}

/** Makes one bundle of each set of pieces, and of sets that overlap. */
function bundle(pieces: Piece[], sets: Piece[][], red: Set<Item>): Bundle[] {
  const mates = new Map<Piece, Piece[]>();
  const tie = (a: Piece, b: Piece) => pushTo(mates, a, b);
  for (const [first, ...others] of sets) {
    for (const other of others) {
      tie(assertDefined(first), other);
      tie(other, assertDefined(first));
    }
  }
  const together = new Map(
    rings([...mates.keys()], (piece) => mates.get(piece) ?? []).flatMap((set) =>
      set.map((piece) => [piece, set] as const),
    ),
  );
  const bundleOf = new Map<Piece, Bundle>();
  const inFileOrder = (a: Piece, b: Piece) => assertDefined(a.items[0]).offset - assertDefined(b.items[0]).offset;
  for (const piece of pieces) {
    if (bundleOf.has(piece)) continue;
    const members = together.get(piece)?.sort(inFileOrder) ?? [piece];
    const lead = members.find(({ items }) => items.some((item) => !red.has(item))) ?? piece;
    const made = { lead, pieces: members, items: members.flatMap(({ items }) => items), after: [] };
    for (const member of members) bundleOf.set(member, made);
  }
  const bundles = [...new Set(bundleOf.values())];
  for (const each of bundles) {
    const after = new Set(each.pieces.flatMap((piece) => piece.after.flatMap((other) => bundleOf.get(other) ?? [])));
    each.after = [...after].filter((other) => other !== each);
  }
  return bundles;
}

function whyJoined({ lead, pieces, items }: Bundle, red: Set<Item>): string {
  const others = listed(
    pieces.flatMap((piece) => (piece === lead ? [] : piece.id)),
    12,
  );
  const tests = items.flatMap((item) => (red.has(item) ? item.id : []));
  const why =
    tests.length > 0 ? `the tests of ${listed(tests, 4)} fail until that work is done` : "they wait for each other";
  return `${lead.id} runs as one task with ${others}, since ${why}.`;
}
