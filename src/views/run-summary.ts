import { callOf, costOfPlan, liveCommits, statusOf, tasksOf } from "../core/queries.ts";
import { describeConcerns } from "../core/review-flags.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { count } from "../core/text.ts";

const LARGE = { lines: 400, files: 20 };

/** Why the task's landed work deserves a look. Each kind outweighs any amount of those after it. */
export function risksOf(task: TaskState): { text: string; weight: number }[] {
  const commits = liveCommits(task);
  const sum = (part: (commit: (typeof commits)[number]) => number | undefined) =>
    commits.reduce((total, commit) => total + (part(commit) ?? 0), 0);
  const lines = sum(({ size }) => size?.lines);
  const files = sum(({ size }) => size?.files);
  const tests = sum(({ size }) => size?.testsChanged);
  const retries = sum(({ attempts }) => Math.max(0, attempts - 1));
  const flags = describeConcerns(commits.flatMap(({ concerns }) => concerns));
  return [
    commits.some(({ verified }) => !verified) && { text: "unverified", weight: 1e12 },
    flags.length > 0 && { text: flags.join("; "), weight: 1e11 },
    tests > 0 && { text: `changes ${count(tests, "existing test file")}`, weight: 1e10 },
    retries > 0 && { text: count(retries + 1, "attempt"), weight: Math.min(retries, 99) * 1e8 },
    (lines >= LARGE.lines || files >= LARGE.files) && {
      text: `large: ${count(lines, "line")} in ${count(files, "file")}`,
      weight: 1e7,
    },
  ].filter((risk) => risk !== false);
}

export type RunSummary = ReturnType<typeof runSummaryOf>;

/** How a plan stands for someone who has been away. */
export function runSummaryOf({ run }: State, plan: PlanState) {
  const tasks = tasksOf(plan);
  // What was merged before the last run began has had its morning.
  const isNews = (task: TaskState) =>
    (statusOf(task) === "done" && !task.landing?.inFolder) || (task.endedAtMs ?? 0) >= (run?.startedAtMs ?? 0);
  const landed = tasks
    .filter((task) => isLanded(statusOf(task)) && liveCommits(task).length > 0 && isNews(task))
    .map((task) => {
      const risks = risksOf(task);
      const commits = liveCommits(task);
      const lines = commits.reduce((sum, { size }) => sum + (size?.lines ?? 0), 0);
      const weight = risks.reduce((sum, risk) => sum + risk.weight, lines);
      return { task, lines, weight, risks: risks.map(({ text }) => text), kept: commits.every(({ kept }) => kept) };
    })
    .sort((a, b) => b.weight - a.weight);
  const calls = tasks.flatMap((task) => {
    const call = callOf(task);
    return call ? [{ task, ...call }] : [];
  });
  return {
    /** The riskiest first. */
    landed,
    failed: calls.filter(({ kind }) => kind === "failed"),
    waiting: calls.filter(({ kind }) => kind !== "failed"),
    left: tasks.filter((task) => ["pending", "in_progress"].includes(statusOf(task)) && !callOf(task)).length,
    costUsd: costOfPlan(plan),
    unpriced: tasks.some(({ unpriced }) => unpriced),
  };
}
