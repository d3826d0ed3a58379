import type { Event } from "../events.ts";
import { callOf, currentStep, needOf, tasksUnderWay } from "../queries.ts";
import type { Spending, State, TaskState } from "../state.ts";
import type { Usage } from "../task.ts";
import type { Reducers } from "./reducers.ts";
import { apply } from "./reducers.ts";

/** The phases in which a task does no work. */
export const IDLE_PHASES = { person: "waiting", limit: "at a limit", remote: "in CI", down: "no run" };

export const RECORD_REDUCERS = {
  task_started(task) {
    task.phases = [];
    task.checks = [];
  },
  steered(task, { text, atMs }) {
    task.steers.push({ text, atMs });
  },
  conversation_opened(task, event) {
    task.worker = { agent: event.agent, model: event.model ?? null };
  },
  terminal_planned(task, { role, log, atMs }) {
    task.logs.push({ role, path: log, atMs });
  },
  check_ended(task, event) {
    const { name, place } = event.check;
    const others = task.checks.filter((check) => check.name !== name || check.place !== place);
    task.checks = [...others, { ...event.check, atMs: event.atMs }];
  },
  usage_reported(task, event) {
    const { usage, agent = task.worker?.agent ?? null, model = null } = event;
    addUsage(task, usage);
    addUsage(accountOf(task, agent, model), usage);
    if (task.worker && model) task.worker.model ??= model;
  },
} satisfies Reducers<TaskState>;

/** Keeps what people look back on: a task's spending, check results, logs and phases. */
export function evolveRecord(task: TaskState, event: Event): void {
  const { atMs } = event;
  apply(RECORD_REDUCERS, event, task);
  const needy = callOf(task) !== null;
  task.needySinceMs = needy ? (task.needySinceMs ?? atMs) : null;
  notePhase(task, phaseOf(task), atMs);
}

/** Keeps the time between two runs out of the tasks' working time. It takes the state as it was before the event. */
export function evolveDowntime({ plans, run, holder, atMs: lastSeenAtMs }: State, { type, atMs }: Event): void {
  const crashed = type === "lock_taken" && holder !== null;
  if (type !== "run_started" && type !== "run_ended" && !crashed) return;
  // A machine that slept through the deadline ends its run late.
  const downAtMs = Math.min(crashed ? lastSeenAtMs : atMs, run?.terms?.untilMs ?? Infinity);
  for (const task of tasksUnderWay({ plans })) {
    if (callOf(task)) continue;
    if (type === "run_started") notePhase(task, phaseOf(task), atMs);
    else notePhase(task, IDLE_PHASES.down, Math.max(downAtMs, task.phases.at(-1)?.atMs ?? 0));
  }
}

function phaseOf(task: TaskState): string | null {
  if (!task.execution) return null;
  if (callOf(task)) return IDLE_PHASES.person;
  const need = needOf(task);
  if (need?.kind === "limit") return IDLE_PHASES.limit;
  return need?.watched ? IDLE_PHASES.remote : currentStep(task);
}

function notePhase({ phases }: TaskState, doing: string | null, atMs: number): void {
  if (doing && doing !== phases.at(-1)?.doing) phases.push({ doing, atMs });
}

function addUsage(account: Omit<Spending, "agent" | "model">, usage: Usage): void {
  // A call that is only counted may have its tokens told later.
  if (usage.costUsd === null) account.unpriced ||= usage.unread ?? usage.inputTokens + usage.outputTokens > 0;
  else account.costUsd = (account.costUsd ?? 0) + usage.costUsd;
  account.tokens.input += usage.inputTokens;
  account.tokens.output += usage.outputTokens;
}

function accountOf({ spending }: TaskState, agent: string | null, model: string | null): Spending {
  const known = spending.find((account) => account.agent === agent && account.model === model);
  if (known) return known;
  const account = { agent, model, costUsd: null, unpriced: false, tokens: { input: 0, output: 0 } };
  spending.push(account);
  return account;
}
