import type { Event } from "../core/events.ts";
import { costOf, plansOfRun, spentInRun, tally, taskOf, tasksOf } from "../core/queries.ts";
import type { State, TaskState } from "../core/state.ts";
import type { Need } from "../core/task.ts";
import { isLanded, isPassing, type Status } from "../core/task.ts";
import { auditLines } from "./audit-lines.ts";
import { type Fields, isoTime, seconds } from "./fields.ts";

export type EventLine = Fields & { ts: string; seq: number };

/** What a journal event comes to in Python Whilly's words, given the state just after it. */
export function eventLines(event: Event, state: State): EventLine[] {
  const task = taskOf(state, event);
  const plan = task && state.plans.get(task.plan);
  const own = task && plan ? [...auditLines(event, task, plan.policy), aboutTask(event, state, task)] : [];
  return [
    ...own.map((fields) => fields && { ...fields, task_id: task?.task, plan: plan?.path, plan_id: plan?.plan }),
    ...aboutRun(event, state),
  ].flatMap((fields) => (fields ? [{ ts: isoTime(event.atMs), ...fields, seq: event.seq }] : []));
}

function aboutRun(event: Event, state: State): (Fields | false)[] {
  const { run } = state;
  const plan = state.plans.get(event.plan ?? run?.plans[0] ?? "");
  if (!plan || !run) return [];
  const budget = run.terms?.budgetUsd ?? 0;
  const overBudget = (newUsd = Number.POSITIVE_INFINITY) => {
    const cost = budget > 0 ? Number(spentInRun(state).toFixed(4)) : 0;
    const crossed = budget > 0 && cost >= budget && Number((cost - newUsd).toFixed(4)) < budget;
    return crossed && { event: "budget_exceeded", cost, budget };
  };
  switch (event.type) {
    case "run_started":
      return [{ event: "plan_start", plan: plan.path, tasks: tasksOf(plan).length }, overBudget()];
    case "plan_joined":
      return [{ event: "plan_start", plan: plan.path, tasks: tasksOf(plan).length }];
    case "turn_opened":
      return [event.charged && { event: "batch_start", iteration: run.used.turns, tasks: [event.task] }];
    case "usage_reported":
      return [overBudget(event.usage.costUsd ?? 0)];
    case "run_paused":
      return [{ event: "paused", reason: event.reason }];
    case "run_resumed":
      return [{ event: "resumed" }];
    case "check_flaked": {
      const { name, place, failures, ending } = event.flake;
      const where = { ...(event.task !== null && { task_id: event.task }), plan: plan.path, plan_id: plan.plan };
      return [{ event: "check_flaked", check: name, place, failures, ending, ...where }];
    }
    case "base_checked":
      return [{ event: "base_checked", plan: plan.path, check: event.name, commit: event.commit, red: event.red }];
    case "plan_merged":
      return [{ event: "plan_merged", plan: plan.path, tasks: event.tasks }];
    case "run_ended":
      return plansOfRun(state).map((each) => {
        const tasks = tasksOf(each);
        const { done, merged, failed } = tally(tasks);
        const figures = { iterations: run.used.turns, done: done + merged, total: tasks.length, failed };
        return { event: "plan_done", plan: each.path, ...figures, cost_usd: costOf(tasks), exit_code: event.exitCode };
      });
    default:
      return [];
  }
}

function aboutTask(event: Event, state: State, task: TaskState): Fields | null {
  switch (event.type) {
    case "task_started":
      return { event: "task_start", title: task.spec.title };
    case "stage_entered":
      return { event: "stage", stage: event.stage };
    case "gate_refused":
      return { event: "gate_refused", ...event.refusal };
    case "task_split":
      return { event: "task_split", into: event.into };
    case "question_asked":
      return { event: "question_asked", agent: event.agent, doing: event.doing };
    case "turn_opened": {
      if (state.conversations.get(event.conversation)?.asked) return null;
      const agent = state.conversations.get(event.conversation)?.agent;
      return { event: "attempt_start", attempt: task.attempts, agent, model: task.worker?.model ?? null };
    }
    case "turn_closed":
      if (state.conversations.get(event.conversation)?.asked) return null;
      return { event: "agent_result", status: event.report.status, message: event.report.message };
    case "check_ended": {
      const { name, place, passed, ending, tookMs } = event.check;
      return { event: "check_result", check: name, place, passed, ending, duration_s: seconds(tookMs) };
    }
    case "steered":
      return { event: "steer", via: event.via, text: event.text };
    case "pull_opened":
      return { event: "pr_opened", number: event.number, url: event.url, branch: task.pull?.branch };
    case "pull_ended":
      return { event: `pr_${event.end}`, ...task.pull?.address };
    case "need_raised":
      return {
        event: eventFor(event.need),
        kind: event.need.kind,
        text: event.need.text,
      };
    case "task_ended":
      return ending(task, event.status, state.atMs);
    case "status_set":
      // The statuses that a backlog starts out with are no news.
      if (task.startedAtMs === null && !event.reason) return null;
      return event.status === "skipped"
        ? { event: "task_skipped", reason: task.reason, attempts: task.attempts }
        : { event: "status_set", status: event.status, reason: task.reason };
    default:
      return null;
  }
}

function ending(task: TaskState, status: Status, atMs: number): Fields {
  const { attempts, reason, landing } = task;
  const figures = { duration_s: seconds(atMs - (task.startedAtMs ?? atMs)), cost_usd: costOf([task]), attempts };
  if (isLanded(status)) {
    return {
      event: "task_complete",
      ...figures,
      commit: landing?.commit ?? null,
      verified: landing?.verified ?? false,
    };
  }
  if (status === "failed" || status === "skipped") return { event: `task_${status}`, reason, ...figures };
  return { event: "needs_human", kind: status === "blocked" ? "blocked" : "decision", text: reason };
}

function eventFor(need: Need): string {
  if (need.kind === "limit") return "usage_limit";
  return isPassing(need) ? "pr_waiting" : "needs_human";
}
