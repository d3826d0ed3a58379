import { assertDefined, UserError } from "../core/errors.ts";
import { inReview, liveCommits, plansOfRun, statusOf, tasksOf } from "../core/queries.ts";
import { choosePlan, requirePlan, requireTask } from "../core/select.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { plainStatus } from "../core/task.ts";
import { shellWord } from "../core/text.ts";
import { isoTime } from "../logs/fields.ts";
import { checkVerdict, type ReviewSheet, reviewSheet } from "../views/review-sheet.ts";
import { type RunSummary, runSummaryOf } from "../views/run-summary.ts";
import { reviewDiff, taskDiff } from "../workspaces/task-diff.ts";
import type { Client, Target, TaskTarget } from "./client.ts";
import { open } from "./client.ts";

/** What waits for review, and what has landed and failed, in the plan and in the others of its run. */
export function reviews(client: Client, options: Target) {
  const { state } = open(client);
  const plan = choosePlan(state, options.plan);
  const plans = [...new Set([...(plan ? [plan] : []), ...(options.plan ? [] : plansOfRun(state))])];
  const queue = plans
    .flatMap((each) =>
      tasksOf(each)
        .filter(inReview)
        .map((task) => ({ task, sheet: assertDefined(reviewSheet(each, task)) })),
    )
    .sort((a, b) => (a.task.needySinceMs ?? 0) - (b.task.needySinceMs ?? 0));
  const summaries = plans.map((each) => ({ plan: each, ...runSummaryOf(state, each) }));
  const data = { reviews: queue.map(({ task, sheet }) => sheetJson(task, sheet)), plans: summaries.map(summaryJson) };
  return { plan, summaries, data };
}

export type PlanReview = RunSummary & { plan: PlanState };

function summaryJson({ plan, landed, failed, waiting, left, costUsd }: PlanReview) {
  const calls = (some: RunSummary["failed"]) => some.map(({ task, kind, text }) => ({ id: task.task, kind, text }));
  return {
    plan: plan.plan,
    landed: landed.map(({ task, risks, kept, lines }) => {
      const commits = liveCommits(task).map(({ commit }) => commit);
      return { id: task.task, title: task.spec.title, commits, lines, risks, kept };
    }),
    failed: calls(failed),
    waiting: calls(waiting),
    left,
    cost_usd: costUsd,
  };
}

export async function reviewOf(client: Client, { id, ...options }: TaskTarget) {
  const { root, state } = open(client);
  const task = requireTask(state, id, options.plan);
  const sheet = reviewSheet(requirePlan(state, task.plan), task);
  if (!sheet)
    throw new UserError(
      `${id} is ${plainStatus(statusOf(task))}, and has nothing to review. To see its change: whilly diff ${shellWord(id)}`,
    );
  const diff = await reviewDiff(root, state, task, sheet);
  return { task, sheet, diff, data: { ...sheetJson(task, sheet), ...diff } };
}

export function diffOf(client: Client, { id, plan }: TaskTarget) {
  const { root, state } = open(client);
  return taskDiff(root, state, requireTask(state, id, plan));
}

const sheetJson = (
  task: TaskState,
  { commit, landed, asks, summary, criteria, steers, points, earlier, checks }: ReviewSheet,
) => ({
  id: task.task,
  title: task.spec.title,
  commit,
  landed,
  since: task.needySinceMs === null ? null : isoTime(task.needySinceMs),
  text: asks,
  summary,
  criteria,
  checks: checks.map((check) => ({
    name: check.name,
    place: check.place,
    verdict: checkVerdict(check),
    ending: check.ending,
  })),
  steers,
  concerns: task.concerns,
  review_points: points,
  earlier,
});
