import { createRequire } from "node:module";
import { packaged } from "./package.ts";

/** Its Unicode tables take longer to load than a short command takes to run, and most text is `NARROW`. */
const measure = (text: string): number => createRequire(packaged("package.json"))("string-width").default(text);

let segmenter: Intl.Segmenter | undefined;
const graphemesOf = (text: string) => {
  segmenter ??= new Intl.Segmenter();
  return segmenter.segment(text);
};

/** Node 20 copies the whole text for each character that it finds, so a long one is read in slices. */
const SLICE = 256;

/** One column for each character: ASCII, and the marks, lines and blocks that the panel is drawn with. */
const NARROW = /^[ -~·…›●○■✓✗─-▟]*$/;

/** Marks, and the Thai and Lao vowel that joins its consonant without being one. */
const COMBINING = /[\p{M}\u0e33\u0eb3]/u;

/** Emoji sequences and Korean syllables are drawn as one, however many code points they have. */
const FUSED = /\p{Extended_Pictographic}|\p{Regional_Indicator}|\p{Script=Hangul}|\u20e3/u;

/** The terminal columns that one line of plain text takes. */
export function stringWidth(text: string): number {
  if (NARROW.test(text)) return text.length;
  if (text.length <= SLICE && !COMBINING.test(text)) return widthOfPiece(text);
  // tmux gives each code point its own width, so every consonant of a conjunct takes a column.
  const pieces = charactersOf(text).flatMap((character) => (FUSED.test(character) ? character : [...character]));
  return pieces.reduce((sum, piece) => sum + widthOfPiece(piece), 0);
}

/** To measure is slow, and a script has few code points. */
const widths = new Map<string, number>();

function widthOfPiece(piece: string): number {
  const width = widths.get(piece) ?? measure(piece);
  if (/^.$/su.test(piece)) widths.set(piece, width);
  return width;
}

/** Whether terminals could disagree on its width. */
export const mayMisalign = (text: string): boolean => !NARROW.test(text);

/** Cuts one line of plain text to this many terminal columns. */
export function clip(text: string, columns: number): string {
  if (stringWidth(text) <= columns) return text;
  if (NARROW.test(text)) return columns > 0 ? `${text.slice(0, columns - 1)}…` : "";
  let kept = "";
  let used = 0;
  for (const { segment } of graphemesOf(text)) {
    used += stringWidth(segment);
    if (used >= columns) break;
    kept += segment;
  }
  return columns > 0 ? `${kept}…` : "";
}

/** Cuts or pads it to exactly this many. */
export function toWidth(text: string, columns: number): string {
  if (text.length <= columns && NARROW.test(text)) return text.padEnd(columns);
  const clipped = clip(text, columns);
  return clipped + " ".repeat(Math.max(0, columns - stringWidth(clipped)));
}

/** Breaks one line wherever it reaches this many columns, as a terminal would. */
export function chop(text: string, columns: number): string[] {
  // No character takes more than two, and to measure is slow.
  if (text.length * 2 <= columns || stringWidth(text) <= columns) return [text];
  const pieces = NARROW.test(text) ? text : charactersOf(text);
  const lines: string[] = [];
  let line = "";
  let used = 0;
  for (const piece of pieces) {
    const width = stringWidth(piece);
    if (used + width > columns && line) {
      lines.push(line);
      line = "";
      used = 0;
    }
    line += piece;
    used += width;
  }
  return [...lines, line];
}

/** What a person sees as single characters. */
export function charactersOf(text: string): string[] {
  const characters: string[] = [];
  for (let [at, size] = [0, SLICE]; at < text.length; ) {
    const found = Array.from(graphemesOf(text.slice(at, at + size)), ({ segment }) => segment);
    // The cut may have split the last one, or half of a surrogate pair from the one before.
    const sure = at + size >= text.length ? found : found.slice(0, -2);
    characters.push(...sure);
    at += sure.join("").length;
    size = sure.length > 0 ? SLICE : 2 * size;
  }
  return characters;
}

/** Breaks plain text into lines of at most this many columns, between words where it can. */
export function wrap(text: string, columns: number): string[] {
  return text.split("\n").flatMap((paragraph) => {
    const lines = [""];
    const pieces = paragraph
      .split(/(?<= )/)
      .flatMap((word) => (stringWidth(word) > columns ? chop(word, columns) : word));
    for (const piece of pieces) {
      const joined = `${lines.at(-1)}${piece}`;
      if (stringWidth(joined.trimEnd()) > columns) lines.push(piece);
      else lines[lines.length - 1] = joined;
    }
    return lines.map((line) => line.trimEnd());
  });
}

export const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, stringWidth(text)), 0);
