import { stacks } from "../config/settings.ts";
import { type Stack, scoped } from "../core/events.ts";
import { statusesIn, statusOf } from "../core/queries.ts";
import { awaitedBy, carriedIn, isStackingFutile, queueOf } from "../core/queue.ts";
import { waitsFor } from "../core/schedule.ts";
import { hasReported } from "../core/slots.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { plainStatus } from "../core/task.ts";
import type { Uses } from "./context.ts";

// With `stack = true`, a task starts on the work of its prerequisites while that is being checked.

export interface Stackable {
  task: TaskState;
  chain: number;
  stack: Stack;
  /** The tasks whose work that commit holds, and that have yet to land. */
  holds: string[];
}

/** The tasks that wait only for work which is in the landing queue, has not failed, and needs no person. */
export function stackable({ services, readyIndexOf }: Uses<"services" | "readyIndexOf">, plan: PlanState): Stackable[] {
  if (plan.queue.size === 0 || !stacks(services.forPlan(plan).settings) || isStackingFutile(plan)) return [];
  const carried = carriedIn(queueOf(plan));
  const ids = [...carried.keys()];
  return readyIndexOf(plan)
    .readyAfter(ids)
    .flatMap(({ task, chain }) => {
      const on = waitsFor(task.spec, statusesIn(plan));
      const holds = ids.slice(0, ids.findLastIndex((id) => on.includes(id)) + 1);
      const commit = carried.get(holds.at(-1) ?? "");
      // With no checks it lands in a moment.
      const isChecked = plan.checks.length > 0 || on.some((id) => plan.tasks.get(id)?.spec.checks.length);
      return commit && isChecked ? { task, chain, stack: { on, commit }, holds } : [];
    });
}

/**
 * Puts a stacked task back once what it stands on will not land by itself. While that only waits for a person, the
 * task's agent may finish first. Returns whether it has.
 */
export function putBackIfStranded({ journal }: Uses<"journal">, plan: PlanState, task: TaskState): boolean {
  for (const id of awaitedBy(plan, task)) {
    const other = plan.tasks.get(id);
    const status = other && !other.leftOut ? statusOf(other) : "skipped";
    if (status === "in_progress" || (other?.execution && status !== "skipped" && !hasReported(task))) continue;
    const reason = `it was started on the work of ${id}, which is ${plainStatus(status)}; its own is kept`;
    journal.append(scoped(task, { type: "status_set", status: "pending", reason }));
    return true;
  }
  return false;
}
