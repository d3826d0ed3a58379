import { pushTo } from "../../core/lists.ts";
import { isClosed, isLanded, type Status } from "../../core/task.ts";
import type { Entry, Mark } from "../../ports/format.ts";
import { likeness } from "../likeness.ts";
import { boxMark, groupOf, headingsOf, statusOfBox } from "./boxes.ts";
import { byNumber, keyOf, type Label, labelOf } from "./labels.ts";
import type { Box, Markdown, Section, TextRange } from "./markdown.ts";
import { bareTitle, roleOf, roleOfSection } from "./roles.ts";
import { statusColumn, type TableRow, tablesIn } from "./tables.ts";
import { markAt, markOfAll, statusInField, statusInTitle, type Written } from "./written-status.ts";

const STATUS_LINE =
  /(?:^[^\p{L}\p{N}]*|[|·•,]\s*[*_]*)(?:status|state|状态|狀態|状態|ステータス|상태|статус|estado|statut|état)[*_\s]*(?:[:：]|(?<=^\s*\|[^|]*)\|)[*_\s]*/iu;
export const CLOSING =
  /verif|validat|\btest|\bqa\b|checklist|release|deploy|launch|\bfinal|wrap|验证|测试|发布|上线|検証|テスト|リリース|검증|테스트|배포|провер|тест|чек-?лист|релиз|prueba|despliegue/iu;
const PRIORITY_WORDS = /^(?:p|priority|tier|优先级|優先度|приоритет|prioridad)$/;

/** `unknownStatus` is a `Status:` line in words that whilly does not know. */
export type SectionEntry = Entry & { unknownStatus?: TextRange };

/** A box or a row that only repeats a section, and holds its status. */
interface Summary {
  status: Status;
  mark: Mark | null;
}

/** What a Markdown plan's headings and their numbers say: the order, the statuses, and which boxes are work. */
export class Structure {
  readonly #labels = new Map<Section, Label>();
  readonly #inTitles = new Map<Section, Written>();
  readonly #summaries = new Map<Section, Summary[]>();
  /** The boxes and rows that repeat a section. */
  readonly repeats = new Map<Box | TableRow, Section>();
  /** The outermost boxes that are neither those, nor criteria, a legend or a standing list. */
  readonly work: Box[];
  readonly #workIn = new Map<Section, Box[]>();
  /** For each section in or under a numbered series. Those of one stage have no order among them. */
  readonly stages = new Map<Section, number>();
  readonly #series = new Set<Section>();

  private constructor(readonly document: Markdown) {
    for (const section of document.sections) {
      const label = section.above && labelOf(section.title);
      if (label) this.#labels.set(section, label);
      const written = statusInTitle({
        text: section.title,
        offset: document.text.indexOf(section.title, section.offset),
      });
      if (written) this.#inTitles.set(section, written);
    }
    // By itself, "Add a state (pending)" is only a title.
    const [only, second] = this.#inTitles;
    if (only && !second && only[1].hasWord && only[1].status === "pending") this.#inTitles.clear();
    this.#findSeries();
    this.#findSummaries();
    this.work = document.boxes.filter((box) => !box.above && !this.repeats.has(box) && this.roleOf(box) === null);
    for (const box of this.work) for (const section of headingsOf(box.section)) pushTo(this.#workIn, section, box);
  }

  static readonly #known = new WeakMap<Markdown, Structure>();

  static of(document: Markdown): Structure {
    const structure = Structure.#known.get(document) ?? new Structure(document);
    Structure.#known.set(document, structure);
    return structure;
  }

  labelOf(section: Section): Label | null {
    return this.#labels.get(section) ?? null;
  }

  isInSeries(section: Section): boolean {
    return this.#series.has(section);
  }

  /** Those of its subsections too. */
  workIn(section: Section): Box[] {
    return this.#workIn.get(section) ?? [];
  }

  /** Why a box is no work, if its place or its text says so. */
  roleOf(box: Box): "criteria" | "legend" | "standing" | null {
    const role = roleOf(this.document, box);
    if (this.document.legend.has(box)) return "legend";
    return role === "dropped" || role === "optional" ? null : role;
  }

  /** Its own `Status:` line, with the value's place. */
  statusLineOf({ lines }: Section): TextRange | null {
    for (const line of lines) {
      const match = STATUS_LINE.exec(line.text.slice(0, 500));
      const start = match && match.index + match[0].length;
      const text = start && line.text.slice(start).split("|", 1)[0];
      // In lower case, or before a number, it is a field of whatever the task is about.
      const isAboutOther = /^\s*stat(?:us|e):/.test(line.text) || /^[\s`]*\d{3}\b/.test(text || "");
      if (start && text && !isAboutOther) return { text, offset: line.offset + start };
    }
    return null;
  }

  /** The section as an entry, with the status that its heading, its `Status:` line and its summaries hold. */
  entryOf(section: Section): SectionEntry {
    const { document } = this;
    const field = this.statusLineOf(section);
    const inLine = field && statusInField(field);
    const inTitle = this.#inTitles.get(section) ?? null;
    const places = [
      ...[inLine, this.#isOrnament(section, inTitle) ? null : inTitle].flatMap((it) =>
        it ? { status: it.status, mark: markAt(document, it) } : [],
      ),
      ...(this.#summaries.get(section) ?? []),
    ];
    const said =
      roleOfSection(document, section) === "dropped" ? ["skipped" as const] : places.map(({ status }) => status);
    const entry = groupOf(section);
    return {
      ...entry,
      title: inTitle ? withoutRemark(entry.title, inTitle.text) : entry.title,
      status: said.find(isClosed) ?? said.find((status) => status !== "pending") ?? "pending",
      mark: markOfAll(places.map(({ mark }) => mark)),
      isDisputed: said.some(isLanded) && places.some(({ status, mark }) => mark && !isClosed(status)),
      ...(field && !inLine && { unknownStatus: field }),
    };
  }

  /** A tick before every heading of a series, over boxes, says nothing of any. */
  #isOrnament(section: Section, written: Written | null): boolean {
    if (written?.status !== "done" || written.hasWord || this.workIn(section).length === 0) return false;
    const peers = (section.above?.below ?? []).filter((other) => this.#labels.has(other));
    return peers.length > 1 && peers.every(({ title }) => title.startsWith(written.text));
  }

  #findSeries(): void {
    const byWord = new Map<string, Section[]>();
    for (const [section, label] of this.#labels) {
      const isPriority = PRIORITY_WORDS.test(label.word) && !label.number.includes(".");
      if (isPriority || (label.isRunOn && !label.kind)) continue;
      // A bare number, or a word that whilly does not know, makes a series only at one level.
      const key = label.kind ? label.word.replace(/s$/, "") : `${label.word} ${section.level}`;
      pushTo(byWord, key, section);
    }
    for (const series of byWord.values()) {
      const labels = series.flatMap((section) => this.#labels.get(section) ?? []);
      const numbers = [...new Set(labels.map(({ number }) => number))];
      // Issues 17 and 42 are no series.
      const wholes = numbers.map(Number).filter(Number.isInteger);
      const isScattered =
        !labels[0]?.kind &&
        wholes.length === numbers.length &&
        Math.max(...wholes) - Math.min(...wholes) > 3 * wholes.length;
      if (numbers.length > 1 && !isScattered) for (const section of series) this.#series.add(section);
    }

    let stage = 0;
    const visit = (section: Section, isInside: boolean) => {
      const isNumbered = this.#series.has(section);
      if (isNumbered) stage++;
      if (isNumbered || isInside) this.stages.set(section, stage);
      // What checks or ships the work, and stands below a series, comes after that.
      for (const child of this.#inTurn(section.below))
        visit(child, isNumbered || isInside || (stage > 0 && CLOSING.test(child.title)));
      if (isNumbered) stage++;
    };
    for (const top of this.document.sections.slice(0, 1)) visit(top, false);
  }

  /** By their numbers, since people move the current phase to the top. Quarters and repeated numbers keep their place. */
  #inTurn(sections: Section[]): Section[] {
    const numbered = sections.flatMap((section) => {
      const label = this.#series.has(section) && this.#labels.get(section);
      return label ? { section, label } : [];
    });
    const isOneSeries = new Set(numbered.map(({ label }) => label.word)).size === 1;
    const numbers = numbered.map(({ label }) => label.number);
    const isMixed = new Set(numbers.map((number) => /^\d/.test(number))).size > 1;
    const hasYears = numbered.some(({ label }) => /^20\d\d\b/.test(label.rest));
    if (!isOneSeries || isMixed || hasYears || new Set(numbers).size < numbers.length) return sections;
    const sorted = numbered.toSorted((a, b) => byNumber(b.label, a.label));
    return sections.map((section) => (this.#series.has(section) ? (sorted.pop()?.section ?? section) : section));
  }

  #findSummaries(): void {
    const { document } = this;
    const named = new Map<string, Section[]>();
    const add = (name: string, section: Section) => pushTo(named, name, section);
    for (const section of document.sections.slice(1).filter((it) => roleOfSection(document, it) !== "criteria")) {
      const label = this.#labels.get(section);
      if (label) add(keyOf(label), section);
      if (label?.word) add(` ${label.number}`, section);
      add(titleKey(section.title), section);
    }
    const sectionOf = (text: string, { section: own }: { section: Section }, heading = ""): Section | undefined => {
      const label = labelOf(text);
      const byLabel = label ? (named.get(keyOf(label)) ?? []) : [];
      const isSame = (section: Section) => {
        const { word = "", rest = "" } = this.#labels.get(section) ?? {};
        const isCalled = Boolean(label?.word) || heading.toLowerCase().startsWith(word || "\0");
        return (
          (isCalled && (!label?.rest || byLabel.length === 1) && label?.kind !== null) ||
          likeness(label?.rest ?? "", rest) >= 0.4
        );
      };
      const around = headingsOf(own);
      // One section of a series may speak of another, and sums up none.
      if (label && around.some((it) => this.#labels.get(it)?.word === label.word && label.word !== ""))
        return undefined;
      return [...byLabel.filter(isSame), ...(named.get(titleKey(text)) ?? [])].find((it) => !around.includes(it));
    };
    /** One box that is called like a heading proves nothing, so most of its list must be. */
    const take = <T extends Box | TableRow>(
      list: T[],
      find: (it: T) => Section | undefined,
      summaryOf: (it: T) => Summary,
    ) => {
      const found = list.flatMap((it) => {
        const section = find(it);
        return section ? { it, section } : [];
      });
      const distinct = new Set(found.map(({ section }) => section));
      if (
        2 * distinct.size < list.length ||
        (distinct.size < 2 && !found.some(({ section }) => this.#labels.get(section)?.kind))
      )
        return;
      for (const { it, section } of found) {
        this.repeats.set(it, section);
        this.#summaries.set(section, [...(this.#summaries.get(section) ?? []), summaryOf(it)]);
      }
    };

    const lists = new Map<Box | number, Box[]>();
    for (const box of named.size > 0 ? document.boxes : []) {
      const list = box.above ?? box.list;
      pushTo(lists, list, box);
    }
    for (const boxes of lists.values()) {
      const summaryOf = (box: Box) => ({ status: statusOfBox(document, box), mark: boxMark(box) });
      take(boxes, (box) => (box.lead.includes("#") ? undefined : sectionOf(box.text, box)), summaryOf);
    }
    for (const table of tablesIn(document)) {
      const column = statusColumn(table);
      const textOf = ({ cells }: TableRow) =>
        cells
          .filter((_, index) => index !== column)
          .slice(0, 2)
          .map(({ text }) => text);
      take(
        table.rows,
        (row) => sectionOf(textOf(row).join(" "), table, table.header[0]) ?? sectionOf(textOf(row)[0] ?? "", table),
        ({ cells }) => {
          const written = cells[column] && statusInField(cells[column]);
          return { status: written?.status ?? "pending", mark: written ? markAt(document, written) : null };
        },
      );
    }
  }
}

/** The words of a title, without a link's address or what follows a dash. */
const titleKey = (title: string): string =>
  `"${bareTitle(
    title
      .slice(0, 300)
      .replace(/\]\([^)]*\)/g, "")
      .split(/\s[-–—]\s/, 1)[0] ?? "",
  ).toLowerCase()}`;

const withoutRemark = (title: string, remark: string): string =>
  title
    .replace(remark.replace(/\*\*|~~/g, ""), "")
    .replace(/[([（【]\s*[)\]）】]/, "")
    .replace(/^[\s:|–—-]+|[\s:|–—-]+$/g, "")
    .replace(/ {2,}/g, " ") || title;
