import { inReview, needOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { count, duration } from "../../core/text.ts";
import { gap, type Span, span } from "../../terminal/spans.ts";
import { checkVerdict } from "../../views/review-sheet.ts";
import { complianceOf, PLACES } from "../../views/surfaces.ts";
import { table } from "../draw/table.ts";
import { CHECK_MARKS, idWidth } from "../draw/task-cells.ts";
import { type Row, rowOf, type Surface } from "./surface.ts";

interface ComplianceRow extends Row {
  cells?: { mark: Span; what: string; result: Span; place?: string; took?: string };
}

/** What waits for a person's verdict, what landed unproven, and how each check last went. */
export const compliance: Surface<ComplianceRow> = {
  names: ["Compliance"],
  empty: "No tasks yet.",
  first: (_, rows) => rows.find(({ caption }) => !caption)?.key,

  rows({ digest: { tasks }, plan }) {
    if (!plan) return [];
    const { queue, flagged, unverified, results } = complianceOf(tasks);
    const tally = (verdict: string) => results.filter(({ check }) => checkVerdict(check) === verdict).length;
    const warnings = tally("warning") > 0 ? `, ${count(tally("warning"), "warning")}` : "";
    const none = plan.checks.length === 0 ? "none is configured" : "none has run yet";
    return [
      caption(`Review queue: ${queue.length || "empty"}`),
      ...queue.map((task) =>
        entry(task, "review", {
          mark: span("!", "urgent"),
          what: inReview(task) ? task.spec.title : (needOf(task)?.text ?? ""),
          result: span("awaits you", "urgent"),
        }),
      ),
      ...(flagged.length > 0 ? [caption(`Flagged changes: ${flagged.length}`)] : []),
      ...flagged.map(({ task, what }) => {
        const by = task.landing?.approval?.by;
        const result = by ? span(`approved by ${by}`, "quiet") : span(task.landing ? "landed" : "not landed", "urgent");
        return entry(task, what, { mark: span("?", "urgent"), what, result });
      }),
      ...(unverified.length > 0 ? [caption(`Landed with no check: ${unverified.length}`)] : []),
      ...unverified.map((task) =>
        entry(task, "unverified", {
          mark: span("?", "urgent"),
          what: task.spec.title,
          result: span("unverified", "urgent"),
        }),
      ),
      caption(
        `Checks: ${results.length > 0 ? `${tally("passed")} passed, ${tally("failed")} failed${warnings}` : none}`,
      ),
      ...results.map(({ task, check }) => {
        const { name, place, passed, ending, exitCode, tookMs, log } = check;
        const verdict = checkVerdict(check);
        const mark = CHECK_MARKS[verdict];
        const result = span(passed ? verdict : `${verdict}: ${exitCode ? `exit ${exitCode}` : ending}`, mark.style);
        const cells = {
          mark,
          what: name,
          result,
          place: PLACES[place],
          took: duration(tookMs),
        };
        return { ...entry(task, `${place} ${name}`, cells), log };
      }),
    ];
  },

  drawing({ digest, plan }, columns) {
    const { row } = table(
      [
        { title: "", width: idWidth(digest, columns) + 2 },
        { title: "", share: 3 },
        { title: "", share: 2, from: 44 },
        { title: "", width: 11, from: 64 },
        { title: "", width: 6, align: "right", from: 76 },
      ],
      columns,
    );
    return {
      title: "Compliance",
      aside: [span(`${count(plan?.checks.length ?? 0, "required check")}`, "quiet")],
      row({ caption: text = "", cells, task }) {
        if (!cells) return [[span(text, "bold")]];
        const { mark, what, result, place = "", took = "" } = cells;
        return [
          row([
            [mark, gap(1), span(task?.task ?? "", "bold")],
            [span(what)],
            [result],
            [span(place, "quiet")],
            [span(took, "quiet")],
          ]),
        ];
      },
    };
  },
};

const caption = (text: string): ComplianceRow => ({ key: text, caption: text, text: () => "" });

const entry = (task: TaskState, kind: string, cells: NonNullable<ComplianceRow["cells"]>): ComplianceRow => ({
  key: `${task.task} ${kind}`,
  task,
  cells,
  text: () => `${rowOf(task).text()} ${cells.what} ${cells.result.text}`,
});
