import { requireFewTasks } from "../limits.ts";

// Lists nest by indentation alone. A CommonMark parser takes a tab-indented list for code, and two spaces under `1.`
// for a new list, which is not what the people who write backlogs mean.

export interface Section {
  level: number;
  title: string;
  offset: number;
  /** Its lines that belong to no box. */
  prose: string[];
  above: Section | null;
}

export interface Box {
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
  section: Section;
  /** Boxes with no heading or paragraph between them share this number. */
  list: number;
}

export interface Markdown {
  text: string;
  file: string;
  boxes: Box[];
  /** Where a line looks like a task and is not taken for one. */
  passedOver: { offset: number; why: string }[];
}

const BULLET = String.raw`(?:[-*+•]|\d{1,9}[.)])`;
const BRACKETS = String.raw`\[( ?[xX] ?| {0,2}|[^\p{L}\p{N}\]]\uFE0F?)\](?![(\[]|:\s+<?(?:http|[./#]))(\\?\*(?=\s))?\s*(.*)$`;
const BOX = new RegExp(String.raw`^(\s*${BULLET}\s*)${BRACKETS}`, "su");
const BARE_BOX = new RegExp(String.raw`^(\s*(?:#{1,6}\s+(?:[-*+]\s+)?)?)${BRACKETS}`, "su");
const PLAIN_BULLET = new RegExp(String.raw`^\s*${BULLET}\s`);
const FENCE = new RegExp(String.raw`^\s*(?:${BULLET}\s+)?(\x60{3,}(?!.*\x60)|~{3,}(?!.*~))`);
const KNOWN_SIGN = /^(?: *|\s?[xX✓✔✅☑]\uFE0F? ?|[-~/>])$/u;
const FRONT_MATTER = /^---[ \t]*\r?\n[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/s;

export const hasBoxes = (text: string): boolean =>
  new RegExp(String.raw`^[ \t]*${BULLET} ?\[[ xX-]?\]`, "m").test(text);

/** Boxes with no bullet count only in a file that has no other kind. */
export function parseMarkdown(text: string, file: string): Markdown {
  const bulleted = new Scanner(text, file, BOX).scan();
  return bulleted.boxes.length > 0 ? bulleted : { ...bulleted, boxes: new Scanner(text, file, BARE_BOX).scan().boxes };
}

class Scanner {
  readonly #boxes: Box[] = [];
  readonly #passedOver: Markdown["passedOver"] = [];
  #section: Section = { level: 0, title: "", offset: 0, prose: [], above: null };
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
  ) {}

  scan(): Markdown {
    const { text, file } = this;
    const lines = /[^\r\n]*(?:\r\n|\r|\n|$)/y;
    lines.lastIndex = FRONT_MATTER.exec(text)?.[0].length ?? 0;
    while (lines.lastIndex < text.length) {
      const offset = lines.lastIndex;
      this.#take((lines.exec(text)?.[0] ?? "").replace(/\r?\n$|\r$/, ""), offset);
    }
    if (this.#aside?.hidesBoxes) {
      const why = `in a ${this.#aside.code ? "code block" : "comment"} that is never closed`;
      this.#passedOver.push({ offset: this.#aside.offset, why });
    }
    return { text, file, boxes: this.#boxes, passedOver: this.#passedOver };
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
    const [indent, fence, bullet] = [indentOf(line), FENCE.exec(line)?.[1], PLAIN_BULLET.test(line)];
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
    if (this.#open || bullet || fence) return;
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
    const why = !KNOWN_SIGN.test(sign) ? `marked [${sign}]` : /[\p{L}\p{N}]/u.test(text) ? null : "with no text";
    if (why) {
      this.#passedOver.push({ offset, why });
      return false;
    }
    const indent = indentOf(line);
    this.#closeTo(indent);
    if (!this.#open) requireFewTasks(++this.#outermost, this.file);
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
      list: this.#list,
    };
    this.#boxes.push(this.#open);
    this.#extend(offset + line.length);
    this.#previous = "box";
    return true;
  }

  #takeHeading(line: string, offset: number, previous: string): boolean {
    const [, hashes, written] = /^ {0,3}(#{1,6})\s+(.*)$/s.exec(line) ?? [];
    const underlined = previous === "paragraph" && /^(={3,}|-{3,})\s*$/.test(line);
    if (!underlined && (!hashes || (this.#open && indentOf(line) > this.#open.indent + 1))) return false;
    const level = hashes?.length ?? (line.startsWith("=") ? 1 : 2);
    const title = (written ?? this.#section.prose.pop() ?? "").trim().replace(/\s#+$/, "");
    let above = this.#section;
    while (above.above && above.level >= level) above = above.above;
    this.#section = { level, title, offset, prose: [], above };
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
