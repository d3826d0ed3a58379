import { mayMisalign, stringWidth } from "../system/width.ts";
import type { Line, Style } from "./spans.ts";

/** Only the terminal's own colours, and those that can be read on a light theme as well as on a dark one. */
const IN_COLOUR: Record<Style, string> = {
  bold: "1",
  quiet: "2",
  good: "32",
  bad: "31",
  busy: "36",
  urgent: "1;35",
  alarm: "1;7;35",
  badge: "1;7",
};

const WITHOUT_COLOUR: Partial<Record<Style, string>> = {
  bold: "1",
  quiet: "2",
  urgent: "1",
  alarm: "1;7",
  badge: "1;7",
};

/** Some versions of tmux give a skin tone two columns of its own, which would push the end off its text. */
const AFTER_SKIN_TONE = /(?<=\p{Emoji_Modifier})(?![\u200d\ufe0f])/u;

/**
 * One line as terminal output. Terminals disagree on the width of emoji and of some scripts, so after any such text
 * the cursor is put in its column, and a disagreement moves nothing else.
 */
export function paint(line: Line, colour: boolean): string {
  let column = 1;
  const parts = line.map(({ text, style, selected }) => {
    const codes = selected ? "7" : style && (colour ? IN_COLOUR : WITHOUT_COLOUR)[style];
    const pieces = text.split(AFTER_SKIN_TONE).map((piece, index) => {
      const jump = index > 0 ? `\x1b[${column}G` : "";
      column += stringWidth(piece);
      return jump + piece;
    });
    const shown = pieces.join("");
    return `${codes && text ? `\x1b[${codes}m${shown}\x1b[m` : shown}${mayMisalign(text) ? `\x1b[${column}G` : ""}`;
  });
  return parts.join("");
}
