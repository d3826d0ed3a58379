import { pushTo } from "../../core/lists.ts";
import { isLanded, type Status } from "../../core/task.ts";
import { listed, oneLine, shorten } from "../../core/text.ts";
import type { Entry, Mark, NewTask } from "../../ports/format.ts";
import { placeIn } from "../../system/json.ts";
import { takeBraces } from "./braces.ts";
import type { Box, Markdown, Section } from "./markdown.ts";
import { roleOf } from "./roles.ts";
import { statusInTitle } from "./written-status.ts";

// What the Markdown formats share: a box as an entry.

const MAX_CONTEXT_CHARS = 4000;
/** A heading or a line without its emphasis. */
export const unadorned = (text: string): string =>
  oneLine(shorten(text, 2000).replace(/\*\*|~~|^\\?\*\s|\s\\?\*$/g, ""));

/** `text` is the box's own, without the id and tags that the format has taken off it. */
export function entryOf(
  document: Markdown,
  box: Box,
  text: string,
  signs: Partial<Record<Status, string>> = {},
): Entry {
  const place = () => placeIn(document.text, box.offset, document.file);
  const whole = [[text, ...box.wrapped].join(" "), box.details.join("\n")].join("\n");
  const { text: rest, said } = takeBraces(whole, place);
  const [head = "", ...details] = rest.split("\n");
  return {
    id: "",
    title: shorten(unadorned(head) || unadorned(box.text), 200),
    description: [head.trim(), details.join("\n").replace(/^\n+|\n+$/g, "")].filter(Boolean).join("\n\n"),
    offset: box.offset,
    status: statusOfBox(document, box, text),
    optional: box.starred,
    mark: boxMark(box, signs),
    ...said,
  };
}

export const boxMark =
  ({ signOffset: start, sign }: Box, signs: Partial<Record<Status, string>> = {}): Mark =>
  (status) => [{ start, end: start + sign.length, text: signs[status] ?? (isLanded(status) ? "x" : " ") }];

/** `text` is the box's own, without any id. */
export function statusOfBox(document: Markdown, box: Box, text = box.text): Status {
  const sign = box.sign.trim();
  if (sign !== "" && !/^[-~/>]$/.test(sign)) return "done";
  // "~~Use polling~~ Use a socket" is a change of mind, and still to do.
  const isStruck = sign ? /^\W{0,2}~~.*~~/.test(text) : /^\W{0,2}~~.*~~\W{0,2}(?:\s*(?:$|[(（→–—-]))/.test(text);
  const remark = statusInTitle({ text, offset: 0 }, (status) => status === "skipped");
  // In "Fix the test (skipped)", the word is about the test.
  const isDropped =
    remark?.hasWord && (sign !== "" || !/^(?:skip|obsolete|superseded|rejected|abandoned)/.test(remark.text));
  if (isStruck || isDropped || roleOf(document, box) === "dropped") return "skipped";
  return sign ? (document.signs.get(sign) ?? "in_progress") : "pending";
}

/** Gives each entry the boxes nested under its own that are no entries, as its criteria. Returns the rest of those. */
export function takeCriteria(document: Markdown, entries: Map<Box, Entry>): Box[] {
  const owners = new Map(entries);
  return document.boxes.filter((box) => {
    if (entries.has(box)) return false;
    const owner = box.above && owners.get(box.above);
    if (!owner) return true;
    owners.set(box, owner);
    const written = [[box.text, ...box.wrapped].join(" "), ...box.details].join("\n");
    const { text, said } = takeBraces(written, () => placeIn(document.text, box.offset, document.file));
    owner.criteria ??= [];
    owner.criteria.push(text);
    if (said.checks) owner.checks = [...(owner.checks ?? []), ...said.checks];
    return false;
  });
}

/** Outermost first, without the top of the file. */
export const headingsOf = (section: Section): Section[] =>
  section.above ? [...headingsOf(section.above), section] : [];

const contexts = new WeakMap<Section, string>();

/** A section's headings, with the prose of those below the document's title. */
export function contextOf(section: Section): string {
  const known = contexts.get(section);
  if (known !== undefined) return known;
  const parts = headingsOf(section).map(({ level, title, prose }) =>
    [`Under the heading: ${title}`, ...(level > 1 ? prose.slice(0, 200) : [])].join("\n"),
  );
  const context = parts.map((part) => shorten(part, MAX_CONTEXT_CHARS / parts.length)).join("\n\n");
  contexts.set(section, context);
  return context;
}

const groups = new WeakMap<Section, Entry>();

/** A section as the group of the items in it. `Phase 3` is `phase-3`; any other is named from its title. */
export function groupOf(section: Section): Entry {
  const known = groups.get(section);
  if (known) return known;
  const title = unadorned(section.title);
  const id = PHASE.exec(title)?.slice(1).join("-").toLowerCase() ?? "";
  const own = { id, title, description: title, offset: section.offset, status: "pending" as const, mark: null };
  const group = Object.assign(own, { context: contextOf(section) });
  groups.set(section, group);
  return group;
}

const PHASE = /^[^\p{L}\p{N}]*(phase|stage|milestone|sprint)\s*(\d+(?:\.\d+)*[a-z]?\b|[A-Z]\b)/iu;

export const phaseOf = (section: Section): Section | undefined =>
  headingsOf(section).findLast(({ title }) => PHASE.test(title));

/** Something that a person should know of a line. */
export interface BoxRemark {
  offset: number;
  remark: string;
}

export const remarksOn = (places: { offset: number }[], remark: string): BoxRemark[] =>
  places.map(({ offset }) => ({ offset, remark }));

export const remarksOnStrays = (strays: Box[]): BoxRemark[] =>
  remarksOn(strays, "A box with no number, apart from the numbered ones, is no task");

/** Each remark once, with its lines. Those on the boxes that no format reads come first. */
export function doubtsOn({ text, passedOver }: Markdown, more: BoxRemark[]): string[] {
  const offsets = new Map<string, number[]>();
  for (const { offset, remark } of [
    ...passedOver.map(({ offset, why }) => ({ offset, remark: `A box ${why} is no task` })),
    ...more,
  ])
    pushTo(offsets, remark, offset);
  return [...offsets].map(([remark, places]) => {
    const lines = places.map((offset, index) => (index < 3 ? (placeIn(text, offset, "").split(":")[1] ?? "") : ""));
    return `${remark}: line${places.length > 1 ? "s" : ""} ${listed(lines, 3)}.`;
  });
}

export const lineEndOf = (text: string): string => /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";

/** The text with a new box after this one and all that is nested in it. */
export function withBoxAfter({ text }: Markdown, box: Box, label: string, task: NewTask): string {
  const lineEnd = lineEndOf(text);
  const [title, ...details] = task.text.split(/\r\n|\r|\n/).filter((line) => line.trim() !== "");
  const lead = box.lead.replace(/\d+/, (number) => String(Number(number) + 1));
  const margin = lead.replace(/\S/g, " ").padEnd(2);
  const after = task.after.length > 0 ? ` {after=${task.after.join(",")}}` : "";
  const body = details.length > 0 ? ["", ...details.map((line) => margin + line)] : [];
  return [text.slice(0, box.end), `${lead}[ ] ${label}${title}${after}`, ...body].join(lineEnd) + text.slice(box.end);
}

/** Most of the outermost boxes match, or the first two do. */
export function isNumbered({ boxes }: Markdown, pattern: RegExp): boolean {
  const matches = boxes.filter(({ above }) => !above).map(({ text }) => pattern.test(text));
  return matches.filter(Boolean).length * 2 > matches.length || Boolean(matches[0] && matches[1]);
}

/** The numbered boxes, and the outermost ones that someone has put in a list of those with no number. */
export function numberedBoxes({ boxes }: Markdown, pattern: RegExp): Box[] {
  const lists = new Set(boxes.flatMap(({ text, list }) => (pattern.test(text) ? list : [])));
  return boxes.filter(({ text, above, list }) => pattern.test(text) || (!above && lists.has(list)));
}
