import type { Event } from "../events.ts";
import { callOf, needOf, planOf, taskOf, tasksUnderWay } from "../queries.ts";
import { awaitedBy } from "../queue.ts";
import { isProving } from "../slots.ts";
import type { PlanState, State, TaskState } from "../state.ts";
import { apply, type Reducers } from "./reducers.ts";

/** Where a run's time has gone. Each moment counts for the first of these that was going on. */
export const newTimeSplit = () => ({ agents: 0, checks: 0, setup: 0, person: 0, limits: 0, whilly: 0 });
export type TimeSplit = ReturnType<typeof newTimeSplit>;

/** Of the tasks that were started on work which had yet to land. */
export const newStacking = () => ({ started: 0, savedMs: 0, putBack: 0, wastedMs: 0, wastedUsd: 0 });
export type Stacking = ReturnType<typeof newStacking>;

/** Nobody is looked for in a gap this short, since that takes a pass over all tasks. */
const MOMENT_MS = 500;

function partOf(state: State, ms: number): keyof TimeSplit {
  const isAtWork = [...state.conversations.values()].some(
    ({ person, turn }) => !person && turn?.workingSinceMs != null,
  );
  if (isAtWork) return "agents";
  const roles = [...state.terminals.values()].map(({ role }) => role);
  if (roles.includes("check") || roles.includes("step")) return "checks";
  if (roles.includes("setup")) return "setup";
  if (ms < MOMENT_MS) return "whilly";
  const tasks = tasksUnderWay(state);
  if (state.paused || state.run?.stuck || tasks.some(callOf)) return "person";
  const needs = tasks.flatMap((task) => needOf(task)?.kind ?? []);
  if (needs.includes("ci")) return "checks";
  const isSetBack = [...state.conversations.values()].some(({ setback }) => setback);
  return needs.length > 0 || isSetBack || state.run?.held ? "limits" : "whilly";
}

/** When the task's agents first handed their work in. */
const reportedAtMs = ({ phases }: TaskState, nowMs: number): number =>
  phases.find(({ doing }) => isProving(doing))?.atMs ?? nowMs;

const STACKING_REDUCERS = {
  task_started(stacking, event) {
    if (event.stack) stacking.started++;
  },
  task_landed(stacking, { atMs }, plan, task) {
    const ends = task.execution?.stack?.on.map((id) => plan.tasks.get(id)?.endedAtMs ?? atMs);
    // It would have started when the last of those had landed.
    if (ends) stacking.savedMs += Math.min(Math.max(...ends), reportedAtMs(task, atMs)) - (task.startedAtMs ?? atMs);
  },
  status_set(stacking, { atMs, status }, plan, task) {
    if (status !== "pending" || awaitedBy(plan, task).length === 0) return;
    stacking.putBack++;
    stacking.wastedMs += reportedAtMs(task, atMs) - (task.startedAtMs ?? atMs);
    stacking.wastedUsd += task.execution?.costUsd ?? 0;
  },
} satisfies Reducers<Stacking, [PlanState, TaskState]>;

/** `state` must be as it was before the event. */
export function evolveTime(state: State, event: Event): void {
  const { run } = state;
  if (!run || run.end || run.holder !== state.holder || event.type === "lock_taken") return;
  const ms = Math.max(0, event.atMs - state.atMs);
  if (ms > 0) run.time[partOf(state, ms)] += ms;
  const [plan, task] = [planOf(state, event), taskOf(state, event)];
  if (plan && task) apply(STACKING_REDUCERS, event, run.stacking, plan, task);
}
