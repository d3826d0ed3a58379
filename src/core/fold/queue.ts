import type { Event } from "../events.ts";
import { isProving } from "../slots.ts";
import type { PlanState, TaskState } from "../state.ts";
import { apply, type Reducers } from "./reducers.ts";

const KEPT_FIRST_ATTEMPTS = 10;

function leave({ queue }: PlanState, _event: Event, { task }: TaskState): void {
  queue.delete(task);
}

function noteFirstAttempt(plan: PlanState, { attempts }: TaskState, passed: boolean): void {
  if (attempts === 1) plan.firstAttempts = [...plan.firstAttempts, passed].slice(-KEPT_FIRST_ATTEMPTS);
}

/** Whatever keeps a task from landing takes it out of the queue, so that nobody waits behind it. */
export const QUEUE_REDUCERS = {
  queue_placed({ queue }, { candidate }, { task, execution }) {
    if (execution) queue.set(task, candidate);
  },
  queue_left: leave,
  need_raised: leave,
  status_set: leave,
  task_ended: leave,
  turn_opened: leave,
  step_ended(plan, event, task) {
    const { outcome, sentBack } = event.result;
    if (outcome === "ok") return;
    leave(plan, event, task);
    if (!sentBack && isProving(task.execution?.steps.get(event.key)?.kind ?? "")) noteFirstAttempt(plan, task, false);
  },
  task_landed(plan, event, task) {
    const was = plan.queue.get(task.task)?.commit;
    const now = event.landing.commit;
    leave(plan, event, task);
    noteFirstAttempt(plan, task, true);
    // Its commit may have been made again, as for a signature. Its tree is the same, so those behind it stay as they are.
    const renamed = (commit: string) => (commit === was && now) || commit;
    for (const [id, candidate] of plan.queue)
      if (candidate)
        plan.queue.set(id, { ...candidate, onto: renamed(candidate.onto), commit: renamed(candidate.commit) });
  },
} satisfies Reducers<PlanState, [TaskState]>;

export const evolveQueue = (plan: PlanState, task: TaskState, event: Event): void =>
  apply(QUEUE_REDUCERS, event, plan, task);
