import { mayMisalign, stringWidth } from "../../system/width.ts";
import type { Line, Style } from "../draw/spans.ts";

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

/**
 * One line as terminal output. Terminals disagree on the width of emoji and of some scripts, so after any such text
 * the cursor is put in its column, and a disagreement moves nothing else.
 */
export function paint(line: Line, colour: boolean): string {
  let column = 1;
  const parts = line.map(({ text, style, selected }) => {
    const codes = selected ? "7" : style && (colour ? IN_COLOUR : WITHOUT_COLOUR)[style];
    column += stringWidth(text);
    return `${codes && text ? `\x1b[${codes}m${text}\x1b[m` : text}${mayMisalign(text) ? `\x1b[${column}G` : ""}`;
  });
  return parts.join("");
}
