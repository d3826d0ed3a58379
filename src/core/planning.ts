import type { Reducers } from "./fold/reducers.ts";
import { message } from "./messages/index.ts";
import type { State, TaskState } from "./state.ts";
import { type TaskSpec, wordingOf } from "./task.ts";

/** Why a task was not given to an agent, and the question whose answer would change that. */
export interface Refusal {
  by: "rules" | "model";
  reason: string;
  question: string;
}

/** What a person has said to a refusal. With no `answer` they have overruled it. */
export interface Clarification {
  by: string;
  question: string;
  answer: string;
}

/** What a model expects of a task that is to run beside others. It holds while the task has this `wording`. */
interface Forecast {
  wording: string;
  keyFiles: string[];
  contracts: string[];
}

export type PlanningEvent =
  | { type: "gate_refused"; refusal: Refusal }
  | { type: "gate_settled"; clarification: Clarification }
  | { type: "stage_entered"; stage: string }
  /** Its backlog is about to hold these tasks in its place. */
  | { type: "task_split"; into: string[] }
  | { type: "task_foreseen"; forecast: Forecast }
  | { type: "question_asked"; doing: string; agent: string }
  | { type: "answer_refused"; fault: string }
  /** These two begin and end the execution of an inquiry, which is no work and so has no `task_started`. */
  | { type: "inquiry_opened" }
  | { type: "inquiry_closed" };

/** What planning adds to a task's state. */
export interface Planned {
  /** Set while it is skipped for that. */
  refusal: Refusal | null;
  clarifications: Clarification[];
  stage: string | null;
  splitInto: string[];
  forecast: Forecast | null;
}

export const unplanned = (): Planned => ({
  refusal: null,
  clarifications: [],
  stage: null,
  splitInto: [],
  forecast: null,
});

export const PLANNING_REDUCERS = {
  task_started(task) {
    Object.assign(task, { refusal: null, stage: null, splitInto: [] });
  },
  status_set(task) {
    task.refusal = null;
  },
  gate_refused(task, event) {
    task.refusal = event.refusal;
  },
  gate_settled(task, event) {
    task.clarifications.push(event.clarification);
  },
  stage_entered(task, event) {
    task.stage = event.stage;
  },
  task_split(task, event) {
    task.splitInto = event.into;
  },
  task_foreseen(task, event) {
    task.forecast = event.forecast;
  },
  usage_reported(task, event, state) {
    const { inquiry: path } = task.spec;
    const { costUsd } = event.usage;
    if (path === undefined || costUsd === null) return;
    const plan = [...state.plans.values()].find((it) => it.path === path);
    if (plan) plan.planningUsd = (plan.planningUsd ?? 0) + costUsd;
    else state.earlyPlanningUsd.set(path, (state.earlyPlanningUsd.get(path) ?? 0) + costUsd);
  },
} satisfies Reducers<TaskState, [State]>;

export const forecastOf = ({ forecast, spec }: TaskState): Forecast | null =>
  forecast && forecast.wording === wordingOf(spec) ? forecast : null;

/** The files that the backlog names for the task, and those that a model expects it to change. */
export function keyFilesOf(task: TaskState): string[] {
  const expected = forecastOf(task)?.keyFiles;
  return expected ? [...task.spec.keyFiles, ...expected] : task.spec.keyFiles;
}

/** A refusal stands until the task is at rest again. */
export const refusalOf = (task: TaskState): Refusal | null => (task.execution ? null : task.refusal);

export const describeRefusal = ({ reason, question }: Refusal): string =>
  message("gate_refused", { reason, question }).text;

/** All that the Decision Gate reads of a task. */
export const substanceOf = ({ description, criteria, testSteps, items }: TaskSpec): string =>
  JSON.stringify([description, criteria, testSteps, items]);
