import { EXIT } from "../core/errors.ts";
import type { Event } from "../core/events.ts";
import { callOf, plansOfRun, taskOf, tasksOf } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { kindOf } from "../core/task-kinds.ts";
import { oneLine, shorten } from "../core/text.ts";
import { headline } from "./view.ts";

/** Something that is worth interrupting a person for. */
export interface Alert {
  kind: "needs_you" | "budget" | "auth" | "stuck" | "run_ended";
  task: string | null;
  title: string;
  text: string;
}

/**
 * Returns the function that turns events into alerts, one for each cause. A need that is raised again in the same
 * words, with no work done in between, is the same cause.
 */
export function alerter(): (event: Event, state: State) => Alert | null {
  const lastCalls = new Map<string, string>();
  return (event, state) => {
    const task = taskOf(state, event);
    if (!task) return aboutRun(event, state);
    // Whoever has asked a question is waiting for it, and the free rules refuse what the settings say they should.
    if (kindOf(task.spec) === "question" || task.refusal?.by === "rules") return null;
    const key = `${task.plan} ${task.task}`;
    if (["usage_reported", "step_started", "task_started", "steered"].includes(event.type)) lastCalls.delete(key);
    const call = event.type === "need_raised" ? event.need : event.type === "task_ended" && callOf(task);
    // A limit passes by itself, a rejected key pauses the whole run, and the owner of a draft is already there.
    if (!call || ["limit", "ci", "outage", "auth", "draft"].includes(call.kind) || lastCalls.get(key) === call.text)
      return null;
    lastCalls.set(key, call.text);
    if (call.kind === "handoff" && task.assignee) return null;
    return alert("needs_you", `${task.task} ${call.kind === "failed" ? "failed" : "needs you"}`, call.text, task.task);
  };
}

function aboutRun(event: Event, state: State): Alert | null {
  const plan = plansOfRun(state)[0];
  if (event.type === "notice" && event.topic === "budget")
    return alert("budget", "The budget is running out", event.text);
  if (event.type === "notice" && event.topic === "signer")
    return alert("needs_you", "Commits cannot be signed", event.text);
  if (event.type === "run_paused" && event.cause === "auth")
    return alert("auth", "An agent cannot sign in", event.reason);
  if (event.type === "run_stuck" && plan) return alert("stuck", "Nothing can move without you", headline(plan));
  if (event.type !== "run_ended" || !plan) return null;
  // Whoever stopped the run knows of it.
  if (event.exitCode === EXIT.interrupted && !event.reason) return null;
  // A reason may end in a command, which nothing should follow.
  const text = [headline(plan), event.reason].filter(Boolean).join(". ");
  if (event.exitCode === EXIT.budget) return alert("budget", "The budget is spent", text);
  if (event.exitCode === EXIT.waiting) return alert("stuck", "The run has ended, and waits for you", text);
  const failed = tasksOf(plan).some((task) => callOf(task)?.kind === "failed");
  return alert("run_ended", failed ? "The run has ended, with failures" : "The run has ended", text);
}

const alert = (kind: Alert["kind"], title: string, text: string, task: string | null = null): Alert => ({
  kind,
  task,
  title: oneLine(title),
  text: shorten(oneLine(text), 1000),
});
