import { estimator } from "../core/outlook.ts";
import { callOf, costOf, spentUsd, statusOf, tally, tasksOf } from "../core/queries.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { oneLine } from "../core/text.ts";
import { widest } from "../system/width.ts";

export type Digest = ReturnType<typeof digestOf>;

const MAX_ID_COLUMNS = 16;

/** All that takes a pass over every task. It is worked out when the journal grows, never for a key or a frame. */
export function digestOf(state: State, plan: PlanState | undefined) {
  const tasks = plan ? tasksOf(plan) : [];
  const landed = new Set(tasks.filter((task) => isLanded(statusOf(task))).map(({ task }) => task));
  const isReady = (task: TaskState) =>
    statusOf(task) === "pending" && task.spec.dependencies.every((id) => landed.has(id) || !plan?.tasks.has(id));
  return {
    tasks,
    counts: tally(tasks),
    underWay: tasks.filter(({ execution }) => execution),
    /** A new run would find something to do. */
    canGoOn: tasks.some((task) => task.execution || isReady(task)),
    /** Those that call for the person, the oldest call first. */
    calls: tasks.filter(callOf).sort((a, b) => (a.needySinceMs ?? 0) - (b.needySinceMs ?? 0)),
    costUsd: costOf(plan?.tasks.values() ?? []),
    unpriced: tasks.some(({ unpriced }) => unpriced),
    spentUsd: plan ? spentUsd(plan) : 0,
    leftMs: estimator(tasks, state.run?.terms?.maxParallel ?? 1),
    idColumns: Math.min(MAX_ID_COLUMNS, widest(tasks.map(({ task }) => oneLine(task)))),
  };
}
