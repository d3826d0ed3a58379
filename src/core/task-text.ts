import type { TaskSpec } from "./task.ts";

/** An edit of a task may lose this share of its words. To take a task for a new one only costs a fresh start. */
const LOST_BY_AN_EDIT = 0.1;

/** Those of its title, and those of the rest. Its criteria are left out, since many tasks share theirs. */
export const wordsOf = ({ title, description, items = [] }: TaskSpec): string[][] =>
  [title, [description, ...items.map(({ text }) => text)].join(" ")].map((text) => [
    ...new Set(text.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]+/gu)),
  ]);

/** Whether a task is the one that had these words, however it has been added to or corrected since. */
export function isSameTask(formerWords: string[][], spec: TaskSpec): boolean {
  const words = new Set(wordsOf(spec).flat());
  const isKept = (word: string) => words.has(word) || [...words].some((other) => isSlipFor(word, other));
  return formerWords.every((part) => part.filter((word) => !isKept(word)).length <= LOST_BY_AN_EDIT * part.length);
}

/** Whether one word is the other with letters swapped, or with one more. */
function isSlipFor(word: string, other: string): boolean {
  if (Math.min(word.length, other.length) < 3 || /\d/.test(word + other)) return false;
  const [short = "", long = ""] = [word, other].sort((a, b) => a.length - b.length);
  if (short.length === long.length) return [...short].sort().join("") === [...long].sort().join("");
  return [...long].some((_, at) => long.slice(0, at) + long.slice(at + 1) === short);
}

/** The task with the secrets in its text blanked. */
export const blankedSpec = (spec: TaskSpec, redact: (text: string) => string): TaskSpec => ({
  ...spec,
  title: redact(spec.title),
  description: redact(spec.description),
  criteria: spec.criteria.map(redact),
  testSteps: spec.testSteps.map(redact),
  ...(spec.context && { context: redact(spec.context) }),
  ...(spec.items && { items: spec.items.map((item) => ({ ...item, text: redact(item.text) })) }),
});
