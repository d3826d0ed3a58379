import type { Report } from "../core/task.ts";
import { plain } from "../core/text.ts";

export const marker = (word: string): string => `<promise>${word}</promise>`;

const COMPLETE = marker("COMPLETE");
const CONTEXT_LETTERS = 20;

/**
 * Whether the output holds the completion marker other than as an echo of the prompt. An echo brings the prompt's
 * own words along, so each occurrence is judged by the letters around it, which survive wrapping and JSON quoting.
 */
export function announcesCompletion(output: string, prompt: string): boolean {
  const echoes = occurrences(prompt).map(({ before, after }) => {
    const sameLine = { before: letters(before.split("\n").at(-1)), after: letters(after.split("\n")[0]) };
    const alone = !sameLine.before && !sameLine.after;
    const context = alone ? { before: letters(before), after: letters(after) } : sameLine;
    return { alone, before: context.before.slice(-CONTEXT_LETTERS), after: context.after.slice(0, CONTEXT_LETTERS) };
  });
  return occurrences(plain(output)).some(({ before, after }) =>
    echoes.every((echo) => {
      const sides = [
        ...(echo.before ? [letters(before).endsWith(echo.before)] : []),
        ...(echo.after ? [letters(after).startsWith(echo.after)] : []),
      ];
      return !(echo.alone ? sides.some(Boolean) : sides.every(Boolean));
    }),
  );
}

function occurrences(text: string): { before: string; after: string }[] {
  const reach = CONTEXT_LETTERS * 20;
  return [...text.matchAll(new RegExp(COMPLETE, "g"))].map(({ index }) => ({
    before: text.slice(Math.max(0, index - reach), index),
    after: text.slice(index + COMPLETE.length, index + COMPLETE.length + reach),
  }));
}

const letters = (text = "") =>
  text
    .replace(/\\u([0-9a-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\[nrt]|[^\p{L}\p{N}]/gu, "");

const ANY_MARKER = marker("(COMPLETE|FAILED|BLOCKED|HUMAN_LOOP)");
const CLOSING_MARKER = new RegExp(`${ANY_MARKER}[\\s*_\`.!]*$`);
const LONE_MARKER = new RegExp(`^[ *_\`]*${ANY_MARKER}[ *_\`]*$`, "m");

/** The result in a final message. A marker counts at its end or on a line of its own; elsewhere it is only mentioned. */
export function reportIn(message: string): Report | null {
  const found = CLOSING_MARKER.exec(message) ?? LONE_MARKER.exec(message);
  if (!found?.[1]) return null;
  return { status: found[1].toLowerCase() as Report["status"], message: message.replace(found[0], "").trim() };
}
