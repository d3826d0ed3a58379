import { gap, type Line, span } from "../draw/spans.ts";
import type { Moment } from "../timeline.ts";
import type { Row, Surface } from "./surface.ts";

/** The live timeline, the newest first. */
export const events: Surface<Row & { moment: Moment }> = {
  names: ["Events"],
  empty: "Nothing has happened yet.",

  rows: ({ timeline, plan }) =>
    timeline().map((moment) => ({
      key: String(moment.seq),
      task: plan?.tasks.get(moment.task ?? ""),
      moment,
      text: () => moment.text,
    })),

  drawing: (_, columns) => ({
    title: "Events",
    aside: [span("newest first", "quiet")],
    row: ({ moment }) => [momentLine(moment, columns)],
  }),
};

export function momentLine({ atMs, task, text, tone }: Moment, columns: number): Line {
  const time = span(new Date(atMs).toTimeString().slice(0, columns < 50 ? 5 : 8), "quiet");
  const about = task !== null && text.startsWith(`${task}: `) ? task : null;
  const said = span(about ? text.slice(about.length + 2) : text, tone ?? undefined);
  return [time, gap(columns < 50 ? 1 : 2), ...(about ? [span(about, "bold"), gap(1)] : []), said];
}
