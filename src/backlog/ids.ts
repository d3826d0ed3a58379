import type { KnownTask } from "../core/backlog-edits.ts";
import { pushTo } from "../core/lists.ts";
import { shortHash } from "../core/names.ts";
import { isClosed } from "../core/task.ts";
import type { Entry, Item } from "../ports/format.ts";
import { likeness, wordsOf } from "./likeness.ts";

/** Past this many changes in one save, it is a new backlog and not an edit. */
const MAX_REWORDED = 200;
const MADE_ID = /-[0-9a-f]{6}(-\d+)?$/;

/**
 * Gives every entry an id of its own. One that the file gives none is named from its title, so its id survives a move,
 * and keeps the id that the journal knows it by when it is reworded. Returns the entries whose given id was taken.
 */
export function nameEntries(items: Item[], known: KnownTask[]): { entry: Entry; given: string }[] {
  const entries = [...new Set(items.flatMap((item) => [...item.parents, item]))];
  keepMadeIds(entries, known);
  const taken = new Set<string>();
  const repeats = entries.filter(({ id }) => id && taken.size === taken.add(id).size);
  const counts = new Map<string, number>();
  const claim = (entry: Entry, id: string) => {
    for (entry.id = id; taken.has(entry.id); entry.id = `${id}-${counts.get(id)}`)
      counts.set(id, (counts.get(id) ?? 1) + 1);
    taken.add(entry.id);
  };
  const renamed = repeats.map((entry) => ({ entry, given: entry.id }));
  for (const entry of repeats) claim(entry, entry.id);

  const unnamed = () => items.filter(({ id }) => !id);
  const free = () => known.filter(({ id }) => !taken.has(id) && MADE_ID.test(id));
  for (const keyOf of [
    ({ title, context }: Described) => `${title}\n${context ?? ""}`,
    ({ title }: Described) => title,
  ]) {
    const byKey = new Map<string, string[]>();
    for (const task of free().reverse()) pushTo(byKey, keyOf(task), task.id);
    for (const item of byKey.size > 0 ? unnamed() : []) {
      const id = byKey.get(keyOf(item))?.pop();
      if (id) claim(item, id);
    }
  }
  const gone = free().filter(({ worked }) => worked);
  const fresh = unnamed();
  if (gone.length <= MAX_REWORDED && fresh.length <= MAX_REWORDED) {
    for (const task of gone) {
      const item = rewordingOf(task, known[known.indexOf(task) - 1]?.id, items, fresh);
      if (item) claim(item, task.id);
    }
  }
  const leaves = new Set<Entry>(items);
  for (const entry of entries) if (!entry.id) claim(entry, idFrom(entry.title, leaves.has(entry)));
  return renamed;
}

/** A task whose `{#id}` was taken for part of its text, when its plan began, goes on under the id that it was given. */
function keepMadeIds(entries: Entry[], known: KnownTask[]): void {
  const kept = new Map(
    known.flatMap(({ id, spec }) => {
      const written = MADE_ID.test(id) && /\{\s*#([^\s,}]+)/.exec(spec?.description ?? "")?.[1];
      return written ? [[written, id] as const] : [];
    }),
  );
  for (const entry of kept.size > 0 ? entries : []) {
    entry.id = kept.get(entry.id) ?? entry.id;
    if (entry.after) entry.after = entry.after.map((id) => kept.get(id) ?? id);
  }
}

type Described = Pick<Entry, "title" | "context">;

/** The new item with most of the task's words, or else a ticked one that stands exactly where it stood. */
function rewordingOf(task: KnownTask, above: string | undefined, items: Item[], fresh: Item[]): Item | undefined {
  const candidates = fresh
    .filter(({ id }) => !id)
    .map((item) => ({ item, likeness: likeness(item.title, task.title) }));
  const [best] = candidates.sort((a, b) => b.likeness - a.likeness);
  const next = items[above === undefined ? 0 : items.findIndex(({ id }) => id === above) + 1];
  const inPlace = candidates.find(({ item }) => item === next);
  if (inPlace && (inPlace.likeness >= 0.5 || isClosed(inPlace.item.status))) return inPlace.item;
  return best && best.likeness >= (isClosed(best.item.status) ? 0.5 : 0.8) ? best.item : undefined;
}

/** The first words, which a person can type, and a hash of them all. A heading needs no hash. */
function idFrom(title: string, hashed: boolean): string {
  const words = wordsOf(title.normalize("NFKD").replace(/\p{M}/gu, ""));
  const slug = /^.{1,20}(?=-|$)|^.{0,20}/.exec(words.filter((word) => /^[a-z0-9]+$/.test(word)).join("-"))?.[0];
  return slug && !hashed ? slug : `${slug || "task"}-${shortHash(words.join(" "))}`;
}
