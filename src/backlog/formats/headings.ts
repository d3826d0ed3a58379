import { assertDefined } from "../../core/errors.ts";
import { isClosed, isLanded } from "../../core/task.ts";
import { count, oneLine, shorten } from "../../core/text.ts";
import type { BacklogFormat, Entry, Item, NewTask, Outline } from "../../ports/format.ts";
import { placeIn } from "../../system/json.ts";
import { doneOrPending } from "../marks.ts";
import { asksForRed } from "../red-green.ts";
import {
  boxMark,
  contextOf,
  doubtsOn,
  entryOf,
  headingsOf,
  lineEndOf,
  remarksOn,
  statusOfBox,
  takeCriteria,
} from "../syntax/boxes.ts";
import { takeBraces } from "../syntax/braces.ts";
import { applied } from "../syntax/edits.ts";
import { idOf } from "../syntax/labels.ts";
import { remarksOnNoWork } from "../syntax/left-out.ts";
import { BOLD_LEVEL, type Box, type Markdown, type Section } from "../syntax/markdown.ts";
import { followReferences } from "../syntax/references.ts";
import { CLOSING, type SectionEntry, Structure } from "../syntax/sections.ts";
import { boxlessPhases, phaseSections, sectionsUnder, taskSections } from "../syntax/task-sections.ts";
import { markOfAll } from "../syntax/written-status.ts";

const MAX_INTRO_CHARS = 4000;
/** Headings whose boxes describe a plan, or what it starts from. */
const FRAMING =
  /overview|context|goal|scope|summary|prerequisite|precondition|requirement|assumption|question|review|post-completion|note/i;

/** `### Task 2: Title`, as superpowers and many people write plans. The section is one task, and its boxes are steps. */
export const headings: BacklogFormat<Markdown> = {
  name: "headings",
  unit: "group",
  foreign: true,
  shown: doneOrPending,

  recognises(document) {
    const { tasks, outside } = tally(document);
    return tasks > 1 || (tasks === 1 && outside === 0);
  },

  unclear(document) {
    const { tasks, inside, outside } = tally(document);
    return outside > 0 && 2 * outside >= inside
      ? `It has ${count(tasks, "task heading")}, and open boxes outside those`
      : null;
  },

  outline(document) {
    const structure = Structure.of(document);
    const tasks = taskSections(structure);
    return outlineOf(structure, tasks.length > 0 ? tasks : phaseSections(structure, { any: true }));
  },
};

/** Phases that say in prose or in plain lists what is to be done. Each is one task. */
export const phases: BacklogFormat<Markdown> = {
  ...headings,
  name: "phases",
  recognises: (document) => phaseSections(Structure.of(document), { any: false }).length > 0,
  unclear: () => null,
  outline: (document) => outlineOf(Structure.of(document), phaseSections(Structure.of(document), { any: true })),
};

function tally(document: Markdown) {
  const structure = Structure.of(document);
  const tasks = taskSections(structure);
  const inside = tasks.reduce((sum, section) => sum + stepsOf(structure, section).length, 0);
  const held = new Set(tasks.flatMap((section) => structure.workIn(section)));
  const couldBeTask = (box: Box) =>
    !held.has(box) &&
    !box.lead.includes("#") &&
    !isClosed(statusOfBox(document, box)) &&
    ![box.caption?.text ?? "", box.section.title].some((title) => CLOSING.test(title) || FRAMING.test(title));
  return { tasks: tasks.length, inside, outside: structure.work.filter(couldBeTask).length };
}

/** A heading that is a box itself holds its status there. */
const stepsOf = (structure: Structure, section: Section): Box[] =>
  structure.workIn(section).filter(({ lead }) => !lead.includes("#"));

function outlineOf(structure: Structure, sections: Section[]): Outline {
  const { document } = structure;
  const boxesIn = new Map(sections.map((section): [Section, Box[]] => [section, []]));
  const holderOf = (box: Box) => headingsOf(box.section).find((section) => boxesIn.has(section));
  for (const box of document.boxes) if (!box.lead.includes("#")) boxesIn.get(holderOf(box) ?? box.section)?.push(box);
  const intro = introOf(document, sections[0]);
  const above = new Map<Section, Entry>();
  const steps = new Map<Box, Item>();
  const tasks = sections.map((section): { section: Section; entry: SectionEntry; items: Item[] } => {
    const entry = taskOf(structure, section, assertDefined(boxesIn.get(section)));
    const outer = headingsOf(section).filter((it) => it !== section && structure.labelOf(it)?.kind);
    for (const it of outer) if (!above.has(it)) above.set(it, structure.entryOf(it));
    const phases = outer.map((it) => assertDefined(above.get(it)));
    const phase = outer.at(-1);
    entry.context = [intro, phase && contextOf(phase)].filter(Boolean).join("\n\n");
    const stage = structure.stages.get(section);
    const own = stepsOf(structure, section);
    // Its phase is no group here, so all that it passes on is that it is over.
    const ended = phases.map(({ status }) => status).find(isClosed);
    if (ended) Object.assign(entry, { status: isClosed(entry.status) ? entry.status : ended, staysClosed: true });
    const items = own.map((box, index): Item => {
      const step = Object.assign(entryOf(document, box, box.text), { parents: [entry] });
      steps.set(box, step);
      return stage === undefined ? step : Object.assign(step, { stage: stage + index / own.length });
    });
    return {
      section,
      entry,
      items: items.length > 0 ? items : [Object.assign(entry, { parents: [] }, stage !== undefined && { stage })],
    };
  });
  for (const { section, entry, items } of tasks)
    if (asksForRed(structure.labelOf(section)?.rest ?? entry.title)) for (const item of items) item.red = true;
  takeCriteria(document, steps);
  followReferences(
    tasks.map(({ section, entry }) => ({
      entry,
      label: structure.labelOf(section),
      text: proseOf(section).join("\n"),
    })),
  );
  const unnumbered = sections.flatMap((section, index) => {
    const siblings = section.above?.below ?? [];
    const next = sections[index + 1];
    const following = structure.labelOf(section) && siblings[siblings.indexOf(section) + 1];
    return following && next && following.offset < next.offset && following.level >= next.level ? following : [];
  });
  const bare = boxlessPhases(structure).filter(
    (phase) => !sectionsUnder(phase).some((it) => boxesIn.has(it)) && !headingsOf(phase).some((it) => boxesIn.has(it)),
  );
  const unknown = tasks.flatMap(({ entry, items }) =>
    entry.unknownStatus && items[0] === entry ? entry.unknownStatus : [],
  );
  return {
    items: tasks.flatMap(({ items }) => items),
    order:
      tasks.length > 1 && sections.some((it) => structure.stages.has(it))
        ? "Each heading is one task, and they go one at a time, by their numbers."
        : undefined,
    doubts: doubtsOn(document, [
      ...remarksOnNoWork(
        structure,
        (box) => box.lead.includes("#") || holderOf(box) !== undefined,
        "A box outside the task headings is no task, unless with --read-as checklist",
      ),
      ...remarksOn(bare, "A phase with no task headings has no tasks"),
      ...remarksOn(unnumbered, "A heading with no number, between the numbered ones, is no task"),
      ...remarksOn(unknown, "A task whose status whilly does not know is held as blocked"),
    ]),
    withTask: (task) => withHeading(structure, sections, task),
  };
}

function taskOf(structure: Structure, section: Section, boxes: Box[]): SectionEntry {
  const { document } = structure;
  const entry = structure.entryOf(section);
  const label = structure.labelOf(section);
  const place = () => placeIn(document.text, section.offset, document.file);
  const title = takeBraces(entry.title, place).text;
  Object.assign(entry, { id: label ? idOf(label) : "", title }, takeBraces(proseOf(section).join("\n"), place).said);

  // Its text must stay the same as statuses are written, so it has none.
  const statusLine = structure.statusLineOf(section);
  const cuts = [
    ...boxes.map(({ offset, lead, signOffset, sign }) => ({
      start: offset + lead.trimEnd().length,
      end: signOffset + sign.length + 1,
      text: "",
    })),
    ...(statusLine ? [{ start: statusLine.offset, end: statusLine.offset + statusLine.text.length, text: "" }] : []),
  ].map(({ start, end, text }) => ({ start: start - section.bodyOffset, end: end - section.bodyOffset, text }));
  const body = applied(document.text.slice(section.bodyOffset, section.end), cuts).replace(/\r\n?/g, "\n");
  entry.description = `${title}\n\n${withoutRule(body).replace(/^\s*\n/, "")}`.trim();
  if (stepsOf(structure, section).length > 0) return entry;

  // With no steps, its criteria are the only boxes that can say that it is done.
  const criteria = boxes.filter(
    (box) => structure.roleOf(box) === "criteria" && statusOfBox(document, box) !== "skipped",
  );
  const isMet = criteria.length > 0 && criteria.every((box) => isLanded(statusOfBox(document, box)));
  if (isMet && !isClosed(entry.status)) entry.status = "done";
  const isUnwritten = /^\W*(?:TBD|to be (?:planned|decided|defined))\b/i.test(body);
  if ((entry.unknownStatus || isUnwritten) && entry.status === "pending") entry.status = "blocked";
  return Object.assign(entry, { mark: markOfAll([entry.mark, ...criteria.map((box) => boxMark(box))]) });
}

/** Up to its last words, before any line of dashes that ends it. */
const withoutRule = (text: string): string =>
  text
    .trimEnd()
    .replace(/[\r\n][-*_]{3,}$/, "")
    .trimEnd();

const proseOf = (section: Section): string[] =>
  sectionsUnder(section).flatMap(({ title, lines }) => [title, ...lines.map(({ text }) => text)]);

/** What the plan says before its first task, such as its goal and its architecture. */
function introOf({ sections }: Markdown, first: Section | undefined): string {
  const around = first ? headingsOf(first) : [];
  const before = sections.filter((it) => it.offset < (first?.offset ?? 0) && (it.level < 2 || !around.includes(it)));
  // A quotation there is addressed to another tool, and a table or a list of boxes holds statuses.
  const lines = before.flatMap(({ title, level, prose }) => [
    level > 1 ? title : "",
    ...prose.filter((line) => !/^\s*[>|]/.test(line)),
  ]);
  return shorten(lines.filter(Boolean).join("\n"), MAX_INTRO_CHARS);
}

/** The text with one more heading after the last, numbered after the highest. */
function withHeading(structure: Structure, sections: Section[], { text: written, after }: NewTask): string {
  const { text } = structure.document;
  const last = assertDefined(sections.at(-1));
  const label = structure.labelOf(last);
  const [, stem = "", tail = ""] = /^(.*?)(\d+)\D?$/.exec(label?.number ?? "") ?? [];
  const peers = sections.map((it) => structure.labelOf(it)?.number ?? "").filter((number) => number.startsWith(stem));
  const next =
    Math.max(Number(tail), ...peers.map((number) => Number.parseInt(number.slice(stem.length), 10) || 0)) + 1;
  const lead = label?.written.replace(/(?:\d+[a-z]?|[一二三四五六七八九十]+)(?=\D*$)/, (old) =>
    String(next).padStart(old.startsWith("0") ? old.length : 0, "0"),
  );
  const [title = "", ...details] = written.split(/\r\n|\r|\n/);
  const heading = `${lead ? `${lead}: ` : ""}${oneLine(title)}${after.length > 0 ? ` {after=${after.join(",")}}` : ""}`;
  const lines = [
    last.level === BOLD_LEVEL ? `**${heading}**` : `${"#".repeat(last.level)} ${heading}`,
    ...(details.length > 0 ? ["", ...details] : []),
    ...(stepsOf(structure, last).length > 0 ? ["", `- [ ] ${oneLine(title)}`] : []),
  ];
  const end = withoutRule(text.slice(0, last.end)).length;
  return [text.slice(0, end), "", ...lines].join(lineEndOf(text)) + text.slice(end);
}
