import type { ListedTask } from "../core/backlog-edits.ts";
import { isLanded, type TaskSpec } from "../core/task.ts";

/** The tasks that a run would take up, each with the dependencies that have yet to land. */
export function leftToRun(tasks: ListedTask[]): TaskSpec[] {
  const landed = new Set(tasks.flatMap(({ spec, status }) => (isLanded(status) ? spec.id : [])));
  return tasks
    .filter(({ status, leftOut }) => (status === "pending" || status === "in_progress") && !leftOut)
    .map(({ spec }) => ({ ...spec, dependencies: spec.dependencies.filter((id) => !landed.has(id)) }));
}
