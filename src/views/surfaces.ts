import { assertDefined } from "../core/errors.ts";
import { inReview, planOf, statusOf } from "../core/queries.ts";
import { describeConcerns } from "../core/review-flags.ts";
import { holdsSlot } from "../core/slots.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { runSummaryOf } from "./run-summary.ts";

// What the panel's and the browser's surfaces list.

type Under = Record<"tasks" | "underWay", TaskState[]>;

export const PLACES = { worktree: "its commit", queue: "merged tree", asked: "on request" };

/** What a filter searches. */
export const textOfTask = (task: TaskState): string =>
  `${task.task} ${task.spec.title} ${statusOf(task)} ${task.worker?.agent ?? ""}`;

/** What waits for a person's verdict, what is flagged, what landed unproven, and the checks, the failed ones first. */
export const complianceOf = (tasks: TaskState[]) => ({
  queue: tasks.filter((task) => inReview(task) || statusOf(task) === "human_loop"),
  flagged: tasks.flatMap((task) => describeConcerns(task.concerns).map((what) => ({ task, what }))),
  unverified: tasks.filter(({ landing, execution }) => landing && !landing.verified && !execution),
  results: tasks
    .flatMap((task) => task.checks.map((check) => ({ task, check })))
    .sort((a, b) => Number(a.check.passed) - Number(b.check.passed) || b.check.atMs - a.check.atMs),
});

/** The tasks under way, and then those that have had an agent, the latest first. */
export const workedOn = ({ tasks, underWay }: Under): TaskState[] => [
  ...underWay,
  ...tasks
    .filter(({ worker, execution }) => worker && !execution)
    .sort((a, b) => (b.endedAtMs ?? 0) - (a.endedAtMs ?? 0)),
];

export const slotsInUse = (state: State, { underWay }: Under): number =>
  underWay.filter((task) => holdsSlot(state, assertDefined(planOf(state, task)), task) && !task.execution?.byPerson)
    .length;

/** What there is to go through: the changes that wait for approval, and then those that landed and are not yet kept. */
export function toWalk({ state, plan }: { state: State; plan: PlanState | undefined }): TaskState[] {
  if (!plan) return [];
  const { waiting, landed } = runSummaryOf(state, plan);
  const offered = waiting.filter(({ kind, task }) => kind === "approval" && task.execution);
  return [...offered, ...landed.filter(({ kept }) => !kept)].map(({ task }) => task);
}
