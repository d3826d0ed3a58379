import { parse, TomlError } from "smol-toml";
import { UserError } from "../core/errors.ts";

const USUAL_FIX = 'Write each setting once, as key = value, with text in straight quotes: checks = ["npm test"].';

/** What copying and saving do to a line, often unseen. */
const SLIPS: [RegExp, string][] = [
  [/\r./, "Its lines end in a carriage return alone. Save it with LF or CRLF."],
  [/^\s*```/, "Remove the Markdown fence."],
  [/\u00a0/, "The line holds a no-break space. Type a plain one."],
];

export function parseToml(text: string, file: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace(/^Invalid TOML document: /, "");
    const line = text.split("\n")[error.line - 1] ?? "";
    const fix = SLIPS.find(([sign]) => sign.test(line))?.[1] ?? USUAL_FIX;
    // The line itself is never shown, because it may hold a secret.
    throw new UserError(`${file}:${error.line}:${error.column}: invalid TOML: ${cause}. ${fix}`);
  }
}
