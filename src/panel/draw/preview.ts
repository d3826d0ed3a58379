import { inReview } from "../../core/queries.ts";
import { atMost, gap, indented, type Line, paragraph, rule, section, span, verbatim } from "../../terminal/spans.ts";
import { reviewSheet } from "../../views/review-sheet.ts";
import type { Model } from "../model.ts";
import { sheetLines } from "../pages/review.ts";
import { checkLines, standing } from "./standing.ts";

/** The selected task in the room that the list leaves: where it stands, then the end of its output. */
export function preview(model: Model, columns: number, height: number): Line[] {
  const { task, view, row } = model;
  if (!task || !view) return [rule([], [], columns)];
  const inner = columns - 2;
  const title = rule([span(task.task, "bold"), gap(1), span(view.title)], [], columns);
  const sheet = model.plan && !row?.log && inReview(task) && reviewSheet(model.plan, task);
  if (sheet) {
    const lines = [...standing(model, task, view, inner), ...sheetLines(task, sheet, inner)];
    return [title, ...indented(atMost(lines, height - 1, inner))];
  }
  const log = row?.log ?? task.logs.at(-1)?.path;
  const about = [
    ...standing(model, task, view, inner),
    ...(row?.log ? [] : checkLines({ checks: task.checks.slice(-3) }).slice(0, 8)),
  ];
  const room = height - 1 - about.length - 2;
  const output =
    log && room > 0
      ? model
          .tail(log)
          .slice(-room)
          .flatMap((text) => verbatim(text, inner))
          .slice(-room)
      : [];
  const more =
    output.length > 0
      ? section(row?.log ? "The check's output" : "Latest output", output)
      : section(
          "Task",
          room > 0 && task.spec.description !== task.spec.title ? paragraph(task.spec.description, inner) : [],
        );
  return [title, ...indented(atMost([...about, ...more], height - 1, inner))];
}
