import type { Edit } from "../../ports/format.ts";

/** The edits must not overlap. */
export function applied(text: string, edits: Edit[]): string {
  let copied = 0;
  const parts = edits
    .toSorted((a, b) => a.start - b.start)
    .map(({ start, end, text: inserted }) => {
      const part = text.slice(copied, start) + inserted;
      copied = end;
      return part;
    });
  return parts.join("") + text.slice(copied);
}

/** The first so many of `T-1a`, `T-1b`… that are not taken. An id that ends in a letter gets `gap` first. */
export function letteredIds(id: string, wanted: number, taken: string[], gap = "-"): string[] {
  const used = new Set(taken.map((other) => other.toLowerCase()));
  return [..."abcdefghijklmnopqrstuvwxyz"]
    .map((letter) => `${id}${/\d$/.test(id) ? "" : gap}${letter}`)
    .filter((part) => !used.has(part.toLowerCase()))
    .slice(0, wanted);
}
