import { stripVTControlCharacters } from "node:util";

/** Terminal output or anyone's text, reduced to printable characters, tabs and line feeds. */
export function plain(text: string): string {
  if (/^[ -~\n]*$/.test(text)) return text;
  return stripVTControlCharacters(text)
    .split("\n")
    .map(afterLastReturn)
    .join("\n")
    .replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "");
}

// A progress bar redraws its line after a carriage return; only the last drawing is left to read.
function afterLastReturn(line: string): string {
  return line.includes("\r") ? (line.split("\r").findLast((part) => part !== "") ?? "") : line;
}

/** JSON leaves DEL and the C1 controls unescaped, and some terminals obey those. */
export const inertJson = (json: string): string =>
  json.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

const TIDY = /^(?:[!-~]| (?=[!-~]))*$/;

export const oneLine = (text: string): string =>
  text.length < 200 && text[0] !== " " && TIDY.test(text) ? text : plain(text).replace(/\s+/g, " ").trim();

export const shorten = (text: string, maxChars: number): string =>
  text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;

/** Fills each `{{name}}` once, so a value that holds braces stays as it is. */
export const fill = (template: string, values: Record<string, string>): string =>
  template.replace(/\{\{(\w+)\}\}/g, (whole, name: string) => values[name] ?? whole);

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;

export function listed(items: string[], most = 8): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const two = (n: number) => String(n).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds % 60)}s`;
  return `${Math.floor(seconds / 3600)}h${two(Math.floor(seconds / 60) % 60)}m`;
}

/** One word for a POSIX shell, whatever it holds. */
export const shellWord = (word: string): string =>
  /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Compares the first dotted number in each text, such as `tmux 3.3a` against `3.2`. */
export function versionAtLeast(found: string, wanted: string): boolean {
  const parts = (text: string) => (/\d+(\.\d+)+/.exec(text)?.[0] ?? "").split(".").map(Number);
  const have = parts(found);
  for (const [index, need] of parts(wanted).entries()) {
    if ((have[index] ?? 0) !== need) return (have[index] ?? 0) > need;
  }
  return true;
}

/** A moment in local time, with its date if that is not the date of `nowMs`. */
export function clockTime(atMs: number, nowMs: number): string {
  const at = new Date(atMs);
  const now = new Date(nowMs);
  const time = at.toTimeString().slice(0, 5);
  return at.toDateString() === now.toDateString() ? time : `${at.toDateString()} ${time}`;
}

export const dollars = (amount: number): string => `$${amount.toFixed(2)}`;

/** A count in four columns at most, such as 950, 1.2k or 34M. */
export const compact = (n: number): string =>
  new Intl.NumberFormat("en", {
    notation: "compact",
    maximumSignificantDigits: n < 1000 || String(Math.round(n)).length % 3 === 0 ? 3 : 2,
  })
    .format(n)
    .replace("K", "k");

/** A Markdown code block that nothing in the text can close. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

export const bullets = (items: string[]): string =>
  items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`).join("\n");

export const timeOfDay = (atMs: number): string => new Date(atMs).toTimeString().slice(0, 8);

/** The start of a warning that is shown more loudly than the rest. */
export const PERMISSIONS_OFF = "PERMISSIONS ARE OFF";

/** The key as whilly spells it: lower case, with underscores. `keyFiles` and `Key Files` are `key_files`. */
export function normalKey(key: string): string {
  if (/^[a-z_]*$/.test(key)) return key;
  return key
    .trim()
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[\s-]+/g, "_")
    .toLowerCase();
}

/** For comparing text that a terminal or an agent may have wrapped or spaced anew. */
export const squeezed = (text: string): string => text.replace(/\s+/g, "");

export const capital = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

/** Names as a person lists them, with commas between. */
export const commaSeparated = (text: string): string[] => text.split(",").flatMap((name) => name.trim() || []);
