import type { RequestAnswer } from "../../core/requests.ts";
import { plain, squeezed } from "../../core/text.ts";
import { dialogDescriber } from "../waits.ts";

export const describeDialog = dialogDescriber("Codex", [
  [/trust this folder/i, "whether you trust this repository"],
  [/sign in with/i, "how to log in"],
  [/hooks need review/i, "you to review its hooks"],
]);

/** Codex runs a message that starts with `!` as a shell command, outside its sandbox. A space does not always stop that. */
export const asMessage = (text: string): string => (/^\s*!/.test(text) ? `Message:\n${text}` : text);

/** A space before keeps `/` from being a command, and one after closes the `@` picker. Codex trims both. */
export const asLiteral = (text: string): string => ` ${asMessage(text)} `;

/** The input box starts with `›`, or `!` in shell mode. When empty it shows a dim hint. */
export function draftIn(screen: string): string | null {
  // A side chat is drawn to the right of a bar.
  const lines = screen.split("\n").map((line) => line.replace(/│.*/, ""));
  const top = lines.findLastIndex((line) => /^[›!]/.test(plain(line)));
  const box = lines[top];
  if (box === undefined) return null;
  const [, ...styled] = box.slice(box.search(/[›!]/) + 1).split("\x1b[");
  const hint = styled.filter(startsDim).map((part) => part.slice(part.indexOf("m") + 1));
  const text = plain(box).slice(1).trim();
  if (text !== "" && text === hint.join("").trim()) return null;
  // The box's further lines are indented, and a rule closes it. With no rule, too much is kept rather than too little.
  const below = lines.slice(top + 1).map((line) => plain(line).trimEnd());
  const rule = below.findIndex((line) => line.startsWith("─"));
  const rest = (rule < 0 ? below : below.slice(0, rule)).map((line) => line.replace(/^ {2}/, ""));
  return [plain(box).replace(/^› ?/, "").trimEnd(), ...rest].join("\n").trim();
}

function startsDim(afterEscape: string): boolean {
  const codes = /^([\d;]*)m/.exec(afterEscape)?.[1] ?? "";
  const withoutColours = codes.replace(/\b[34]8;(5;\d+|2;\d+;\d+;\d+)/g, "");
  return withoutColours.split(";").includes("2");
}

/**
 * Codex opens its dialog only once the `PermissionRequest` hook has ended, so a hook that waited for an answer would
 * keep the person from giving one in the pane. A narrow pane wraps the dialog anywhere, so spaces are not compared.
 */
export function answerKeys(screen: string, { request, verdict }: RequestAnswer): string | null {
  if (!("command" in request)) return null;
  // It takes the most that it can, so text that imitates a dialog spoils the match and never makes one.
  const dialog = /^ {2}Would you like to run\b.*?^ {2}\$ (.*)^[› ] 1\. Yes, proceed \(y\)/ms.exec(plain(screen));
  if (squeezed(dialog?.[1] ?? "") !== squeezed(request.command)) return null;
  return verdict === "permit" ? "y" : "n";
}
