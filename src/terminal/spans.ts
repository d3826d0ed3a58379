import { plain, shorten } from "../core/text.ts";
import { chop, clip, stringWidth, wrap } from "../system/width.ts";

export type Style = "bold" | "quiet" | "good" | "bad" | "busy" | "urgent" | "alarm" | "badge";

/** What a click does: press a key, or select a row or a task. */
type Click = { key: string } | { row: string } | { plan: string; task: string };

/** Printable text with one style. Only styles become escapes, so nobody's text can. */
export interface Span {
  text: string;
  style?: Style;
  selected?: boolean;
  /** Blocks would read as their opposite in reverse video, so a selected row leaves them as they are. */
  graphic?: boolean;
  click?: Click;
}

export type Line = Span[];

/** No line on a screen is longer, and measuring a megabyte would stall the panel. */
const MAX_CHARS = 2000;
const MAX_PARAGRAPH_CHARS = 20_000;

export const span = (text: string, style?: Style): Span => ({
  text: plain(shorten(text, MAX_CHARS)).replace(/[\n\t\u2028\u2029]+/g, " "),
  style,
});

export const widthOf = (line: Line): number => line.reduce((sum, { text }) => sum + stringWidth(text), 0);

export const gap = (columns: number): Span => ({ text: " ".repeat(Math.max(0, columns)) });

export const onClick = (line: Line, click: Click): Line => line.map((part) => ({ ...part, click }));

/** The line cut or padded to exactly this many columns. */
export function sized(line: Line, columns: number, align: "left" | "right" = "left"): Line {
  const spare = columns - widthOf(line);
  if (spare >= 0) return align === "left" ? [...line, gap(spare)] : [gap(spare), ...line];
  const kept: Line = [];
  let room = columns;
  for (const part of line) {
    const fits = stringWidth(part.text) < room;
    const text = fits ? part.text : clip(`${part.text}…`, room);
    kept.push({ ...part, text });
    room -= stringWidth(text);
    if (!fits) break;
  }
  return [...kept, gap(room)];
}

/** One line with something at each end. The left gives way. */
export const spread = (left: Line, right: Line, columns: number): Line => [
  ...sized(left, Math.max(0, columns - widthOf(right) - 1)),
  gap(1),
  ...right,
];

export const joined = (items: (Line | false | null)[], between: Span): Line =>
  items
    .filter((item) => item !== false && item !== null)
    .flatMap((item, index) => (index > 0 ? [between, ...item] : item));

export const DOT = span(" · ", "quiet");

/** A heading on a horizontal line. The `aside` is left out if there is no room for it. */
export function rule(title: Line, aside: Line, columns: number): Line {
  const dashes = (n: number) => span("─".repeat(Math.max(0, n)), "quiet");
  const left =
    title.length > 0
      ? [dashes(1), gap(1), ...sized(title, Math.min(widthOf(title), Math.max(0, columns - 4))), gap(1)]
      : [];
  const roomy = aside.length > 0 && widthOf(left) + widthOf(aside) + 4 <= columns;
  const right = roomy ? [gap(1), ...aside, gap(1), dashes(1)] : [];
  return [...left, dashes(columns - widthOf(left) - widthOf(right)), ...right];
}

/** Prose, broken between words. */
export const paragraph = (text: string, columns: number, style?: Style): Line[] =>
  wrap(untabbed(shorten(text, MAX_PARAGRAPH_CHARS)).trim(), Math.max(2, columns)).map((line) => [span(line, style)]);

/** Output or code, broken as a terminal would break it. */
export const verbatim = (text: string, columns: number, style?: Style): Line[] =>
  untabbed(shorten(text, MAX_CHARS))
    .split("\n")
    .flatMap((line) => chop(line, Math.max(2, columns)))
    .map((line) => [{ text: line, style }]);

export const indented = (lines: Line[], by = 1): Line[] => lines.map((line) => [gap(by), ...line]);

/** The lines under a heading, or nothing if there are none. */
export const section = (title: string, lines: Line[]): Line[] =>
  lines.length > 0 ? [[], [span(title, "quiet")], ...lines] : [];

/** Prose beside a label, which has the first `labelColumns` to itself. */
export const labelled = (label: string, labelColumns: number, text: string, columns: number): Line[] =>
  paragraph(text, columns - labelColumns).map((line, index) => [
    ...sized(index === 0 ? [span(label, "bold")] : [], labelColumns),
    ...line,
  ]);

/** At most this many of the lines. If some are left out, the last one ends in an ellipsis. */
export function atMost(lines: Line[], most: number, columns: number): Line[] {
  const last = lines[most - 1];
  if (lines.length <= most || !last) return lines.slice(0, Math.max(0, most));
  return [...lines.slice(0, most - 1), sized([...last, span(" …", "quiet")], columns)];
}

const untabbed = (text: string): string => plain(text).replaceAll("\t", "    ");
