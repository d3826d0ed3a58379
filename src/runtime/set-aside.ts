import { mailboxIn } from "../agents/mailbox.ts";
import type { Settings } from "../config/schema.ts";
import { message } from "../core/messages/index.ts";
import { callOf, isWorking, needOf, ownedBy, plansOfRun, statusOf, tasksOf } from "../core/queries.ts";
import { schedule } from "../core/schedule.ts";
import type { State, TaskState } from "../core/state.ts";
import { disk } from "../system/disk.ts";
import type { Runtime } from "./runtime.ts";

const LOOK_MS = 500;

/**
 * A run never ends by itself while a handoff or an agent's question is open, and that can be days. This stops one
 * that holds up other backlogs so. Returns the way to stop watching.
 */
export function setAsideWhenIdle({ controller, journal }: Runtime, { stall_minutes }: Settings): () => void {
  let busyAtMs = performance.now();
  const timer = setInterval(() => {
    const waiting = allWaiting(journal.state);
    if (waiting.length === 0 && !journal.state.run?.stuck) busyAtMs = performance.now();
    // Stopping closes an agent that has asked something, so a person who is there gets time to answer.
    const timeoutMs = waiting.some(isWorking) ? stall_minutes * 60_000 || Infinity : LOOK_MS;
    if (performance.now() - busyAtMs > timeoutMs) controller.stop(message("set_aside"));
  }, LOOK_MS);
  return () => clearInterval(timer);
}

/** The tasks under way, if each of them waits for a person and no other can start. */
function allWaiting(state: State): TaskState[] {
  const { run, holder, paused, terminals } = state;
  if (!run || run.end || run.holder !== holder || paused) return [];
  if ([...terminals.values()].some(({ role }) => role !== "agent")) return [];
  const tasks = plansOfRun(state).flatMap(tasksOf);
  const underWay = tasks.filter((task) => statusOf(task) === "in_progress");
  if (underWay.some((task) => !callOf(task) || isAnswered(state, task))) return [];
  const candidates = tasks.map((task) => ({
    spec: task.spec,
    status: statusOf(task),
    working: isWorking(task),
    byPerson: task.execution?.byPerson ?? false,
  }));
  return schedule(candidates, run.terms?.maxParallel ?? 1).length === 0 ? underWay : [];
}

/** Its result was written while no run was going, and has yet to be read. */
const isAnswered = (state: State, task: TaskState): boolean =>
  needOf(task)?.kind === "handoff" &&
  ownedBy(state.conversations, task).some(({ folder }) => disk.size(mailboxIn(folder).result) > 0);
