import type { Facts } from "../../app/live/facts.ts";
import { machineRows } from "../../app/live/machines.ts";
import { shownTask } from "../../app/live/shown-task.ts";
import { duration } from "../../core/text.ts";
import type { Line } from "../../terminal/spans.ts";
import { DOT, gap, joined, span, spread } from "../../terminal/spans.ts";
import { agentAndMachine } from "../../views/machines.ts";
import { slotsInUse, workedOn } from "../../views/surfaces.ts";
import { table } from "../draw/table.ts";
import { costOf, idOf, idWidth, stateOf, tokensOf } from "../draw/task-cells.ts";
import { mostPressing, type PanelTaskRow, rowOf, type Surface } from "./surface.ts";

/** Those that need a look come first, since not all may fit. */
function machineLines(facts: Facts, columns: number, most: number): Line[] {
  const all = machineRows(facts).sort((a, b) => Number(b.isAmiss) - Number(a.isAmiss));
  if (all.length === 0 || most < 1) return [];
  const { row, heading } = table(
    [
      { title: "MACHINE", share: 2 },
      { title: "STATE", width: 11 },
      { title: "AGENTS", width: 6, align: "right" },
      { title: "LOAD", width: 21, from: 64 },
      { title: "CONTACT", width: 10, align: "right" },
      { title: "TAGS", share: 2, from: 90 },
    ],
    columns,
  );
  const lines = all
    .slice(0, most)
    .map(({ name, state, isAmiss, agents, load, contact, tags }) =>
      row([
        [span(name)],
        [span(state, isAmiss ? "bad" : "quiet")],
        ...[agents, load, contact, tags].map((text) => [span(text)]),
      ]),
    );
  return [heading, ...lines, all.length > most ? [span(`and ${all.length - most} more`, "quiet")] : []];
}

/** Who is at work on what, and then who has been. */
export const workers: Surface<PanelTaskRow> = {
  names: ["Workers"],
  empty: "No agent has started yet.",
  first: mostPressing,

  rows: ({ digest }) => workedOn(digest).map(rowOf),

  drawing(facts, columns, height) {
    const { state, digest, nowMs, live, activeAtMs } = facts;
    const { row, heading } = table(
      [
        { title: "  TASK", width: Math.max(4, idWidth(digest, columns)) + 2 },
        { title: "", share: 3, from: 110 },
        { title: "AGENT", share: state.run?.terms?.fleet ? 3 : 1 },
        { title: "MODEL", share: 2 },
        { title: "STATE", width: 11 },
        { title: "ACTIVE", width: 9, align: "right" },
        { title: "TOKENS I/O", width: 11, align: "right" },
        { title: "COST", width: 6, align: "right" },
      ],
      columns,
    );
    const stacked = columns < 72;
    const busy = slotsInUse(state, digest);
    const slots = state.run?.terms?.maxParallel;
    return {
      title: live && slots ? `Workers: ${busy} of ${slots} slots` : "Workers",
      aside: live ? [span("+ -", "bold"), span(" change", "quiet")] : [],
      preface: machineLines(facts, columns, Math.floor(height / 2) - 2),
      heading: stacked ? undefined : heading,
      linesPerRow: stacked ? 3 : 1,
      row({ task }) {
        const view = shownTask(facts, task);
        const atMs = task.execution ? activeAtMs(task) : task.endedAtMs;
        const active = span(
          atMs === null ? "" : `${duration(nowMs - atMs).replace(/(?<=\d\dm)\d+s/, "")} ago`,
          "quiet",
        );
        const id = idOf(view, idWidth(digest, columns));
        const agent = span(agentAndMachine(task));
        const model = span(
          task.worker?.model ?? (task.worker && task.worker.agent !== "human" ? "its default" : ""),
          "quiet",
        );
        const tokens = tokensOf(task);
        const cost = costOf(task, task.worker !== null);
        if (!stacked)
          return [row([id, [span(view.title)], [agent], [model], [stateOf(view)], [active], [tokens], [cost]])];
        return [
          spread([...id, gap(1), stateOf(view)], [active], columns),
          [gap(2), ...joined([[agent], model.text !== "" && [model]], DOT)],
          [
            gap(2),
            ...joined(
              [
                cost.text === "?" ? [span("cost unknown", "quiet")] : [cost],
                tokens.text !== "" && [tokens, span(" tokens", "quiet")],
              ],
              DOT,
            ),
          ],
        ];
      },
    };
  },
};
