import type { TaskState } from "../../core/state.ts";
import { timeOfDay } from "../../core/text.ts";
import { type Line, rule, span, verbatim } from "../../terminal/spans.ts";
import { newViewport, type Page } from "../model.ts";

const SHOWN_LOGS = 6;

/** What the task's latest terminals have printed, following the end. With `only`, that one log. */
export function logPage(task: TaskState, only: string | undefined): Page {
  const drawn = new WeakMap<string[], { columns: number; lines: Line[] }>();
  function linesOf(tail: string[], columns: number): Line[] {
    const known = drawn.get(tail);
    const lines = known?.columns === columns ? known.lines : tail.flatMap((text) => verbatim(text, columns));
    drawn.set(tail, { columns, lines });
    return lines;
  }
  return {
    key: "l",
    title: `Log of ${task.task}`,
    task,
    follows: true,
    wide: true,
    viewport: newViewport(),
    lines: ({ tail }, columns) =>
      task.logs
        .filter(({ path }) => only === undefined || path === only)
        .slice(-SHOWN_LOGS)
        .flatMap(({ role, path, atMs }) => [
          rule([span(`${role}, from ${timeOfDay(atMs)}`, "busy")], [], columns),
          ...linesOf(tail(path), columns),
        ]),
  };
}
