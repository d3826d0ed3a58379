import type { KnownTask } from "../core/backlog-edits.ts";
import { isClosed, isLanded, type Status } from "../core/task.ts";
import type { Entry, Item } from "../ports/format.ts";
import { likeness } from "./likeness.ts";

// What the journal knows of a backlog's statuses that its text cannot say.

/** The same after it has been renumbered. */
const wordingOf = (text: string): string => text.replace(/^.*/, (title) => title.replace(/^[^\d:]{0,20}[\d.]+/, ""));

/**
 * The items that have landed, and the status of each. Another plan in the same file has its own `Task 1`, so one with
 * no place for a status goes by its words more than by its id.
 */
export function landedAmong(items: Item[], known: KnownTask[]): [Item, Status][] {
  const byId = new Map<string, { text: string; status: Status }>();
  for (const { id, spec, status = "pending", given } of items.length > 0 ? known : []) {
    if (!spec || !isLanded(status)) continue;
    const covered = spec.items?.filter((part) => part.closed || !given || given.includes(part.id));
    for (const part of covered ?? [{ id, text: spec.description }]) byId.set(part.id, { text: part.text, status });
  }
  const texts = new Map(items.map(({ id, description }) => [id, wordingOf(description)]));
  const moved = new Map(
    [...byId].flatMap(([id, it]) => (texts.get(id) === wordingOf(it.text) ? [] : [[wordingOf(it.text), it]])),
  );
  const present = new Set(texts.values());
  return items.flatMap((item): [Item, Status][] => {
    const own = byId.get(item.id);
    const wording = wordingOf(item.description);
    const isEdited = own && !present.has(wordingOf(own.text)) && likeness(own.text, item.description) >= 0.6;
    const found = item.mark || isEdited || (own && wordingOf(own.text) === wording) ? own : moved.get(wording);
    return found && !isClosed(item.status) ? [[item, found.status]] : [];
  });
}

/** The entries that read as done when whilly last looked, and that a person has since opened in one of their places. */
export function reopenedAmong(items: Item[], known: KnownTask[]): Entry[] {
  const wereDone = new Set(known.flatMap(({ id, seen, started }) => (started && seen && isLanded(seen) ? id : [])));
  return items.filter(({ id, isDisputed }) => isDisputed && wereDone.has(id));
}
