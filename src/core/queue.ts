import type { QueuedCommit, Sha } from "./events.ts";
import { statusOf } from "./queries.ts";
import type { PlanState, TaskState } from "./state.ts";
import { isLanded } from "./task.ts";

// The landing queue as the journal has it. Each task's work is one commit on top of the work ahead of it, and is
// checked there while that is being checked too. All here is pure: `landing/speculation.ts` acts on it.

const MAX_BATCH = 32;

/** A task in the queue. */
export interface Place {
  task: TaskState;
  /** The commit that its work belongs on; null while that of a task ahead has yet to be made. */
  under: Sha | null;
  /** Null unless it is on top of `under`. */
  candidate: QueuedCommit | null;
  /** It was started on work that is not ahead of it, so it must make way. */
  isEarly: boolean;
}

/** Those behind a commit that has failed, or that waits for a person, go on without it. */
const carries = (candidate: QueuedCommit | null): candidate is QueuedCommit =>
  candidate !== null && candidate.standing !== "red" && !candidate.unapproved;

/** The first to land is first. */
export function queueOf(plan: PlanState): Place[] {
  const places: Place[] = [];
  const carried = new Set<string>();
  let under = plan.tip;
  for (const [id, known] of plan.queue) {
    const task = plan.tasks.get(id);
    if (!task || task.leftOut) continue;
    const isEarly = under !== null && awaitedBy(plan, task).some((other) => !carried.has(other));
    const candidate: QueuedCommit | null = !isEarly && known?.onto === under ? known : null;
    places.push({ task, under, candidate, isEarly });
    if (!candidate && !isEarly) under = null;
    if (!carries(candidate)) continue;
    under = candidate.commit;
    carried.add(id);
  }
  return places;
}

/** The tasks whose work this one was started on, and that have yet to land. */
export const awaitedBy = (plan: PlanState, { execution }: TaskState): string[] =>
  execution?.stack?.on.filter((id) => !hasLanded(plan.tasks.get(id))) ?? [];

const hasLanded = (task: TaskState | undefined): boolean =>
  task !== undefined && (task.execution ? task.landing !== null : isLanded(statusOf(task)));

/** The tasks whose work is on its way to landing, each with a commit that holds it and that of those before it. */
export const carriedIn = (queue: Place[]): Map<string, Sha> =>
  new Map(queue.flatMap(({ task, candidate }) => (carries(candidate) ? [[task.task, candidate.commit]] : [])));

/** The task's own place if its commit has passed, or the one behind it whose checks have passed for it. */
export const proverOf = (queue: Place[], { task }: TaskState): Place | undefined =>
  queue.find((place) => place.candidate?.standing === "green" && isFor(place, task));

const isFor = ({ task, candidate }: Place, id: string): boolean =>
  task.task === id || (candidate?.covers.includes(id) ?? false);

/**
 * Null unless it is this task's turn to run the checks. Otherwise, those ahead of it that the run is also for. There
 * are none while each that waits can have a slot of its own.
 */
export function turnOf(queue: Place[], task: TaskState, slots: number): Place[] | null {
  const busy = queue.filter(({ candidate }) => candidate?.standing === "checking" || candidate?.standing === "green");
  const free = slots - busy.filter(({ candidate }) => candidate?.standing === "checking").length;
  const waiting = queue.filter(
    (place) => place.candidate?.standing === "waiting" && !busy.some((other) => isFor(other, place.task.task)),
  );
  const [first] = waiting;
  if (!first || free <= 0) return null;
  if (waiting.length <= free) return waiting.some((place) => place.task === task) ? [] : null;

  const run = [first];
  const behind = queue.slice(queue.indexOf(first) + 1);
  for (const next of behind) {
    if (run.at(-1)?.candidate?.alone || !waiting.includes(next) || next.candidate?.unapproved) break;
    run.push(next);
  }
  // A batch that has failed is halved, until the culprit stands alone.
  const after = behind[run.length - 1];
  const hasFailed = after?.candidate?.standing === "red" && isFor(after, first.task.task);
  const size = Math.min(MAX_BATCH, Math.ceil(waiting.length / free), hasFailed ? Math.ceil(run.length / 2) : Infinity);
  const batch = run.slice(0, size);
  return batch.at(-1)?.task === task ? batch.slice(0, -1) : null;
}

const FEWEST_TO_JUDGE_BY = 3;

/** Most of the latest first attempts have failed, so most of what was stacked on one would need mending too. */
export const isStackingFutile = ({ firstAttempts }: PlanState): boolean =>
  firstAttempts.length >= FEWEST_TO_JUDGE_BY &&
  2 * firstAttempts.filter((passed) => !passed).length > firstAttempts.length;
