import type { Event } from "../events.ts";
import { PLANNING_REDUCERS } from "../planning.ts";
import { evolvePull, type PULL_REDUCERS } from "../pull.ts";
import { planOf, taskOf } from "../queries.ts";
import type { PlanState, State } from "../state.ts";
import { type CHECK_REDUCERS, evolveChecks, type STREAK_REDUCERS } from "./checks.ts";
import { type CONVERSATION_REDUCERS, evolveConversations, type MESSAGE_REDUCERS } from "./conversation.ts";
import { PLAN_REDUCERS, replaceTask } from "./plan.ts";
import { evolveQueue, type QUEUE_REDUCERS } from "./queue.ts";
import { evolveDowntime, evolveRecord, type RECORD_REDUCERS } from "./record.ts";
import { apply } from "./reducers.ts";
import {
  evolveResources,
  type RESOURCE_REDUCERS,
  type TERMINAL_REDUCERS,
  type WORKSPACE_REDUCERS,
} from "./resources.ts";
import { HOLD_REDUCERS, REPOSITORY_REDUCERS } from "./run.ts";
import { type EXECUTION_REDUCERS, evolveTask, type TASK_REDUCERS } from "./task.ts";
import { evolveTime } from "./time.ts";

/**
 * Applies one event. The result depends on the events alone; the state is changed in place because it is large.
 * An event of an unknown type, or of an earlier generation, changes nothing.
 */
export function evolve(state: State, stamped: Event): State {
  // The state keeps the steady clock's times, so the difference of two is a duration.
  const event = stamped.skewMs ? { ...stamped, atMs: stamped.atMs - stamped.skewMs } : stamped;
  state.skewMs = stamped.skewMs ?? 0;
  evolveChecks(state, event);
  evolveDowntime(state, event);
  evolveTime(state, event);
  state.seq = event.seq;
  state.atMs = event.atMs;
  apply(REPOSITORY_REDUCERS, event, state);
  evolveResources(state, event);
  const plan = planOf(state, event);
  if (plan) apply(PLAN_REDUCERS, event, plan);
  const task = taskOf(state, event);
  if (task) {
    evolveTask(task, event);
    evolvePull(task, event);
    apply(PLANNING_REDUCERS, event, task, state);
    evolveConversations(state, task, event);
    evolveRecord(task, event);
  }
  if (plan && task) evolveQueue(plan, task, event);
  if (plan && task && event.type === "task_replaced") replaceTask(state, plan, task, event.earlier);
  if (plan && task) noteUnderWay(plan, task.task);
  apply(HOLD_REDUCERS, event, state);
  return state;
}

type Reduced = keyof (typeof REPOSITORY_REDUCERS &
  typeof HOLD_REDUCERS &
  typeof PLAN_REDUCERS &
  typeof TASK_REDUCERS &
  typeof EXECUTION_REDUCERS &
  typeof RECORD_REDUCERS &
  typeof RESOURCE_REDUCERS &
  typeof WORKSPACE_REDUCERS &
  typeof TERMINAL_REDUCERS &
  typeof CONVERSATION_REDUCERS &
  typeof MESSAGE_REDUCERS &
  typeof CHECK_REDUCERS &
  typeof STREAK_REDUCERS &
  typeof PULL_REDUCERS &
  typeof QUEUE_REDUCERS &
  typeof PLANNING_REDUCERS);

/** The events that no table has. So a new type of event does not compile until it has a reducer, or a reason here. */
export const UNREDUCED: Record<Exclude<Event["type"], Reduced>, string> = {
  task_replaced: "evolve replaces the task, once the tables have had it",
  pull_planned: "evolvePull makes the pull request that the others change",
  command_answered: "its client waits for it",
  guard_tripped: "only the logs tell of it",
  draft_cleared: "only the history tells of it",
  question_asked: "only its client shows it",
  answer_refused: "only its client shows it",
};

function noteUnderWay({ tasks, underWay }: PlanState, id: string): void {
  if (tasks.get(id)?.execution) underWay.add(id);
  else underWay.delete(id);
}
