import { isDeepStrictEqual } from "node:util";
import { type EventBody, type NewEvent, scoped } from "./events.ts";
import { statusOf } from "./queries.ts";
import type { PlanState, TaskState } from "./state.ts";
import { isLanded, type Status, type TaskSpec } from "./task.ts";

export interface ListedTask {
  spec: TaskSpec;
  status: Status;
}

/**
 * The events that bring the journal up to the backlog as it now reads. `committed` is the backlog at HEAD: when
 * every status equals that one's, git has put the file back, and a landed task stays landed.
 */
export function backlogEdits(plan: PlanState, listed: ListedTask[], committed: ListedTask[] | null): NewEvent[] {
  const now = new Map(listed.map(({ spec, status }) => [spec.id, status]));
  const putBack = committed?.every(({ spec, status }) => (now.get(spec.id) ?? status) === status) ?? false;
  const events = listed.flatMap((entry) =>
    scoped({ ...plan, task: entry.spec.id }, ...taskEdits(plan.tasks.get(entry.spec.id), entry, putBack)),
  );
  const ids = [...now.keys()];
  return isDeepStrictEqual(ids, plan.order) ? events : [...events, ...scoped(plan, { type: "tasks_listed", ids })];
}

/** Whether the file takes back the status of a task that has landed, which is when `committed` matters. */
export const reopensLanded = (plan: PlanState, listed: ListedTask[]): boolean =>
  listed.some(({ spec, status }) => {
    const task = plan.tasks.get(spec.id);
    return task?.landing && status !== task.seen && status !== statusOf(task);
  });

function taskEdits(task: TaskState | undefined, { spec, status }: ListedTask, putBack: boolean): EventBody[] {
  const edits: EventBody[] = isDeepStrictEqual(task?.spec, spec) ? [] : [{ type: "task_defined", spec }];
  if (status === task?.seen) return edits;
  edits.push({ type: "status_seen", status });
  const current = task ? statusOf(task) : "pending";
  // Only whilly can put a task in progress, so in a file that word asks for a start.
  const wanted = status === "in_progress" ? "pending" : status;
  if (wanted === current || (wanted === "pending" && current === "in_progress")) return edits;
  // Other text under a landed task's id is another task, whoever wrote the file.
  const sameLandedTask = task?.landing && isLanded(current) && task.spec.description === spec.description;
  if (sameLandedTask && (status === "in_progress" || isLanded(status))) return edits;
  if (sameLandedTask && putBack) {
    const text = `${spec.id} stays ${current}: it has landed, and the backlog only went back to its committed statuses. To have it done again, change its description too.`;
    return [...edits, { type: "notice", text }];
  }
  return [...edits, { type: "status_set", status: wanted }];
}
