// What is worth passing on of a command's output.

import { failedTestsIn } from "./failed-tests.ts";
import { count, plain, shorten } from "./text.ts";

const TAIL = { lines: 80, chars: 8000, lineChars: 500, earlierLines: 40, earlierChars: 4000 };
const DETAIL_LINES = 8;
const PASSED = /^\s*(ok \d|[✓✔√])/;
const FAILURE_WORDS = /\b(error|fail(ed|ure|ing)?|not ok|panic|exception|traceback)\b|[✖✗]/i;

/** The end of a command's output, led by the first lines above it that speak of a failure. */
export function usefulEnd(output: string): string {
  const lines = plain(output)
    .trim()
    .split("\n")
    .map((line) => shorten(line.trimEnd(), TAIL.lineChars));
  let start = lines.length;
  for (let chars = 0; start > 0 && lines.length - start < TAIL.lines && chars < TAIL.chars; ) {
    chars += lines[--start]?.length ?? 0;
  }
  if (start === 0) return lines.join("\n");
  return [...alarmsIn(lines.slice(0, start)), "[… earlier output left out …]", ...lines.slice(start)].join("\n");
}

/** Each line that speaks of a failure, with its heading and the indented lines below it. */
function alarmsIn(lines: string[]): string[] {
  const kept: string[] = [];
  let chars = 0;
  let lastKept = -1;
  let below = 0;
  for (const [index, line] of lines.entries()) {
    const isFailure = FAILURE_WORDS.test(line) && !PASSED.test(line);
    if (!isFailure && (below-- <= 0 || !/^\s/.test(line))) {
      if (line) below = 0;
      continue;
    }
    if (isFailure) below = DETAIL_LINES;
    const heading =
      isFailure && lines.slice(Math.max(lastKept + 1, index - 50), index).findLast((it) => /^# /.test(it));
    kept.push(...(heading ? [heading] : []), line);
    chars = chars + line.length;
    lastKept = index;
    if (kept.length >= TAIL.earlierLines || chars >= TAIL.earlierChars) break;
  }
  return kept;
}

const MOST = { names: 50, detailedChars: 12_000, lastLines: 12 };

/** The failing tests by name, their details, and the last lines. Where no test can be made out, it is the useful end. */
export function failuresFirst(output: string): { text: string; failing: string[] } {
  const lines = plain(output)
    .trim()
    .split("\n")
    .map((line) => shorten(line.trimEnd(), TAIL.lineChars));
  const tests = failedTestsIn(lines);
  if (tests.length === 0) return { text: usefulEnd(output), failing: [] };
  const failing = tests.map(({ name }) => name);
  const named = failing.slice(0, MOST.names).map((name) => `- ${name}`);
  if (failing.length > MOST.names) named.push(`- and ${failing.length - MOST.names} more`);
  let room = MOST.detailedChars;
  const details = tests.flatMap(({ details: own }) => {
    const text = own.join("\n");
    if (own.length < 2 || room <= 0) return [];
    room -= text.length;
    return text;
  });
  const shown = new Set(tests.flatMap(({ details: own }) => own));
  const end = lines.slice(-MOST.lastLines).filter((line) => line && !shown.has(line) && !PASSED.test(line));
  const parts = [`${count(tests.length, "failure")}:\n${named.join("\n")}`, ...details];
  return { text: [...parts, ...(end.length > 0 ? [`It ended with:\n${end.join("\n")}`] : [])].join("\n\n"), failing };
}
