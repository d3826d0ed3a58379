import type { ListedTask, SeenStatus } from "../core/backlog-edits.ts";
import { UserError } from "../core/errors.ts";
import { isClosed, isLanded, type LeftOut } from "../core/task.ts";
import { count, listed, shorten } from "../core/text.ts";
import type { Entry, Item, NewTask, Outline } from "../ports/format.ts";
import type { Backlog, StatusUpdate } from "../ports/source.ts";
import { placeIn } from "../system/json.ts";
import { whilly } from "./formats/whilly.ts";
import { nameEntries } from "./ids.ts";
import { isOptional, Marks, statusOf, statusOfAll } from "./marks.ts";
import { itemsById, orderOf } from "./order.ts";
import { landedAmong, reopenedAmong } from "./recall.ts";
import { type Recognised, type RecogniseOptions, recognise } from "./recognise.ts";
import { specOf } from "./specs.ts";
import { type Bundle, unitsOf } from "./units.ts";

export interface TextOptions extends RecogniseOptions {
  /** What has landed stays so, whatever the text says. That always holds for an item with no place for a status. */
  trustsJournal?: boolean;
  /** For a text that is not one file's. */
  recognised?: Recognised;
}

/** One version of a backlog's text, in any format: the tasks that it gives, and the text with other statuses. */
export class BacklogText {
  readonly backlog: Backlog;
  readonly #outline: Outline;
  readonly #marks: Marks;
  readonly #bundles: Map<string, Bundle>;

  /** Throws a `UserError` that names `file`, the line and the fix. */
  constructor(
    source: string,
    private readonly file: string,
    private readonly options: TextOptions = {},
  ) {
    const { only = [], known = [] } = options;
    const { format, outline } = options.recognised ?? recognise(source, file, options);
    const { items, shown = format.shown } = outline;
    const refuse = (entry: Entry | undefined, text: string): never => {
      throw new UserError(`${placeIn(source, entry?.offset ?? 0, file)}: ${text}`);
    };
    const repeats = nameEntries(items, known);
    const twin = repeats.find(({ entry }) => !format.foreign && items.includes(entry as Item));
    if (twin) refuse(twin.entry, `the id "${twin.given}" is used twice. Give each task an id of its own.`);
    const byId = itemsById(items);
    const named = only.flatMap((id) => wantedOf(byId.get(id) ?? []));
    for (const item of options.optional ? items : named) item.requested = isOptional(item);

    this.#marks = new Marks(source, items, shown);
    const kept = items.filter(({ mark }) => !mark || options.trustsJournal);
    this.#marks.recall(landedAmong(kept, known), reopenedAmong(items, known));

    // In whilly's own plan, nothing is set aside but by the status that says so.
    const setAside = format === whilly ? [] : whySetAside(items);
    const judge = { file, lenient: format.foreign, refuse };
    const order = orderOf(items, judge);
    const unit = options.unit ?? format.unit;
    const { bundles, red, notes } = unitsOf(items, order, unit, judge);
    this.#outline = outline;
    this.#bundles = new Map(bundles.map((each) => [each.lead.id, each]));

    const leftOut = leftOutBy(bundles, only, new Set(named));
    const snapshotOfPull = this.#marks.seenStatuses();
    const tasks = bundles.map(
      (each): ListedTask => ({
        spec: specOf(each, red, file),
        ...snapshotOfPull(each.items),
        ...leftOut(each),
        ...(each.pieces.length > 1 && {
          pieces: each.pieces.map(({ id, head, items: own, after }) => ({
            id,
            title: head.title,
            status: statusOfAll(own),
            dependencies: after.map((other) => other.id),
          })),
        }),
      }),
    );
    const unasked = items.filter((item) => isOptional(item) && !item.requested && statusOf(item) === "pending");
    this.backlog = {
      format: format.name,
      unit,
      ownUnit: format.unit,
      tasks,
      specFiles: outline.specFiles ?? [],
      notes: [...(outline.order ? [outline.order] : []), ...notes],
      doubts: [
        ...(outline.doubts ?? []),
        ...order.doubts,
        ...setAside,
        ...(repeats.length > 0
          ? [
              `Repeated ids are told apart as ${listed(
                repeats.map(({ entry }) => entry.id),
                5,
              )}.`,
            ]
          : []),
        ...(unasked.length > 0
          ? [
              `Left out unless --optional is given: ${count(unasked.length, "step")}, ${listed(
                unasked.map(({ id }) => id),
                5,
              )}.`,
            ]
          : []),
      ],
      isRewritable: outline.rewriter !== undefined,
      has: (id) => byId.has(id) || this.#bundles.has(id),
      shown,
    };
  }

  /** The text as it now stands. Only statuses differ from the one that was read. */
  get text(): string {
    return this.#marks.text;
  }

  /** The entries that now have another status than the text that was read. */
  get changed(): Entry[] {
    return this.#marks.changed;
  }

  /** Returns how every task then reads. */
  apply(outcomes: Map<string, StatusUpdate>): Map<string, SeenStatus> {
    this.#marks.apply(
      [...outcomes].flatMap(([id, outcome]) =>
        [this.#bundles.get(id) ?? []].flat().map(({ items }) => ({ items, outcome })),
      ),
    );
    const snapshotOfPull = this.#marks.seenStatuses();
    return new Map([...this.#bundles].map(([id, { items }]) => [id, snapshotOfPull(items)]));
  }

  reset(): void {
    this.#marks.reset();
  }

  /** The text as it was read, with one more item, and the id of the task that holds it. */
  withTask(task: NewTask, taken: string[]): { text: string; id: string } {
    const ids = new Set(itemsById(this.#outline.items).keys());
    const text = this.#outline.withTask?.(task, [...taken, ...ids]);
    if (text === undefined)
      throw new UserError(
        `${this.file}: whilly adds no task to the format ${this.backlog.format}. Add it there yourself, and a run takes it up.`,
      );
    const next = new BacklogText(text, this.file, this.options);
    const holder = [...next.#bundles].find(([, { items }]) => items.some(({ id }) => !ids.has(id)));
    const runs = next.backlog.tasks.some(
      ({ spec, status, leftOut }) => spec.id === holder?.[0] && !isClosed(status) && leftOut !== "optional",
    );
    if (holder && runs && next.#outline.items.length === this.#outline.items.length + 1) return { text, id: holder[0] };
    throw new UserError(`${this.file}: that text would not read as one new task there. Reword it, or add it by hand.`);
  }
}

/** The items that a run passes over, though nothing of their own says that they are done. */
function whySetAside(items: Item[]): string[] {
  const say = (why: string, found: Item[]) =>
    found.length > 0
      ? [
          `${why}: ${listed(
            found.map(({ title }) => `"${shorten(title, 40)}"`),
            3,
          )}.`,
        ]
      : [];
  return [
    ...say(
      "Left out, as not to be done",
      items.filter((item) => statusOf(item) === "skipped" && !item.parents[0]?.optional),
    ),
    ...say(
      "Left out, as part of what is marked done",
      items.filter((item) => !isClosed(item.status) && isLanded(statusOf(item)) && !isOptional(item)),
    ),
  ];
}

/** To name a parent is not to ask for its optional items, unless it has no others. */
const wantedOf = (items: Item[]): Item[] =>
  items.every(isOptional) ? items : items.filter((item) => !isOptional(item));

function leftOutBy(bundles: Bundle[], only: string[], named: Set<Item>): (bundle: Bundle) => { leftOut?: LeftOut } {
  const chosen = new Set(
    bundles.filter(({ lead, items }) => only.includes(lead.id) || items.some((item) => named.has(item))),
  );
  // A Set's iterator also visits what is added meanwhile.
  for (const { after } of chosen) for (const other of after) chosen.add(other);
  return (each) => {
    if (only.length > 0) return chosen.has(each) ? {} : { leftOut: "only" };
    return each.items.every((item) => isOptional(item) && !item.requested) ? { leftOut: "optional" } : {};
  };
}
