import type { ListedTask } from "../core/backlog-edits.ts";
import { waitsFor } from "../core/schedule.ts";
import type { TaskSpec } from "../core/task.ts";

/** The tasks that a run would take up, each with the dependencies that have yet to land. */
export function leftToRun(tasks: ListedTask[]): TaskSpec[] {
  const statuses = new Map(tasks.map(({ spec, status }) => [spec.id, status]));
  return tasks
    .filter(({ status, leftOut }) => (status === "pending" || status === "in_progress") && !leftOut)
    .map(({ spec }) => ({ ...spec, dependencies: waitsFor(spec, (id) => statuses.get(id)) }));
}
