import { orIfBadInput, UserError } from "../core/errors.ts";
import { didYouMean } from "../core/nearest.ts";
import { isClosed } from "../core/task.ts";
import { count, listed, shellWord } from "../core/text.ts";
import type { BacklogFormat, Neighbours, Outline, OutlineOptions } from "../ports/format.ts";
import type { ReadOptions } from "../ports/source.ts";
import { isTable } from "../system/json.ts";
import { withPlainPlaceholders } from "./formats/bmad.ts";
import { headings } from "./formats/headings.ts";
import { DATA_FORMATS, MARKDOWN_FORMATS } from "./formats/index.ts";
import { nameEntries } from "./ids.ts";
import { requireFewTasks } from "./limits.ts";
import { statusOf } from "./marks.ts";
import { doubtsOn } from "./syntax/boxes.ts";
import { type Data, parseJsonData, parseJsonLines, taskListOf } from "./syntax/data.ts";
import { remarksOnNoWork } from "./syntax/left-out.ts";
import { hasBoxes, type Markdown, parseMarkdown } from "./syntax/markdown.ts";
import { Structure } from "./syntax/sections.ts";
import { tablesIn } from "./syntax/tables.ts";
import { statusInField } from "./syntax/written-status.ts";
import { parseYamlData } from "./syntax/yaml.ts";

export interface Recognised {
  format: BacklogFormat;
  outline: Outline;
}

const NO_NEIGHBOURS: Neighbours = { read: () => null, list: () => [] };

/** Two readings of it are both likely. */
export class UnclearBacklog extends UserError {}

export type RecogniseOptions = ReadOptions & { neighbours?: Neighbours };

/** The formats that go by no heading, in the order in which they are tried. */
const BY_MARKS = ["spec-kit", "kiro", "boxes"];

const LOOKED_FOR =
  'whilly looks for Markdown boxes, as in "- [ ] What to do", headings such as "## Task 1" or "## Phase 1", and numbered ' +
  'rows of a table, or for a list of "tasks", "userStories" or "features" in JSON or YAML, as in ' +
  '{"tasks": [{"id": "T-1", "description": "What to do"}]}.';

/** Goes by the content. The file's name only settles which syntax an error speaks of, and what could be either. */
export function recognise(text: string, file: string, choice: RecogniseOptions): Recognised {
  if (text.trim() === "") throw new UserError(`${file}: the file is empty. ${LOOKED_FOR}`);
  requireSound(text, file);
  const data = parseData(text, file);
  if (data) requireFewTasks(taskListOf(data).length, file);
  const found = data ? choose(DATA, data, choice) : choose(MARKDOWN, parseMarkdown(text, file), choice);
  requireFewTasks(found.outline.items.length, file);
  return found;
}

interface Syntax<Document> {
  formats: BacklogFormat<Document>[];
  /** For a document with no tasks: what it has instead. */
  seenIn(document: Document): string[];
  /** What the document says of itself, if that is that all its work is over. */
  closingOf(document: Document): string | null;
}

const DATA: Syntax<Data> = { formats: DATA_FORMATS, seenIn: seenInData, closingOf: () => null };
const MARKDOWN: Syntax<Markdown> = { formats: MARKDOWN_FORMATS, seenIn: seenInMarkdown, closingOf };

export function requireSound(text: string, file: string): void {
  if (text.includes("\0")) throw new UserError(`${file}: this is not UTF-8 text. Save the file as UTF-8.`);
  const conflict = /^<{7} .*$(?=[\s\S]*^>{7} )/m.exec(text);
  if (!conflict) return;
  const line = text.slice(0, conflict.index).split("\n").length;
  throw new UserError(`${file}:${line}: it holds a merge conflict. Resolve that first.`);
}

function choose<Document extends { file: string }>(
  { formats, seenIn, closingOf }: Syntax<Document>,
  document: Document,
  { readAs, byMarks, tag, known = [], neighbours = NO_NEIGHBOURS }: RecogniseOptions,
): Recognised {
  const { file } = document;
  const options: OutlineOptions = { tag, neighbours };
  const read = (format: BacklogFormat<Document>): Recognised | null => {
    const outline = format.outline(document, options);
    return outline.items.length > 0 ? { format, outline } : null;
  };
  if (readAs !== undefined) {
    const names = formats.map(({ name }) => name);
    const format = formats.find(({ name }) => name === readAs.toLowerCase());
    const found = format && read(format);
    if (found) return found;
    const fix = `It can be one of ${names.join(", ")}, or auto.${format ? "" : didYouMean(readAs, names)}`;
    throw new UserError(`${file}: read as "${readAs}" it has no tasks. ${fix}`);
  }

  const byBoxes = byMarks ? formats.filter(({ name }) => BY_MARKS.includes(name)) : [];
  const first =
    byBoxes.find((format) => format.recognises(document)) ??
    byBoxes.at(-1) ??
    formats.find((format) => format.recognises(document));
  // A plan that has begun keeps its tasks, even if the file would now be read in another way.
  if (known.some(({ started }) => started)) {
    const keeps = (format: BacklogFormat<Document>) => {
      const items = orIfBadInput(() => read(format), null)?.outline.items ?? [];
      nameEntries(items, known);
      const ids = new Set(items.flatMap((item) => [item, ...item.parents].map(({ id }) => id)));
      return known.filter(({ id }) => ids.has(id)).length;
    };
    let best = { format: first, kept: first ? keeps(first) : 0 };
    const rivals =
      best.kept === known.length
        ? []
        : formats.filter((it) => it !== first && (it.recognises(document) || it === formats.at(-1)));
    for (const format of rivals) {
      const kept = keeps(format);
      if (kept > best.kept) best = { format, kept };
    }
    const found = best.format && best.kept > 0 && read(best.format);
    const why = `It is read as ${best.format?.name}, as it was when its plan began. To start over: whilly reset ${shellWord(file)}`;
    if (found && (best.format !== first || first?.name === "boxes"))
      found.outline.doubts = [why, ...(found.outline.doubts ?? [])];
    if (found) return found;
  }

  const unclear = first?.unclear?.(document);
  if (first && unclear) {
    const other = formats.find(
      (format) => format !== first && format.recognises(document) && !format.unclear?.(document),
    );
    const flags = [first, other].flatMap((format) => (format ? `--read-as ${format.name}` : []));
    throw new UnclearBacklog(
      `${file}: ${unclear}, so it is unclear which are its tasks. Choose with ${flags.join(" or ")}.`,
    );
  }
  const found = first && read(first);
  const open = found?.outline.items.filter((item) => !isClosed(statusOf(item))) ?? [];
  const closing = open.length > 0 && closingOf(document);
  if (closing) {
    const fix = `To run what is open, change that status or add --read-as ${first?.name}.`;
    throw new UnclearBacklog(
      `${file}: its own status is "${closing}", and yet it has ${count(open.length, "open item")}. ${fix}`,
    );
  }
  if (found) return found;
  const derive = `To have an agent derive tasks from it: whilly tasks ${shellWord(file)}`;
  throw new UserError([`${file}: no tasks were found.`, ...seenIn(document), LOOKED_FOR, derive].join(" "));
}

function closingOf(document: Markdown): string | null {
  const [top, first] = document.sections;
  const head = [top, first?.level === 1 && top?.below.length === 1 ? first : undefined];
  const inMatter = /^status: *["']?(.+)/im.exec(document.frontMatter?.text ?? "")?.[1];
  const said = [inMatter, ...head.map((section) => section && Structure.of(document).statusLineOf(section)?.text)];
  // "Status: Phase 1 complete" and "Complete, but for the docs" leave work open.
  const isOver = (text: string) => {
    const written = statusInField({ text, offset: 0 });
    return written?.hasWord && isClosed(written.status) && /^[^\p{L}]*(?:\(.*\)\W*)?$/u.test(text.slice(written.end));
  };
  return (
    said
      .find((text) => text && isOver(text))
      ?.replace(/[*_"']/g, "")
      .trim() ?? null
  );
}

function seenInData({ value }: Data): string[] {
  const keys = Object.keys(isTable(value) ? value : {});
  return keys.length > 0
    ? [`It has the keys ${listed(keys, 8)}, and under none a list with a status or passes for each item.`]
    : [];
}

function seenInMarkdown(document: Markdown): string[] {
  const { sections, boxes } = document;
  const bullets = sections.flatMap(({ lines }) => lines).filter(({ text }) => /^\s*(?:[-*+]|\d+[.)])\s/.test(text));
  const counts = { heading: sections.length - 1, "plain list item": bullets.length, table: tablesIn(document).length };
  const seen = Object.entries(counts).flatMap(([what, many]) => (many > 0 ? count(many, what) : []));
  const series = headings.outline(document, { neighbours: NO_NEIGHBOURS }).items.length;
  return [
    `It has ${seen.length > 0 ? listed(seen) : "only prose"}.`,
    ...doubtsOn(
      document,
      remarksOnNoWork(Structure.of(document), () => false),
    ),
    ...(boxes.length > 0 ? ["To run every box all the same, add --read-as boxes."] : []),
    ...(series > 0 ? ["To run each of its numbered headings as a task, add --read-as headings."] : []),
  ];
}

/** Null for Markdown. */
function parseData(text: string, file: string): Data | null {
  const yamlName = /\.ya?ml$/i.test(file);
  const jsonName = /\.json[c5]?$/i.test(file);
  if (
    (/\.(jsonl|ndjson)$/i.test(file) && !/^\s*\[/.test(text)) ||
    /^\s*\{".*\}[ \t]*[\r\n]+\{"/.test(text.slice(0, 100_000))
  )
    return parseJsonLines(text, file);
  if (/\.(md|markdown|mdx)$/i.test(file) && hasBoxes(text)) return null;
  if (/^\s*(\/[/*]|\{(?![%{])|\[\s*[{"/[])/.test(text)) {
    return yamlName
      ? (orIfBadInput(() => parseJsonData(text, file), null) ?? parseYamlData(text, file))
      : parseJsonData(text, file);
  }
  const yamlKeys =
    /^(tasks|userStories|development_status):/im.test(text) || /^- +(id|title|description): /im.test(text);
  const isProse = /\.(md|markdown|mdx)$/i.test(file) && /^#{2,6} \S/m.test(text);
  if (yamlKeys && (yamlName || !(hasBoxes(text) || isProse))) return parseYamlData(withPlainPlaceholders(text), file);
  if (hasBoxes(text)) return null;
  if (jsonName) return parseJsonData(text, file);
  return yamlName ? parseYamlData(text, file) : null;
}
