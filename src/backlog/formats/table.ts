import { isClosed, isLanded, type Status } from "../../core/task.ts";
import { count, shorten } from "../../core/text.ts";
import type { BacklogFormat, Entry, Item, Mark } from "../../ports/format.ts";
import { placeIn } from "../../system/json.ts";
import { doneOrPending } from "../marks.ts";
import { priorityIn } from "../priority.ts";
import { contextOf, doubtsOn, headingsOf, remarksOn, unadorned } from "../syntax/boxes.ts";
import { takeBraces } from "../syntax/braces.ts";
import { idOf, type Label, labelOf, namesNoWork } from "../syntax/labels.ts";
import { remarksOnNoWork } from "../syntax/left-out.ts";
import type { Markdown, Section, TextRange } from "../syntax/markdown.ts";
import { DEPENDS, followReferences, NONE } from "../syntax/references.ts";
import { bareTitle, roleOf } from "../syntax/roles.ts";
import { Structure } from "../syntax/sections.ts";
import { statusColumn, type Table, type TableRow, tablesIn } from "../syntax/tables.ts";
import { markAt, statusInField, statusInTitle } from "../syntax/written-status.ts";

const WORK =
  /\b(?:tasks?|steps?|work|to-?dos?|actions?|backlog|stor(?:y|ies))\b|任[务務]|步[骤驟]|工作|タスク|作業|작업|задач|шаг|tarea|tarefa|aufgabe|tâche/iu;
const TITLE =
  /title|name|summary|feature|item|descri|what|标题|名称|内容|描述|項目|내용|назван|описан|titel|t[ií]tulo|titre|historia/iu;
const NO_WORK =
  /risk|mitigat|decision|question|assumption|history|change ?log|\blog\b|metric|reference|traceab|coverage|scenario|test cases?|expected|comparison|option|风险|リスク|риск|riesgo/iu;
const DEPENDENCY = new RegExp(`^(?:${DEPENDS})`, "iu");

/** Each numbered row of a table of work is an item. */
export const table: BacklogFormat<Markdown> = {
  name: "table",
  unit: "task",
  foreign: true,
  shown: doneOrPending,

  recognises(document) {
    const { rows, boxes } = tally(document);
    return rows > 0 && (boxes === 0 || rows > boxes);
  },

  unclear(document) {
    const { rows, boxes } = tally(document);
    return 3 * boxes > rows ? `It has ${count(rows, "row")} of tasks in tables, and ${boxes} boxes too` : null;
  },

  outline(document) {
    const structure = Structure.of(document);
    const phases = new Map<Section, Entry>();
    const parentsOf = ({ section }: Table) =>
      headingsOf(section).flatMap((it) => {
        if (structure.labelOf(it)?.kind !== "phase") return [];
        return phases.get(it) ?? phases.set(it, structure.entryOf(it)).get(it) ?? [];
      });
    const tables = workTables(structure);
    const declares = tables.some(({ header }) => header.some((name) => DEPENDENCY.test(name)));
    let stage = -1;
    const read = tables.flatMap((each) => {
      const id = idColumn(each);
      const parents = parentsOf(each);
      stage = structure.stages.get(each.section) ?? (declares ? stage : Math.floor(stage));
      const needs = each.header.findIndex((name) => DEPENDENCY.test(name));
      return each.rows.map((row) => {
        const { item, label, isUnknown } = itemOf(document, each, row, { id, parents });
        // Rows that name their dependencies wait for those and for their phase. Others go in turn.
        if (!declares && id >= 0) item.stage = stage + row.offset / document.text.length;
        else if (structure.stages.has(each.section)) item.stage = stage;
        const waits = !NONE.test(row.cells[needs]?.text ?? "");
        return { entry: item, label: label ?? labelOf(item.title), text: item.description, isUnknown, waits };
      });
    });
    followReferences([
      ...read,
      ...[...phases].map(([it, entry]) => ({ entry, label: structure.labelOf(it), text: "" })),
    ]);
    // A dependency that names no row, such as "all above", is kept by waiting for those above.
    for (const [index, { entry, waits }] of read.entries())
      if (waits && !entry.follows?.length)
        entry.follows = read.slice(Math.max(0, index - 200), index).map((other) => other.entry);
    const unknown = read.flatMap(({ entry, isUnknown }) => (isUnknown ? entry : []));
    return {
      items: read.map(({ entry }) => entry),
      order: declares ? undefined : "Numbered rows go one at a time, in their order.",
      doubts: doubtsOn(document, [
        ...remarksOnNoWork(
          structure,
          () => false,
          "A box beside the tables is no task, unless with --read-as checklist",
        ),
        ...remarksOn(unknown, "A row whose status whilly does not know is held as blocked"),
      ]),
    };
  },
};

function tally(document: Markdown) {
  const structure = Structure.of(document);
  const boxes = structure.work.length;
  // Beside boxes, a table with no place for a status is an overview.
  const tables = workTables(structure).filter((it) => boxes === 0 || (holdsStatuses(it) && idColumn(it) >= 0));
  return { rows: tables.reduce((sum, { rows }) => sum + rows.length, 0), boxes };
}

/** A column "Status" may be of something else, such as a response. */
function holdsStatuses(it: Table): boolean {
  const column = statusColumn(it);
  const fields = it.rows.flatMap(({ cells }) => cells[column] ?? []);
  return 2 * fields.filter((field) => !field.text || statusInField(field)).length > fields.length;
}

const labelIn = (cell: TextRange | undefined): Label | null => {
  const label = labelOf(cell?.text ?? "");
  return label && !namesNoWork(label) && (label.kind || !label.rest || !label.word) ? label : null;
};

/** The first or second column, if most rows have a number of their own there; else -1. */
function idColumn(it: Table): number {
  return [0, 1].findIndex((column) => {
    const numbers = new Set(it.rows.flatMap(({ cells }) => labelIn(cells[column])?.written ?? []));
    return (
      column !== statusColumn(it) &&
      2 * numbers.size > it.rows.length &&
      (column === 0 || statusColumn(it) === 0 || /^(?:#|id|no\.?)$/i.test(it.header[1] ?? ""))
    );
  });
}

/** Those that their columns or their headings show to be of work, with only their rows of that. */
function workTables(structure: Structure): Table[] {
  const { document } = structure;
  return tablesIn(document).flatMap((it) => {
    const role = roleOf(document, it);
    const columns = it.header.join(" | ");
    const heading = bareTitle(it.caption?.text ?? it.section.title);
    const isInPhase = headingsOf(it.section).some((section) => structure.labelOf(section)?.kind === "phase");
    const id = idColumn(it);
    const hasStatus = holdsStatuses(it);
    const isOfWork =
      id < 0
        ? hasStatus && WORK.test(columns)
        : hasStatus ||
          isInPhase ||
          labelIn(it.rows[0]?.cells[id])?.kind === "task" ||
          WORK.test(`${columns} ${heading}`);
    const isAbout =
      NO_WORK.test(it.header.slice(0, 2).join(" ")) ||
      (!WORK.test(columns) && !structure.labelOf(it.section)?.kind && NO_WORK.test(heading));
    if (!isOfWork || isAbout || (role && role !== "dropped")) return [];
    const rows = it.rows.filter(
      (row) =>
        !structure.repeats.has(row) &&
        (id < 0 || labelIn(row.cells[id]) || (hasStatus && statusInField(row.cells[statusColumn(it)] ?? row))) &&
        row.cells.filter(({ text }) => text).length > (id < 0 ? 0 : 1),
    );
    return rows.length > 0 ? { ...it, rows } : [];
  });
}

function itemOf(
  document: Markdown,
  it: Table,
  { cells, offset }: TableRow,
  { id, parents }: { id: number; parents: Entry[] },
) {
  const column = statusColumn(it);
  const label = labelIn(cells[id]);
  const others = it.header.flatMap((name, index) =>
    index === column || (index === id && !label?.rest) ? [] : { name, index, text: cells[index]?.text ?? "" },
  );
  const named =
    others.find(({ name }) => WORK.test(name)) ??
    others.find(({ index }) => index === id && label) ??
    others.find(({ name }) => TITLE.test(name)) ??
    others.find(({ name, index }) => index !== id && !/^prio/i.test(name));
  const field = cells[column];
  const lead = cells[named?.index ?? 0];
  const written = field
    ? statusInField(field)
    : ([cells[id], lead].map((cell) => cell && statusInTitle(cell, isClosed)).find(Boolean) ?? null);
  const isEmpty = /^[-–—\s]*$/.test(field?.text ?? "");
  const title = (field || !written ? named?.text : named?.text.replace(written.text, "")) ?? "";
  const lines = others
    .filter((other) => other !== named && /[\p{L}\p{N}]/u.test(other.text))
    .map(({ name, text }) => `${name}: ${text}`);
  const { text, said } = takeBraces([title, "", ...lines].join("\n").replace(/<br\s*\/?>/gi, " "), () =>
    placeIn(document.text, offset, document.file),
  );
  const isDropped = /^~~.*~~$/.test(title) || roleOf(document, it) === "dropped";
  const open: Status = isEmpty ? "pending" : "blocked";
  const item: Item = {
    ...{ id: label ? idOf(label) : "", offset, parents, context: contextOf(it.section).replace(/\n.*\|.*/g, "") },
    ...{
      title: shorten(unadorned(text.split("\n", 1)[0] ?? ""), 200) || (label?.written ?? ""),
      description: text.trim(),
    },
    status: isDropped && written?.status !== "done" ? "skipped" : (written?.status ?? open),
    mark: written ? markAt(document, written) : (field && isEmpty && markInEmpty(document, field)) || null,
    priority: priorityIn(others.find(({ name }) => /^prio/i.test(name))?.text ?? "") ?? undefined,
    ...said,
  };
  return { item, label, isUnknown: item.status === "blocked" && !written };
}

/** It gets what the column's other rows have once they are done. */
function markInEmpty(document: Markdown, { text, offset }: TextRange): Mark {
  return (status) => {
    const fields = tablesIn(document).flatMap((other) =>
      other.rows.flatMap(({ cells }) => cells[statusColumn(other)] ?? []),
    );
    const written = fields.flatMap((field) => statusInField(field) ?? []).filter((it) => !/[*_`]/.test(it.text));
    const like = written.find((it) => it.status === "done") ?? written[0];
    const done = like ? markAt(document, like)("done")[0]?.text : undefined;
    return [{ start: offset, end: offset + text.length, text: isLanded(status) ? (done ?? "✅") : text }];
  };
}
