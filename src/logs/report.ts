import type { Settings } from "../config/schema.ts";
import { recurring } from "../core/diagnose.ts";
import { assertDefined } from "../core/errors.ts";
import type { Event } from "../core/events.ts";
import type { TimeSplit } from "../core/fold/time.ts";
import { landedBranch } from "../core/names.ts";
import { tally, tasksOf } from "../core/queries.ts";
import { isStackingFutile } from "../core/queue.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { type CostRow, costsOf } from "../views/costs.ts";
import { bestSetting } from "../views/pace.ts";
import { elapsedMs, remarkOn, taskView } from "../views/view.ts";
import { isoTime, seconds } from "./fields.ts";
import { iterationsOf, UNKNOWN_CACHE } from "./iterations.ts";

interface About {
  project: string;
  settings: Settings;
  tasksAtStart: number;
}

export type RunReport = ReturnType<typeof reportOf>;

/** The report of the run that has just ended, and had these events. It holds all of Python Whilly's fields. */
export function reportOf(state: State, plan: PlanState, events: Event[], { project, settings, tasksAtStart }: About) {
  const run = assertDefined(state.run);
  const end = assertDefined(run.end);
  const tasks = tasksOf(plan);
  const statuses = tally(tasks);
  const done = statuses.done + statuses.merged;
  const own = events.filter((event) => event.plan === plan.plan);
  const iterations = iterationsOf(own, tasks.length - done);
  const priced = iterations.flatMap(({ cost_usd }) => cost_usd ?? []);
  const { total, byAgent, byModel } = costsOf(plan);
  const landed = tasks.filter(({ landing, endedAtMs }) => landing && (endedAtMs ?? 0) >= run.startedAtMs);
  const advice = run.terms && bestSetting(landed, run.time, run.terms, settings);
  const { started, savedMs, putBack, wastedMs, wastedUsd } = run.stacking;
  return {
    plan_file: plan.path,
    project,
    agent: settings.agent_backend,
    started_at: isoTime(run.startedAtMs),
    finished_at: isoTime(end.atMs),
    until: run.terms?.untilMs === undefined ? null : isoTime(run.terms.untilMs),
    exit_code: end.exitCode,
    reason: end.reason,
    branch: landedBranch(plan.plan),
    totals: {
      iterations: iterations.length,
      duration_s: seconds(end.atMs - run.startedAtMs),
      input_tokens: total.tokens.input,
      output_tokens: total.tokens.output,
      ...UNKNOWN_CACHE,
      cost_usd: total.costUsd,
      unpriced: total.unpriced,
      run_cost_usd: priced.length > 0 ? Number(priced.reduce((sum, cost) => sum + cost).toFixed(4)) : null,
      budget_usd: run.terms?.budgetUsd || null,
      tasks_initial: tasksAtStart,
      tasks_final: tasks.length,
      tasks_done: done,
      statuses,
    },
    time_s: Object.fromEntries(Object.entries(run.time).map(([part, ms]) => [part, seconds(ms)])) as TimeSplit,
    advice: advice && { setting: advice.setting, why: advice.why, saves_s: seconds(advice.savesMs) },
    stacking: {
      started,
      saved_s: seconds(savedMs),
      put_back: putBack,
      wasted_s: seconds(wastedMs),
      wasted_usd: Number(wastedUsd.toFixed(4)),
      stopped: Boolean(run.terms?.stack) && isStackingFutile(plan),
    },
    tasks: tasks.map((task) => taskRow(state, task, end.atMs)),
    by_agent: byAgent.map(costJson),
    by_model: byModel.map(costJson),
    flakes: state.checks.flakes
      .filter((flake) => flake.plan === plan.plan)
      .map(({ task, name, place, failures, ending, log }) => ({ task_id: task, name, place, failures, ending, log })),
    recurring_failures: recurring(plan.failures),
    iterations,
  };
}

export const costJson = ({ name, costUsd, unpriced, tokens }: CostRow) => ({
  name,
  cost_usd: costUsd,
  unpriced,
  tokens,
});

function taskRow(state: State, task: TaskState, nowMs: number) {
  const view = taskView(state, task);
  const elapsed = elapsedMs(view, nowMs);
  return {
    id: view.id,
    title: view.title,
    status: view.status,
    reason: remarkOn(view) || null,
    attempts: view.attempts,
    duration_s: elapsed === null ? null : seconds(elapsed),
    agent: task.worker?.agent ?? null,
    model: task.worker?.model ?? null,
    cost_usd: view.costUsd,
    unpriced: task.unpriced,
    tokens: { ...task.tokens },
    commit: view.commit,
    verified: view.verified,
    checked_with: view.checkedWith,
    worktree: view.worktree,
    approved_by: task.landing?.approval?.by ?? null,
    concerns: task.concerns,
    kept_work: view.keptWork,
    checks: task.checks.map(({ name, optional, place, passed, ending, tookMs }) => ({
      name,
      required: !optional,
      place,
      passed,
      ending,
      duration_s: seconds(tookMs),
    })),
  };
}
