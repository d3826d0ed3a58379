import { IDLE_PHASES } from "../core/fold/record.ts";
import { waves } from "../core/graph.ts";
import { keyFilesOf } from "../core/planning.ts";
import { isWorking, statusesIn, statusOf } from "../core/queries.ts";
import { sharedKeyFile, waitsFor } from "../core/schedule.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { plainStatus } from "../core/task.ts";
import { count, listed } from "../core/text.ts";
import { WHY_LEFT_OUT } from "./view.ts";

/** Why a pending task has not started, in the scheduler's own order of reasons. `underWay` have an execution. */
export function whyWaiting(
  state: State,
  plan: PlanState,
  task: TaskState,
  underWay: TaskState[],
  running: boolean,
): string {
  if (task.leftOut) return WHY_LEFT_OUT[task.leftOut];
  const open = waitsFor(task.spec, statusesIn(plan)).flatMap((id) => plan.tasks.get(id) ?? []);
  const named = (other: TaskState) =>
    ["pending", "in_progress"].includes(statusOf(other))
      ? other.task
      : `${other.task} (${plainStatus(statusOf(other))})`;
  if (open.length > 0) return `waits for ${listed(open.map(named), 4)}`;
  if (!running) return "ready, once a run is going";
  if (state.paused) return "ready, but the run is paused";
  for (const other of underWay.filter((candidate) => statusOf(candidate) === "in_progress")) {
    const file = sharedKeyFile(keyFilesOf(task), keyFilesOf(other));
    if (file) return `shares ${file} with ${other.task}`;
  }
  const slots = state.run?.terms?.maxParallel;
  if (slots && underWay.filter(isWorking).length >= slots) return `ready; ${count(slots, "slot")}, none free`;
  return state.run?.held ? `ready, but ${state.run.held}` : "ready";
}

const IDLE = new Set(Object.values(IDLE_PHASES));

/** The time that its latest execution has spent on anything but waiting for a person, a usage limit or a run. */
const workedMs = ({ phases, endedAtMs }: TaskState, nowMs: number): number =>
  phases.reduce(
    (sum, { doing, atMs }, index) =>
      sum + (IDLE.has(doing) ? 0 : (phases[index + 1]?.atMs ?? endedAtMs ?? nowMs) - atMs),
    0,
  );

/** The median working time of those that have landed; undefined if none has. */
export function typicalMsOf(tasks: Iterable<TaskState>): number | undefined {
  const times = [...tasks].filter((task) => task.landing && !task.execution).map((task) => workedMs(task, 0));
  return times.sort((a, b) => a - b)[Math.floor(times.length / 2)];
}

/**
 * Returns the way to ask how much working time is left; null until a task has landed to go by. Each task is taken
 * to need the median so far. The answer is the longer of the slots' share of the work and the longest chain.
 */
export function estimator(tasks: TaskState[], slots: number): ((nowMs: number) => number) | null {
  const typicalMs = typicalMsOf(tasks);
  if (typicalMs === undefined) return null;
  const statuses = new Map(tasks.map((task) => [task.task, statusOf(task)]));
  const open = tasks.filter((task) => !task.leftOut && (task.execution || statusOf(task) === "pending"));
  // A task behind a failed or skipped one gets no wave, and will not run.
  const waveOf = waves(
    open.map(({ spec }) => ({ id: spec.id, dependencies: waitsFor(spec, (id) => statuses.get(id)) })),
  );
  if (waveOf.size === 0) return null;
  const depth = [...waveOf.values()].reduce((most, wave) => Math.max(most, wave));
  const underWay = open.filter(({ execution }) => execution);
  return (nowMs) => {
    // One that is overdue is taken to need a quarter of its time again.
    const left = underWay.map((task) => workedMs(task, nowMs)).map((ms) => Math.max(ms / 4, typicalMs - ms));
    const workMs = left.reduce((sum, ms) => sum + ms, (waveOf.size - underWay.length) * typicalMs);
    const firstWaveMs = left.length > 0 ? Math.max(...left) : typicalMs;
    return Math.max(workMs / slots, firstWaveMs + (depth - 1) * typicalMs);
  };
}
