import { plain } from "../core/text.ts";

export type PatchLineKind = "file" | "note" | "hunk" | "added" | "removed" | "context";

interface PatchLine {
  kind: PatchLineKind;
  text: string;
  path: string;
  /** In the new file. A removed line has that of the line which now stands there. */
  number: number | null;
}

/** A unified diff's lines as plain text, each with what and where it is. Inside a hunk, `--- x` is a removed line. */
export function patchLines(patch: string): PatchLine[] {
  let path = "";
  let next: number | null = null;
  return patch.split("\n").map((line) => {
    // A carriage return must not hide what stands before it from a reviewer.
    const text = plain(line.replace(/\r$/, "").replaceAll("\r", "␍").replaceAll("\x1b", "␛"));
    if (line.startsWith("diff --git ")) {
      path = /^diff --git "?a\/(.*) "?b\/\1$/.exec(text)?.[1] ?? text;
      next = null;
      return { kind: "file", text, path, number: null };
    }
    if (line.startsWith("@@")) next = Number(/\+(\d+)/.exec(line)?.[1]);
    if (next === null) return { kind: "note", text, path, number: null };
    const kind = BY_FIRST_CHARACTER[line[0] ?? ""] ?? "context";
    return { kind, text, path, number: /^[ +]/.test(line) ? next++ : Math.max(1, next) };
  });
}

const BY_FIRST_CHARACTER: Record<string, PatchLineKind> = { "@": "hunk", "+": "added", "-": "removed" };
