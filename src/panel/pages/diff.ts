import type { TaskState } from "../../core/state.ts";
import { count } from "../../core/text.ts";
import type { Diff } from "../../git/diff.ts";
import { gap, type Line, rule, type Style, span, spread, verbatim } from "../../terminal/spans.ts";
import { type PatchLineKind, patchLines } from "../../views/patch.ts";
import type { Page } from "../model.ts";
import { stillPage } from "./text.ts";

const MAX_LINES = 20_000;
const GUTTER = 6;
const STYLES: Partial<Record<PatchLineKind, Style>> = { note: "quiet", hunk: "busy", added: "good", removed: "bad" };

export function diffPage(task: TaskState, diff: Diff & { landed: boolean }): Page {
  const title = `Diff of ${task.task}: ${count(diff.files.length, "file")}, ${diff.landed ? "landed" : "not landed"}`;
  return stillPage({ key: "v", title, task, wide: true }, (columns) =>
    diffLines(diff, columns).map(({ line }) => line),
  );
}

/** The files that a task changes, and then its patch. `place` is a file, or a file and a line. */
export function diffLines({ files, patch }: Diff, columns: number): { line: Line; place?: string }[] {
  if (files.length === 0) return [{ line: [span("It has changed nothing.", "quiet")] }];
  const all = patch.split("\n", MAX_LINES + 1);
  const stats = files.map(({ path, added, removed }) => {
    const counts =
      added === null ? [span("binary", "quiet")] : [span(`+${added}`, "good"), gap(1), span(`-${removed}`, "bad")];
    return { line: spread([span(path)], counts, Math.min(columns, 80)), place: path };
  });
  const body = patchLines(all.slice(0, MAX_LINES).join("\n")).flatMap(({ kind, text, path, number }) => {
    if (kind === "file") return [{ line: [] }, { line: rule([span(path, "bold")], [], columns), place: path }];
    if (kind === "note" && /^(index|---|\+\+\+) /.test(text)) return [];
    const shown = kind === "added" || kind === "context" ? `${number} ` : "";
    return verbatim(text, columns - GUTTER, STYLES[kind]).map((line, nth) => ({
      line: [span((nth === 0 ? shown : "").padStart(GUTTER), "quiet"), ...line],
      place: number === null ? path : `${path}:${number}`,
    }));
  });
  const cut = { line: [span(`Cut at ${MAX_LINES} lines. whilly diff has the rest.`, "urgent")] };
  return [...stats, ...body, ...(all.length > MAX_LINES ? [cut] : [])];
}
