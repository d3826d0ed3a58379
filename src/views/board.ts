import { openPullOf } from "../core/pull.ts";
import { currentStep, statusOf } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import type { Status } from "../core/task.ts";

/**
 * The status that a task's card shows. With its pull request open and no agent at work, it is as good as `done`. Null
 * for a task that whilly has not touched or has split, whose card is not whilly's to move.
 */
export function shownStatus(task: TaskState): Status | null {
  const status = statusOf(task);
  if (task.splitInto.length > 0) return null;
  if (task.startedAtMs === null && task.reason === null) return null;
  const isOffered = task.execution && openPullOf(task) && !task.pull?.inherited && currentStep(task) !== "agent";
  return isOffered && status !== "blocked" ? "done" : status;
}
