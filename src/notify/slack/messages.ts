import { hostname } from "node:os";
import { basename } from "node:path";
import { assertDefined } from "../../core/errors.ts";
import type { Event } from "../../core/events.ts";
import { plansOfRun, statusOf, tasksOf } from "../../core/queries.ts";
import type { State, TaskState } from "../../core/state.ts";
import { isLanded } from "../../core/task.ts";
import { duration, oneLine, shorten } from "../../core/text.ts";
import type { Alert } from "../../views/alerts.ts";
import { costText, headline } from "../../views/view.ts";
import type { Value } from "./template.ts";

/** Without angle brackets nothing is a mention or a link in disguise. The word joiner is for a bare `@channel`. */
export const escaped = (text: string): string =>
  text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/(?<!\w)@/g, "@\u2060");

/** What a template may name, given the state at a run's end. */
export function summaryValues(root: string, state: State): Record<string, Value> {
  const run = assertDefined(state.run);
  const { atMs, exitCode, reason } = assertDefined(run.end);
  const plans = plansOfRun(state);
  const tasks = plans.flatMap(tasksOf);
  const ended = tasks.filter(({ endedAtMs }) => (endedAtMs ?? 0) >= run.startedAtMs).map(statusOf);
  return {
    plan_id: plans.map(({ plan }) => plan).join(", "),
    worker_id: `whilly-${run.pid}`,
    hostname: hostname(),
    iterations: run.used.turns,
    completed: ended.filter(isLanded).length,
    failed: ended.filter((status) => status === "failed").length,
    idle_polls: 0,
    released_on_shutdown: tasks.filter((task) => statusOf(task) === "in_progress").length,
    duration_s: (atMs - run.startedAtMs) / 1000,
    completed_at: new Date(atMs),
    completed_at_iso: new Date(atMs).toISOString(),
    repository: basename(root),
    summary: [...plans.map(headline), reason].filter(Boolean).join(". "),
    duration: duration(atMs - run.startedAtMs),
    exit_code: exitCode,
  };
}

export const USUAL_TEMPLATE = "whilly ({repository}): the run of {plan_id} ended after {duration}. {summary}";

export interface News {
  kind: "started" | "terminal" | "needs_you";
  text: string;
  /** Of its pull request. */
  url?: string | undefined;
}

/** The news in an event of a task. A failure and a need are in the alert. */
export function newsOf(event: Event, task: TaskState | undefined, alert: Alert | null): News | null {
  const url = task?.pull?.address?.url;
  if (alert) return { kind: "needs_you", text: `${alert.title}: ${alert.text}`, url };
  const about = (what: string) => `${task?.task} ${what}: ${shorten(oneLine(task?.spec.title ?? ""), 200)}`;
  if (task && event.type === "task_started") return { kind: "started", text: about("has started") };
  if (!task || event.type !== "task_ended") return null;
  const how = [
    costText(task.costUsd, task.unpriced),
    isLanded(event.status) && !task.landing?.verified && "unverified",
  ];
  return { kind: "terminal", text: about(`is ${event.status} (cost ${how.filter(Boolean).join(", ")})`), url };
}
