import { shownTask } from "../../app/live/shown-task.ts";
import { waves } from "../../core/graph.ts";
import type { TaskState } from "../../core/state.ts";
import { listed } from "../../core/text.ts";
import { gap, span } from "../../terminal/spans.ts";
import { whyWaiting } from "../../views/outlook.ts";
import { remarkOn } from "../../views/view.ts";
import { table } from "../draw/table.ts";
import { idOf, idWidth, stateOf } from "../draw/task-cells.ts";
import { mostPressing, type PanelTaskRow, rowOf, type Surface } from "./surface.ts";

/** Deeper than this, the tree shows only its last levels. */
const MAX_DEPTH = 8;

interface TreeRow extends PanelTaskRow {
  /** For each level above it and then itself, whether more rows follow on that level. */
  trunk: boolean[];
  /** The dependencies that the tree does not show. */
  others: string[];
}

/** The dependency graph as a tree: each task hangs under the dependency that can land last. */
export const tasks: Surface<TreeRow> = {
  names: ["Plans/Tasks", "Tasks"],
  empty: "No tasks yet.",
  first: mostPressing,
  rows: ({ digest }) => tree(digest.tasks),

  drawing(model, columns, height) {
    const { state, plan, digest, live, filter, rows } = model;
    const stacked = columns < 50 || (columns < 70 && rows.length * 2 <= height);
    const { row, heading } = table(
      [
        { title: "TASK, UNDER WHAT IT DEPENDS ON", share: 5 },
        { title: "STATE", width: 11, from: 90 },
        { title: "WHY", share: 4 },
      ],
      columns,
    );
    const names = [...state.plans.keys()];
    const others = names.length > 1 ? ` (plan ${names.indexOf(plan?.plan ?? "") + 1} of ${names.length})` : "";
    return {
      title: `${plan?.path ?? "Tasks"}${others}`,
      aside: others ? [span("[ ]", "bold"), span(" other plans", "quiet")] : [],
      heading: columns >= 70 ? heading : undefined,
      linesPerRow: stacked ? 2 : 1,
      row({ task, trunk: whole, others: also }) {
        const view = shownTask(model, task);
        // With rows filtered out, the lines would join the wrong tasks.
        const trunk = filter ? [] : whole.slice(-Math.floor(columns / 12));
        const fork = (more: boolean) => (more ? "├─" : "└─");
        const upright = (more: boolean) => (more ? "│ " : "  ");
        const lines = trunk.map((more, level) => (level < trunk.length - 1 ? upright : fork)(more)).join("");
        const name = [span(lines, "quiet"), ...idOf(view, idWidth(digest, columns)), gap(1), span(view.title)];
        if (also.length > 0) name.push(span(` +${listed(also, 3)}`, "quiet"));
        const waits = plan && view.status === "pending";
        const why = span(waits ? whyWaiting(state, plan, task, digest.underWay, live) : remarkOn(view), "quiet");
        const stateOrWhy = [why.text ? why : stateOf(view)];
        if (stacked) return [name, [span(trunk.map(upright).join(""), "quiet"), gap(2), ...stateOrWhy]];
        return [row([name, [stateOf(view)], columns >= 90 ? [why] : stateOrWhy])];
      },
    };
  },
};

function tree(all: TaskState[]): TreeRow[] {
  const waveOf = waves(all.map(({ spec }) => spec));
  const parentOf = ({ spec }: TaskState) =>
    waveOf.has(spec.id)
      ? spec.dependencies.findLast((id) => waveOf.get(id) === (waveOf.get(spec.id) ?? 0) - 1)
      : undefined;
  const children = new Map<string | undefined, TaskState[]>();
  for (const task of all) {
    const siblings = children.get(parentOf(task)) ?? [];
    children.set(parentOf(task), siblings);
    siblings.push(task);
  }
  const branches: TreeRow[] = [];
  // A chain can be longer than the call stack is deep.
  const stack = (children.get(undefined) ?? []).map((task) => ({ task, trunk: [] as boolean[] })).reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { task, trunk } = next;
    branches.push({ ...rowOf(task), trunk, others: task.spec.dependencies.filter((id) => id !== parentOf(task)) });
    for (const [index, child] of (children.get(task.task) ?? []).toReversed().entries()) {
      stack.push({ task: child, trunk: [...trunk, index > 0].slice(-MAX_DEPTH) });
    }
  }
  return branches;
}
