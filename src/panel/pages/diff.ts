import { type PatchLineKind, patchLines } from "../../core/patch.ts";
import type { TaskState } from "../../core/state.ts";
import { count } from "../../core/text.ts";
import type { Diff } from "../../git/diff.ts";
import { gap, type Line, rule, type Style, span, spread, verbatim } from "../draw/spans.ts";
import type { Page } from "../model.ts";
import { stillPage } from "./text.ts";

const MAX_LINES = 20_000;
const STYLES: Partial<Record<PatchLineKind, Style>> = { note: "quiet", hunk: "busy", added: "good", removed: "bad" };

/** The files that a task changes, and then its patch. */
export function diffPage(task: TaskState, { files, patch, landed }: Diff & { landed: boolean }): Page {
  const title = `Diff of ${task.task}: ${count(files.length, "file")}, ${landed ? "landed" : "not landed"}`;
  const all = patch.split("\n", MAX_LINES + 1);
  const lines = patchLines(all.slice(0, MAX_LINES).join("\n"));
  return stillPage({ key: "D", title, task }, (columns) => {
    if (files.length === 0) return [[span("It has changed nothing.", "quiet")]];
    const stats = files.map(({ path, added, removed }) => {
      const counts =
        added === null ? [span("binary", "quiet")] : [span(`+${added}`, "good"), gap(1), span(`-${removed}`, "bad")];
      return spread([span(path)], counts, Math.min(columns, 80));
    });
    const body = lines.flatMap(({ kind, text }): Line[] => {
      if (kind === "file")
        return [[], rule([span(/^diff --git "?a\/(.*) "?b\/\1$/.exec(text)?.[1] ?? text, "bold")], [], columns)];
      return kind === "note" && /^(index|---|\+\+\+) /.test(text) ? [] : verbatim(text, columns, STYLES[kind]);
    });
    const cut =
      all.length > MAX_LINES ? [[span(`Cut at ${MAX_LINES} lines. whilly diff has the rest.`, "urgent")]] : [];
    return [...stats, ...body, ...cut];
  });
}
