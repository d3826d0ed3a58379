import { plain } from "./text.ts";

export type PatchLineKind = "file" | "note" | "hunk" | "added" | "removed" | "context";

/** A unified diff's lines as plain text, each with what it is. Inside a hunk, `--- x` is a removed line. */
export function patchLines(patch: string): { kind: PatchLineKind; text: string }[] {
  let inHunk = false;
  return patch.split("\n").map((line) => {
    // A carriage return must not hide what stands before it from a reviewer.
    const text = plain(line.replace(/\r$/, "").replaceAll("\r", "␍").replaceAll("\x1b", "␛"));
    if (line.startsWith("diff --git ")) {
      inHunk = false;
      return { kind: "file", text };
    }
    inHunk ||= line.startsWith("@@");
    if (!inHunk) return { kind: "note", text };
    return { kind: BY_FIRST_CHARACTER[line[0] ?? ""] ?? "context", text };
  });
}

const BY_FIRST_CHARACTER: Record<string, PatchLineKind> = { "@": "hunk", "+": "added", "-": "removed" };
