import type { Status } from "../../core/task.ts";
import { requireFewTasks } from "../limits.ts";
import { labelOf } from "./labels.ts";
import { legendAmong, signsIn } from "./legend.ts";

// Lists nest by indentation alone. A CommonMark parser takes a tab-indented list for code, and two spaces under `1.`
// for a new list, which is not what the people who write backlogs mean.

export interface TextRange {
  text: string;
  offset: number;
}

/** What stands above a line. Its caption is the last line in bold, or with a closing colon, that leads into it. */
export interface DocumentPlace {
  section: Section;
  caption: TextRange | null;
}

/** That of a numbered line in bold, such as `**Phase 2: Screens**`, which people use as a heading. */
export const BOLD_LEVEL = 7;

export interface Section {
  level: number;
  title: string;
  /** Of its heading, of what follows that, and of the end of its last subsection. */
  offset: number;
  bodyOffset: number;
  end: number;
  /** Its lines that belong to no box. */
  prose: string[];
  /** Those of them that are outside code. */
  lines: (TextRange & DocumentPlace)[];
  above: Section | null;
  below: Section[];
}

export interface Box extends DocumentPlace {
  /** Of its line, and of the end of its last detail line. */
  offset: number;
  end: number;
  /** What stands between the brackets, and where. */
  sign: string;
  signOffset: number;
  /** Its line up to the bracket. */
  lead: string;
  indent: number;
  starred: boolean;
  text: string;
  /** The lines that its text runs on to. */
  wrapped: string[];
  details: string[];
  /** Plain bullets that follow it without being indented under it. */
  trailing: string[];
  above: Box | null;
  /** Boxes with no heading or paragraph between them share this number. */
  list: number;
}

export interface Markdown {
  text: string;
  file: string;
  /** What stands between the dashes at its top. */
  frontMatter: TextRange | null;
  /** In the file's order. The first is the top of the file, which has no heading. */
  sections: Section[];
  boxes: Box[];
  /** The boxes that only say what a mark means. */
  legend: Set<Box>;
  /** What its legend says of marks such as `[-]`, on which tools differ. */
  signs: Map<string, Status>;
  /** Where a line looks like a task and is not taken for one. */
  passedOver: { offset: number; why: string }[];
}

const BULLET = String.raw`(?:[-*+•]|\d{1,9}[.)])`;
const BRACKETS = String.raw`\[( ?[xX] ?| {0,2}|[^\p{L}\p{N}\]]\uFE0F?)\](?![(\[]|:\s+<?(?:http|[./#]))(\\?\*(?=\s))?\s*(.*)$`;
const BOX = new RegExp(String.raw`^(\s*${BULLET}\s*)${BRACKETS}`, "su");
const BARE_BOX = new RegExp(String.raw`^(\s*(?:#{1,6}\s+(?:[-*+]\s+)?)?)${BRACKETS}`, "su");
const PLAIN_BULLET = new RegExp(String.raw`^\s*${BULLET}\s`);
const FENCE = new RegExp(String.raw`^\s*(?:${BULLET}\s+)?(\x60{3,}(?!.*\x60)|~{3,}(?!.*~))`);
const KNOWN_SIGN = /^(?:\s*|\s?[xX✓✔✅☑]\uFE0F? ?|[-~/>])$/u;
const FRONT_MATTER =
  /^(---[ \t]*(?:\r\n|\r|\n))((?:#.*[\r\n]+)*[\w-]+:[\s\S]*?[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n|\r|\n|$)/;
const CAPTION =
  /^(?:[-*+]\s+)?[^\p{L}\p{N}*_]{0,4}(?:\*\*|__)[^*]{1,120}(?:\*\*|__)[^\p{L}\p{N}]{0,4}(?:\(.{0,60}\)\W{0,2})?$|^.{1,120}[:：]$/u;

export const hasBoxes = (text: string): boolean =>
  new RegExp(String.raw`^[ \t]*${BULLET}[ \u00a0]?\[[ \u00a0xX-]?\]`, "m").test(text);

/** Boxes with no bullet count only in a file that has no other kind. */
export function parseMarkdown(text: string, file: string): Markdown {
  const bulleted = new Scanner(text, file, BOX).scan();
  if (bulleted.boxes.length > 0) return bulleted;
  const sections = new Map(bulleted.sections.map((section) => [section.offset, section]));
  const { boxes } = new Scanner(text, file, BARE_BOX).scan();
  for (const box of boxes) box.section = sections.get(box.section.offset) ?? box.section;
  return { ...bulleted, boxes, legend: legendAmong(boxes) };
}

const sectionAt = (offset: number, bodyOffset: number, end: number): Section => ({
  ...{ level: 0, title: "", offset, bodyOffset, end },
  ...{ prose: [], lines: [], above: null, below: [] },
});

class Scanner {
  readonly #boxes: Box[] = [];
  readonly #passedOver: Markdown["passedOver"] = [];
  readonly #sections: Section[];
  #section: Section;
  #caption: TextRange | null = null;
  /** The innermost box that a line could still belong to. */
  #open: Box | null = null;
  #list = 0;
  #outermost = 0;
  #previous: "box" | "paragraph" | "other" = "other";
  /** A code block or a comment that is being passed through. */
  #aside: { closer: RegExp; offset: number; code: boolean; hidesBoxes: boolean } | null = null;

  constructor(
    private readonly text: string,
    private readonly file: string,
    private readonly pattern: RegExp,
  ) {
    this.#section = sectionAt(-1, 0, text.length);
    this.#sections = [this.#section];
  }

  scan(): Markdown {
    const { text, file } = this;
    const lines = /[^\r\n]*(?:\r\n|\r|\n|$)/y;
    const [top = "", dashes = "", matter] = FRONT_MATTER.exec(text) ?? [];
    const frontMatter = matter === undefined ? null : { text: matter, offset: dashes.length };
    this.#section.bodyOffset = top.length;
    lines.lastIndex = top.length;
    while (lines.lastIndex < text.length) {
      const offset = lines.lastIndex;
      this.#take((lines.exec(text)?.[0] ?? "").replace(/\r?\n$|\r$/, ""), offset);
    }
    if (this.#aside?.hidesBoxes) {
      const why = `in a ${this.#aside.code ? "code block" : "comment"} that is never closed`;
      this.#passedOver.push({ offset: this.#aside.offset, why });
    }
    const boxes = this.#boxes;
    const passedOver = this.#passedOver;
    return {
      text,
      file,
      frontMatter,
      sections: this.#sections,
      boxes,
      passedOver,
      legend: legendAmong(boxes),
      signs: signsIn(text),
    };
  }

  #take(line: string, offset: number): void {
    const previous = this.#previous;
    this.#previous = "other";
    if (this.#aside) {
      this.#aside.hidesBoxes ||= this.pattern.test(line);
      if (this.#aside.code) this.#keep(line, offset);
      if (this.#aside.closer.test(line)) this.#aside = null;
      return;
    }
    const bare = line.trim();
    if (bare === "" || this.#takeBox(line, offset) || this.#takeHeading(line, offset, previous)) return;
    if (bare.startsWith("<!--")) {
      if (!bare.includes("-->")) this.#aside = { closer: /-->/, offset, code: false, hidesBoxes: false };
      return;
    }
    const indent = indentOf(line);
    const fence = FENCE.exec(line)?.[1];
    const bullet = PLAIN_BULLET.test(line);
    const last = this.#open;
    if (last && previous === "box" && !fence && !bullet && (indent > last.indent || /^\p{Ll}/u.test(bare))) {
      last.wrapped.push(bare);
      this.#extend(offset + line.length);
      this.#previous = "box";
      return;
    }
    this.#closeTo(indent);
    if (fence) {
      const closer = new RegExp(String.raw`^\s*${fence}${fence[0]}*\s*$`);
      this.#aside = { closer, offset, code: true, hidesBoxes: false };
    }
    const latest = this.#boxes.at(-1);
    if (bullet && latest?.list === this.#list && indent < latest.indent + 2) latest.trailing.push(bare);
    this.#keep(line, offset);
    if (this.#open || fence) return;
    // A caption reaches over a description to its boxes, and no further than those.
    const isSpent = latest && latest.caption === this.#caption && (!bullet || indent < latest.indent);
    if (CAPTION.test(bare)) this.#caption = { text: bare, offset };
    else if (isSpent || /^([-*_])\1{2,}$/.test(bare)) this.#caption = null;
    this.#section.lines.push({ text: line, offset, section: this.#section, caption: this.#caption });
    if (bullet) return;
    this.#list++;
    this.#previous = "paragraph";
  }

  #takeBox(line: string, offset: number): boolean {
    const [, lead, sign = "", star, rest = ""] = this.pattern.exec(line) ?? [];
    if (lead === undefined) {
      if (/^\s*>[>\s]*[-*+] \[[ xX]\] /.test(line)) this.#passedOver.push({ offset, why: "in a quotation" });
      return false;
    }
    const text = rest.replace(/<!--.{0,500}?-->/g, "").trim();
    const why = KNOWN_SIGN.test(sign) ? !/[\p{L}\p{N}]/u.test(text) && "with no text" : `marked [${sign}]`;
    if (why) {
      this.#passedOver.push({ offset, why });
      return false;
    }
    const indent = indentOf(line);
    this.#closeTo(indent);
    if (!this.#open) requireFewTasks(++this.#outermost, this.file);
    // After a plain bullet, a caption holds only for what is nested in that.
    const above = this.#section.lines.at(-1)?.text ?? "";
    if (!this.#open && PLAIN_BULLET.test(above) && indent <= indentOf(above)) this.#caption = null;
    this.#open = {
      offset,
      end: offset,
      sign,
      signOffset: offset + lead.length + 1,
      lead,
      indent,
      starred: Boolean(star),
      text,
      wrapped: [],
      details: [],
      trailing: [],
      above: this.#open,
      section: this.#section,
      caption: this.#caption,
      list: this.#list,
    };
    this.#boxes.push(this.#open);
    this.#extend(offset + line.length);
    this.#previous = "box";
    return true;
  }

  #takeHeading(line: string, offset: number, previous: string): boolean {
    const isBold =
      /^(?![-*+]\s|\d+[.)]\s)[^\s#|>]/.test(line) &&
      line.includes("**") &&
      CAPTION.test(line.trim()) &&
      labelOf(line)?.kind;
    const [, hashes, written] = isBold
      ? ["", "#".repeat(BOLD_LEVEL), line]
      : (/^ {0,3}(#{1,6})\s+(.*)$/s.exec(line) ?? []);
    const underlined = previous === "paragraph" && /^(={3,}|-{3,})\s*$/.test(line);
    if (!underlined && (!hashes || (this.#open && indentOf(line) > this.#open.indent + 1))) return false;
    const level = hashes?.length ?? (line.startsWith("=") ? 1 : 2);
    const title = (written ?? this.#section.prose.pop() ?? "").trim().replace(/\s#+$/, "");
    const start = underlined ? (this.#section.lines.pop()?.offset ?? offset) : offset;
    let above = this.#section;
    for (; above.above && above.level >= level; above = above.above) above.end = start;
    this.#section = { ...sectionAt(start, offset + line.length, this.text.length), level, title, above };
    above.below.push(this.#section);
    this.#sections.push(this.#section);
    this.#caption = null;
    this.#open = null;
    this.#list++;
    return true;
  }

  /** Ends each box that a line at this indentation is not inside. */
  #closeTo(indent: number): void {
    while (this.#open && indent < this.#open.indent + 2) this.#open = this.#open.above;
  }

  #keep(line: string, offset: number): void {
    if (!this.#open) {
      if (!/^\s*([-*_])\1{2,}\s*$/.test(line)) this.#section.prose.push(line.trimEnd());
      return;
    }
    const margin = Math.min(indentOf(line), this.#open.indent + 2);
    this.#open.details.push(" ".repeat(indentOf(line) - margin) + line.trim());
    this.#extend(offset + line.length);
  }

  #extend(end: number): void {
    for (let box = this.#open; box; box = box.above) box.end = end;
  }
}

const indentOf = (line: string): number => (/^\s*/.exec(line)?.[0] ?? "").replaceAll("\t", "    ").length;
