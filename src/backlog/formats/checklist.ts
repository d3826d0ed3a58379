import { assertDefined } from "../../core/errors.ts";
import { pushTo } from "../../core/lists.ts";
import { isClosed, isLanded } from "../../core/task.ts";
import type { BacklogFormat, Entry, Item, Outline } from "../../ports/format.ts";
import { doneOrPending } from "../marks.ts";
import { priorityIn, rankOf } from "../priority.ts";
import {
  type BoxRemark,
  boxMark,
  contextOf,
  doubtsOn,
  entryOf,
  groupOf,
  headingsOf,
  phaseOf,
  remarksOn,
  statusOfBox,
  takeCriteria,
  withBoxAfter,
} from "../syntax/boxes.ts";
import { isStepWord, isTaskWord, labelOf } from "../syntax/labels.ts";
import { remarksOnNoWork } from "../syntax/left-out.ts";
import type { Box, Markdown, Section } from "../syntax/markdown.ts";
import { followReferences } from "../syntax/references.ts";
import { boxRewriter } from "../syntax/rewrite-boxes.ts";
import { roleOf } from "../syntax/roles.ts";
import { Structure } from "../syntax/sections.ts";
import { boxlessPhases, phaseSections } from "../syntax/task-sections.ts";
import { markOfAll } from "../syntax/written-status.ts";

const IS_BLOCKED = /(?:^|[(;[—–]|\s-)[\s*_]*(?:blocked (?:on|by)\b|blocked\W*(?:$|[:)\]])|bloquead[oa]s? por)/i;

/** Any Markdown with boxes. Each outermost box that is work is an item, and those nested in it are its criteria. */
export const checklist: BacklogFormat<Markdown> = {
  name: "checklist",
  unit: "task",
  foreign: false,
  recognises: (document) =>
    [...Structure.of(document).work, ...standIns(document)].some((box) => roleOf(document, box) !== "dropped"),
  shown: doneOrPending,

  unclear(document) {
    const structure = Structure.of(document);
    const boxless = boxlessPhases(structure).length;
    const all = phaseSections(structure, { any: false }).length;
    const isMixed =
      boxless > 1 && 2 * boxless > all && structure.work.some(({ section }) => structure.stages.has(section));
    return isMixed ? `It has boxes, and yet ${boxless} of its ${all} numbered parts have work and no box` : null;
  },

  outline: (document) => checklistOf(document, Structure.of(document).work),
};

/** Each outermost box is an item, whatever stands around it. Only a person, or a plan that was begun so, chooses it. */
export const everyBox: BacklogFormat<Markdown> = {
  ...checklist,
  name: "boxes",
  recognises: () => false,
  unclear: undefined,

  outline(document) {
    const parentsOf = ({ section }: Box) => (section.above ? [groupOf(phaseOf(section) ?? section)] : []);
    const boxes = document.boxes.filter(({ above }) => !above);
    const byMark = (box: Box) => {
      const item = itemOf(document, box, parentsOf(box));
      const isStruck = box.sign.trim() !== "" && /^~~.*~~/.test(box.text);
      if (item.status === "skipped" && !isStruck) item.status = box.sign.trim() ? "in_progress" : "pending";
      return item;
    };
    return outlineOf(document, new Map(boxes.map((box) => [box, byMark(box)])), []);
  },
};

/** A box that sums up a section with no boxes stands for that section's work. */
function standIns(document: Markdown): Box[] {
  const structure = Structure.of(document);
  return document.boxes.filter((box) => {
    const section = structure.repeats.get(box);
    return !box.above && section !== undefined && structure.workIn(section).length === 0;
  });
}

/** `work` are the boxes to take, besides those. */
export function checklistOf(
  document: Markdown,
  work: Box[],
  adapt: (item: Item, box: Box) => void = () => {},
): Outline {
  const structure = Structure.of(document);
  const boxes = [...work, ...standIns(document)].sort((a, b) => a.offset - b.offset);
  const groups = new Map<Section, Entry>();
  const entryFor = (section: Section): Entry => {
    const isNumbered = structure.isInSeries(section) || structure.labelOf(section)?.kind;
    const entry = groups.get(section) ?? (isNumbered ? structure.entryOf(section) : groupOf(section));
    groups.set(section, entry);
    return entry;
  };
  const parentsOf = ({ section }: Box): Entry[] => {
    const headings = headingsOf(section);
    const phase = headings.findLastIndex((it) => structure.labelOf(it)?.kind === "phase");
    const [group, ...inner] = headings.slice(phase);
    return group ? [group, ...inner.filter((it) => structure.isInSeries(it))].map(entryFor) : [];
  };

  const nested = new Map<Box, Box[]>();
  for (const box of document.boxes) if (box.above) pushTo(nested, box.above, box);
  const items = new Map(
    boxes.map((box) => {
      const summed = structure.repeats.get(box);
      const item = itemOf(document, box, summed && !structure.stages.has(box.section) ? [] : parentsOf(box));
      if (summed) item.description += `\n\n${document.text.slice(summed.bodyOffset, summed.end).trim()}`;
      if (roleOf(document, box) === "optional") item.optional = true;
      closeWithChildren(document, item, box, nested);
      adapt(item, box);
      return [box, item];
    }),
  );
  giveCriteria(structure, groups);
  followReferences([
    ...[...items].map(([box, entry]) => ({ entry, label: labelOf(box.text), text: entry.description })),
    ...[...groups].map(([section, entry]) => ({
      ...{ entry, label: structure.labelOf(section) },
      text: [section.title, ...section.lines.map(({ text }) => text)].join("\n"),
    })),
  ]);
  const held = [...items.values()].filter(
    (item) =>
      item.status === "pending" &&
      !item.follows?.length &&
      !item.after &&
      IS_BLOCKED.test(item.description.split("\n", 1)[0] ?? ""),
  );
  for (const item of held) item.status = "blocked";
  return outlineOf(document, items, [
    ...remarksOn(held, "A task that is blocked by something outside the file is held"),
    ...remarksOnNoWork(structure, (box) => items.has(box)),
    ...remarksOn(boxlessPhases(structure), "A phase with no boxes has no tasks, unless with --read-as phases"),
  ]);
}

function outlineOf(document: Markdown, items: Map<Box, Item>, remarks: BoxRemark[]): Outline {
  takeCriteria(document, items);
  const boxes = [...items.keys()];
  const begun = boxes.flatMap((box) =>
    items.get(box)?.status === "in_progress" && !document.signs.has(box.sign)
      ? remarksOn([box], `A box marked [${box.sign}] is taken as begun, and so runs`)
      : [],
  );
  return {
    items: [...items.values()],
    order: orderBySection(Structure.of(document), items)
      ? "Each numbered section or step waits for the one before it."
      : undefined,
    doubts: doubtsOn(document, [...remarks, ...begun]),
    withTask(task) {
      // The end of the file is often a section of finished work, or of what is not to be done.
      const places = [...items].filter(
        ([box, { parents }]) => roleOf(document, box) === null && parents.every(({ status }) => !isClosed(status)),
      );
      const [last = assertDefined(boxes.at(-1))] =
        places.findLast(([, { status }]) => !isClosed(status)) ?? places.at(-1) ?? [];
      return withBoxAfter(document, last, "", task);
    },
    rewriter: () => boxRewriter(document, items),
  };
}

function itemOf(document: Markdown, box: Box, parents: Entry[]): Item {
  const entry = entryOf(document, box, box.text);
  const named = headingsOf(box.section).map(({ title }) => priorityIn(title));
  const priority = entry.priority ?? named.findLast((rank) => rank !== null) ?? rankOf("");
  return Object.assign(entry, { priority, context: contextOf(box.section), parents });
}

/** An open box whose own boxes are all ticked is done, so to open it again is to open those. */
function closeWithChildren(document: Markdown, item: Item, box: Box, nested: Map<Box, Box[]>): void {
  const ticksUnder = (parent: Box): Box[] | null => {
    const found = (nested.get(parent) ?? []).map((child) => {
      const status = statusOfBox(document, child);
      if (isClosed(status)) return isLanded(status) ? [child] : [];
      return ticksUnder(child);
    });
    return found.length === 0 || found.includes(null) ? null : found.flatMap((ticks) => ticks ?? []);
  };
  const ticks = ticksUnder(box) ?? [];
  if (ticks.length === 0 || item.status === "skipped") return;
  const isDisputed = !isLanded(item.status);
  Object.assign(item, {
    status: "done",
    isDisputed,
    mark: markOfAll([item.mark, ...ticks.map((child) => boxMark(child))]),
  });
}

/** A section's criteria are for the agents of its tasks to know. */
function giveCriteria(structure: Structure, groups: Map<Section, Entry>): void {
  for (const box of structure.document.boxes.filter((it) => !it.above && structure.roleOf(it) === "criteria")) {
    const group = headingsOf(box.section).flatMap((section) => groups.get(section) ?? [])[0];
    if (group) group.criteria = [...(group.criteria ?? []), box.text];
  }
}

/** Makes a stage of each numbered section, and of each box such as `Step 2`, unless an `after=` reaches down into a later one. */
function orderBySection(structure: Structure, items: Map<Box, Item>): boolean {
  const stageOf = (box: Box) =>
    structure.stages.get(box.section) ?? structure.stages.get(structure.repeats.get(box) ?? box.section);
  const inTurn = (box: Box) => {
    const label = labelOf(box.text);
    const isCounted =
      label && (label.kind === "phase" || isStepWord(label) || isTaskWord(label)) && !structure.repeats.has(box);
    return isCounted ? (stageOf(box) ?? -1) + box.offset / structure.document.text.length : stageOf(box);
  };
  const stages = new Map([...items].map(([box, item]) => [item, inTurn(box)]));
  const byId = new Map([...stages].map(([{ id }, stage]) => [id, stage]));
  const contradicted = [...stages].some(([{ after = [] }, stage = Infinity]) =>
    after.some((id) => (byId.get(id) ?? -1) > stage),
  );
  if (contradicted || new Set([...stages.values(), undefined]).size < 3) return false;
  for (const [item, stage] of stages) if (stage !== undefined) item.stage = stage;
  return true;
}
