import { assertDefined, UserError } from "../core/errors.ts";
import { pushTo } from "../core/lists.ts";
import { didYouMean } from "../core/nearest.ts";
import { isClosed } from "../core/task.ts";
import { count, listed } from "../core/text.ts";
import type { Edit, Entry, Item, NewItem, Revision } from "../ports/format.ts";
import type { ReadOptions } from "../ports/source.ts";
import { BacklogText } from "./backlog-text.ts";
import { nameEntries } from "./ids.ts";
import { orderOf } from "./order.ts";
import { type RecogniseOptions, recognise } from "./recognise.ts";
import { applied } from "./syntax/edits.ts";

interface Revised {
  text: string;
  /** Of the tasks that have come in. */
  ids: string[];
}

/**
 * A backlog's text with tasks split, merged or removed, and those that waited for them rewired. The new text is read
 * back, and refused unless it says just that. `taken` are ids that have left the file.
 */
export function revised(
  text: string,
  file: string,
  options: RecogniseOptions,
  revision: Revision,
  taken: string[],
): Revised {
  const read = (version: string) => itemsIn(version, file, options);
  const before = read(text);
  const { tasks } = new BacklogText(text, file, options).backlog;
  const old = revision.tasks.map((id) => {
    const steps = tasks.find(({ spec }) => spec.id === id)?.spec.items;
    if (steps)
      throw new UserError(
        `${id} is made of ${count(steps.length, "step")} already. With --unit task, each is a task of its own.`,
      );
    const item = before.items.find((it) => it.id === id);
    if (item) return item;
    const ids = tasks.map(({ spec }) => spec.id);
    throw new UserError(`${file} has no task "${id}".${didYouMean(id, ids)}`);
  });
  const [first, ...others] = [assertDefined(old[0]), ...old.slice(1)];
  if (old.length > 1 && old.some((it) => it.untrusted || termsOf(it) !== termsOf(first)))
    throw new UserError(
      `${listed(revision.tasks)} differ in their agent, checks or issue, so they cannot be one task.`,
    );
  if (old.length - revision.drafts.length >= before.items.length)
    throw new UserError(`${file} would be left with no task.`);

  const rewriterOf = ({ outline, format }: Version) => {
    if (outline.rewriter) return outline.rewriter();
    throw new UserError(`${file}: whilly rewrites no task in the format ${format.name}. Make the change by hand.`);
  };
  const rewriter = rewriterOf(before);
  const entries = [...new Set(before.items.flatMap((item) => [...item.parents, item]))];
  const isOld = (id: string) => revision.tasks.includes(id);
  const inherited = [...new Set(old.flatMap(({ after = [] }) => after))].filter((id) => !isOld(id));
  const ids =
    revision.drafts.length > 1
      ? rewriter.idsFor(first, revision.drafts.length, [...taken, ...entries.map(({ id }) => id)])
      : revision.drafts.map(() => first.id);
  const parts = revision.drafts.map((draft, index): NewItem => {
    // The last part of an issue closes it, and so comes after all the others.
    const closes = Boolean(first.issue ?? first.ticket) && index === ids.length - 1;
    const before = closes ? ids.slice(0, index) : draft.after.map((at) => assertDefined(ids[at]));
    const siblings = rewriter.inOrder ? [] : before;
    return { ...draft, id: assertDefined(ids[index]), after: siblings.length > 0 ? siblings : inherited };
  });
  const ends = ids.filter((id) => !parts.some(({ after }) => after.includes(id)));
  const last = rewriter.inOrder ? ends.slice(-1) : ends;
  const instead = parts.length === 0 ? inherited : last;
  const rewired = entries.flatMap((entry): Edit[] =>
    entry.after?.some(isOld) && !isOld(entry.id)
      ? rewriter.rewire(entry, [...new Set(entry.after.flatMap((id) => (isOld(id) ? instead : id)))])
      : [],
  );

  let next = applied(text, [...rewired, rewriter.replace(first, parts)]);
  for (const { id } of others) {
    const version = read(next);
    const item = version.items.find((it) => it.id === id);
    if (item) next = applied(next, [rewriterOf(version).replace(item, [])]);
  }
  try {
    new BacklogText(next, file, options);
    return { text: next, ids: newIdsIn(read(next), before, old, parts.length, options) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${file} cannot hold that change to ${listed(revision.tasks)}: ${error.message}`);
  }
}

type Version = ReturnType<typeof itemsIn>;

function itemsIn(text: string, file: string, choice: RecogniseOptions) {
  const { outline, format } = recognise(text, file, choice);
  nameEntries(outline.items, choice.known ?? []);
  const refuse = (_: unknown, why: string): never => {
    throw new UserError(why);
  };
  return {
    outline,
    format,
    items: outline.items,
    order: () => orderOf(outline.items, { file, lenient: true, refuse }),
  };
}

/** What no model's text may change. */
const termsOf = ({ agent, model, bestOf = [], checks = [], tags = [], review, untrusted, optional }: Entry): string =>
  JSON.stringify([agent ?? null, model ?? null, bestOf, checks, tags, !review, !untrusted, !optional]);

/** Throws unless the new version differs from the old in nothing but these items, and keeps its order. */
function newIdsIn(
  now: Version,
  was: Version,
  old: Item[],
  parts: number,
  { known: earlierTasks = [] }: ReadOptions,
): string[] {
  const essence = (it: Item) => JSON.stringify([it.id, it.title, it.status, termsOf(it)]);
  const kept = was.items.filter((item) => !old.includes(item));
  const known = new Set(kept.map(essence));
  const fresh = now.items.filter((item) => !known.has(essence(item)));
  if (now.format !== was.format || fresh.length !== parts || now.items.length !== kept.length + parts)
    throw new UserError("it would read as other tasks than were meant. Make the change by hand.");
  if (fresh.some((item) => item.status !== "pending" || termsOf(item) !== termsOf(assertDefined(old[0]))))
    throw new UserError("the new text would set a status, an agent or a check.");

  const waitedFor = waitsIn(was);
  const waitsFor = waitsIn(now);
  const dependents = new Map<Item, Item[]>();
  for (const item of now.items) for (const other of waitsFor(item)) pushTo(dependents, other, item);
  const isOpen = (item: Item) => !isClosed(item.status) && !old.includes(item);
  const earlier = old.flatMap(waitedFor).filter(isOpen);
  const later = kept.filter((item) => isOpen(item) && waitedFor(item).some((other) => old.includes(other)));
  // A task that has started waits for nothing more, so no order holds by way of it.
  const started = new Set(earlierTasks.flatMap(({ id, worked }) => (worked ? id : [])));
  const passes = (item: Item) => fresh.includes(item) || !(isClosed(item.status) || started.has(item.id));
  for (const part of fresh) {
    const above = reach(part, (item) => (passes(item) ? waitsFor(item) : []));
    const below = reach(part, (item) => (passes(item) && dependents.get(item)) || []);
    const lost = [...earlier.filter(({ id }) => !above.has(id)), ...later.filter(({ id }) => !below.has(id))];
    if (lost[0]) throw new UserError(`its order with ${lost[0].id} would be lost. Make the change by hand.`);
  }
  return fresh.map(({ id }) => id);
}

function waitsIn({ order }: Version): (item: Item) => Item[] {
  const { declared, implied } = order();
  return (item) => [...(declared.get(item) ?? []), ...(implied.get(item) ?? [])];
}

function reach(from: Item, next: (item: Item) => Item[]): Set<string> {
  const seen = new Set(next(from));
  // A Set's iterator also visits what is added meanwhile.
  for (const item of seen) for (const other of next(item)) seen.add(other);
  return new Set([...seen].map(({ id }) => id));
}
