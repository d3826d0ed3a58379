import type { Event } from "./events.ts";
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
export interface Forecast {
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

export function evolvePlanning(state: State, task: TaskState, event: Event): void {
  switch (event.type) {
    case "task_started":
      Object.assign(task, { refusal: null, stage: null, splitInto: [] });
      break;
    case "status_set":
      task.refusal = null;
      break;
    case "gate_refused":
      task.refusal = event.refusal;
      break;
    case "gate_settled":
      task.clarifications.push(event.clarification);
      break;
    case "stage_entered":
      task.stage = event.stage;
      break;
    case "task_split":
      task.splitInto = event.into;
      break;
    case "task_foreseen":
      task.forecast = event.forecast;
      break;
    case "usage_reported": {
      const [{ inquiry: path }, { costUsd }] = [task.spec, event.usage];
      if (path === undefined || costUsd === null) break;
      const plan = [...state.plans.values()].find((it) => it.path === path);
      if (plan) plan.planningUsd = (plan.planningUsd ?? 0) + costUsd;
      else state.earlyPlanningUsd.set(path, (state.earlyPlanningUsd.get(path) ?? 0) + costUsd);
      break;
    }
  }
}

export const forecastOf = ({ forecast, spec }: TaskState): Forecast | null =>
  forecast && forecast.wording === wordingOf(spec) ? forecast : null;

/** Those that its backlog names, and those that a model expects. */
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
