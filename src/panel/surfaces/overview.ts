import { shownTask } from "../../app/live/shown-task.ts";
import { IDLE_PHASES } from "../../core/fold/record.ts";
import { statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { isClosed } from "../../core/task.ts";
import { gap, joined, type Line, type Style, sized, span, spread } from "../../terminal/spans.ts";
import { whyWaiting } from "../../views/outlook.ts";
import { table } from "../draw/table.ts";
import { costOf, idOf, idWidth, stateOf, timeOf } from "../draw/task-cells.ts";
import type { Model } from "../model.ts";
import { mostPressing, type PanelTaskRow, rowOf, type Surface } from "./surface.ts";

type Block = [block: string, style: Style];

const BLOCKS = { agent: ["▆", "busy"], checks: ["▃", "good"], you: ["░", "urgent"] } satisfies Record<string, Block>;
const BLOCK_OF_PHASE: Record<string, Block> = {
  agent: BLOCKS.agent,
  setup: ["▁", "quiet"],
  [IDLE_PHASES.person]: BLOCKS.you,
  [IDLE_PHASES.limit]: ["·", "quiet"],
  [IDLE_PHASES.remote]: ["·", "quiet"],
  [IDLE_PHASES.down]: [" ", "quiet"],
};

/** Every task with a bar over the run's time. They keep the backlog's order, with those that had ended before the run last. */
export const overview: Surface<PanelTaskRow> = {
  names: ["Overview"],
  empty: "No tasks yet.",
  summarises: true,

  first: mostPressing,

  rows({ run, digest: { tasks } }) {
    const isEarlier = (task: TaskState) => isClosed(statusOf(task)) && (task.endedAtMs ?? -1) < (run?.startedAtMs ?? 0);
    return [...tasks.filter((task) => !isEarlier(task)), ...tasks.filter(isEarlier)].map(rowOf);
  },

  drawing(model, columns, height) {
    const { state, plan, live, nowMs, digest, rows } = model;
    const stacked = columns < 70 && rows.length * 2 <= height;
    const { row, heading } = table(
      [
        { title: "", width: idWidth(digest, columns) + 2 },
        { title: "TASK", share: 5 },
        { title: "STATE", width: 11, from: 50 },
        { title: "TIME", width: 6, align: "right", from: 84 },
        { title: "COST", width: 7, align: "right", from: 100 },
        { title: "OVER THE RUN", share: columns < 110 ? 2 : 4, from: 64 },
      ],
      columns,
    );
    const legend = Object.entries(BLOCKS).map(([name, [block, style]]) => [
      span(block, style),
      span(` ${name}`, "quiet"),
    ]);
    return {
      title: "Overview",
      aside: joined(legend, gap(2)),
      heading: columns >= 70 ? heading : undefined,
      linesPerRow: stacked ? 2 : 1,
      row({ task }) {
        const view = shownTask(model, task);
        const id = idOf(view, idWidth(digest, columns));
        const title = span(view.title);
        const time = timeOf(view, nowMs);
        const waits =
          view.status === "pending" && plan && span(whyWaiting(state, plan, task, digest.underWay, live), "quiet");
        const over = (width: number) => {
          if (!waits) return bar(model, task, width);
          return width < 16 ? [] : [waits];
        };
        if (stacked && waits)
          return [
            [...id, gap(1), title],
            [gap(2), waits],
          ];
        if (!stacked) return [row([id, [title], [stateOf(view)], [time], [costOf(task)], over])];
        const facts = [gap(2), ...sized([stateOf(view)], 11), ...bar(model, task, columns - 20)];
        return [
          spread([...id, gap(1), title], columns >= 44 ? [costOf(task)] : [], columns),
          spread(facts, [time], columns),
        ];
      },
    };
  },
};

/** Each cell shows the phase that fills most of its slice of the run. */
function bar({ run, nowMs }: Model, { phases, execution, endedAtMs }: TaskState, columns: number): Line {
  const fromMs = run?.startedAtMs ?? nowMs;
  const cellMs = Math.max(1, nowMs - fromMs) / columns;
  const endMs = execution ? nowMs : (endedAtMs ?? 0);
  const line: Line = [];
  for (let cell = 0; cell < columns; cell++) {
    const startMs = fromMs + cell * cellMs;
    const stopMs = fromMs + (cell + 1) * cellMs;
    let longest: { ms: number; block: Block } = { ms: 0, block: [" ", "quiet"] };
    for (const [index, { doing, atMs }] of phases.entries()) {
      const ms = Math.min(stopMs, phases[index + 1]?.atMs ?? endMs) - Math.max(startMs, atMs);
      if (ms > longest.ms) longest = { ms, block: BLOCK_OF_PHASE[doing] ?? BLOCKS.checks };
    }
    const [text, style] = longest.block;
    const last = line.at(-1);
    if (last?.text.startsWith(text)) last.text += text;
    else line.push({ text, style, graphic: true });
  }
  return line;
}
