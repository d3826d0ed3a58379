import type { Event } from "./events.ts";
import type { Execution, PlanState, TaskState } from "./state.ts";
import { itemsToDo, type TaskSpec, wordingOf } from "./task.ts";

const NOT_RUN = { attempts: 0, startedAtMs: null, endedAtMs: null, reason: null, report: null, landing: null };

export const newTask = ({ plan, generation }: PlanState, spec: TaskSpec): TaskState => ({
  plan,
  generation,
  task: spec.id,
  spec,
  resting: "pending",
  seen: null,
  ticks: null,
  leftOut: null,
  assignment: null,
  edited: false,
  slug: null,
  execution: null,
  costUsd: null,
  unpriced: false,
  messages: new Map(),
  tokens: { input: 0, output: 0 },
  spending: [],
  assignee: null,
  worker: null,
  checks: [],
  logs: [],
  phases: [],
  needySinceMs: null,
  ...NOT_RUN,
});

export function evolveTask(task: TaskState, event: Event): void {
  switch (event.type) {
    case "task_defined":
      task.spec = event.spec;
      break;
    case "status_seen":
      task.seen = event.status;
      task.ticks = event.ticks ?? null;
      break;
    case "task_edited":
      task.edited = event.edited;
      break;
    case "status_set":
      if (task.execution) task.endedAtMs = event.atMs;
      task.resting = event.status;
      task.execution = null;
      task.reason = event.reason ?? null;
      task.assignment = null;
      task.edited = false;
      break;
    case "task_started": {
      const { pipeline, byPerson } = event;
      // What a person has said holds until the task lands.
      task.messages = new Map([...task.messages].filter(([, { kind }]) => kind === "steer" && !task.landing));
      Object.assign(task, NOT_RUN);
      task.slug = event.slug;
      task.assignment = {
        wording: wordingOf(task.spec),
        items: task.spec.items && itemsToDo(task.spec).map(({ id }) => id),
      };
      task.edited = false;
      task.startedAtMs = event.atMs;
      task.execution = {
        pipeline,
        byPerson,
        costUsd: 0,
        setbacks: 0,
        charged: new Set(),
        steps: new Map(),
        needs: new Map(),
        proofs: new Map(),
        proposal: null,
      };
      break;
    }
    case "task_ended":
      task.resting = event.status;
      task.execution = null;
      task.reason = event.reason;
      task.endedAtMs = event.atMs;
      break;
    case "turn_closed":
      task.report = event.report;
      break;
    case "task_assigned":
      task.assignee = event.agent;
      break;
    case "task_landed":
      task.landing = event.landing;
      task.assignee = null;
      break;
  }
  if (task.execution) evolveExecution(task.execution, event);
}

function evolveExecution(execution: Execution, event: Event): void {
  const { steps, needs } = execution;
  switch (event.type) {
    case "step_started":
      steps.set(event.key, { kind: event.kind, notes: new Map(), result: null });
      break;
    case "step_noted":
      steps.get(event.key)?.notes.set(event.name, event.value);
      break;
    case "step_ended": {
      const step = steps.get(event.key);
      if (step) steps.set(event.key, { kind: step.kind, notes: new Map(), result: event.result });
      break;
    }
    case "need_raised":
      needs.delete(event.source);
      needs.set(event.source, event.need);
      break;
    case "need_cleared":
      needs.delete(event.source);
      break;
    case "usage_reported":
      execution.costUsd += event.usage.costUsd ?? 0;
      break;
    case "turn_closed":
      execution.setbacks = 0;
      break;
    case "tree_proven":
      execution.proofs.set(event.tree, event.commands);
      break;
    case "landing_proposed":
      execution.proposal = event.landing;
      break;
  }
}
