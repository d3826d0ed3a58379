import { keyFilesOf } from "../core/planning.ts";
import { statusesIn, statusOf } from "../core/queries.ts";
import { sharedKeyFile, waitsFor } from "../core/schedule.ts";
import { holdsSlot } from "../core/slots.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { plainStatus } from "../core/task.ts";
import { count, listed } from "../core/text.ts";
import { WHY_LEFT_OUT } from "./view.ts";

/** Why a pending task has not started, in the scheduler's own order of reasons. `underWay` have an execution. */
export function whyWaiting(
  state: State,
  plan: PlanState,
  task: TaskState,
  underWay: TaskState[],
  running: boolean,
): string {
  if (task.leftOut) return WHY_LEFT_OUT[task.leftOut];
  const open = waitsFor(task.spec, statusesIn(plan)).flatMap((id) => plan.tasks.get(id) ?? []);
  const named = (other: TaskState) =>
    ["pending", "in_progress"].includes(statusOf(other))
      ? other.task
      : `${other.task} (${plainStatus(statusOf(other))})`;
  if (open.length > 0) return `waits for ${listed(open.map(named), 4)}`;
  if (!running) return "ready, once a run is going";
  if (state.paused) return "ready, but the run is paused";
  for (const other of underWay.filter((candidate) => statusOf(candidate) === "in_progress")) {
    const file = sharedKeyFile(keyFilesOf(task), keyFilesOf(other));
    if (file) return `shares ${file} with ${other.task}`;
  }
  const slots = state.run?.terms?.maxParallel;
  if (slots && underWay.filter((other) => holdsSlot(state, plan, other)).length >= slots)
    return `ready; ${count(slots, "slot")}, none free`;
  return state.run?.held ? `ready, but ${state.run.held}` : "ready";
}
