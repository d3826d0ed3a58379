import { setTimeout as sleep } from "node:timers/promises";
import { redactorFor } from "../config/secrets.ts";
import type { Event } from "../core/events.ts";
import { evolve } from "../core/fold/index.ts";
import { isInRun, ownedBy, sameScope, statusOf, taskOf } from "../core/queries.ts";
import { requireTask } from "../core/select.ts";
import { emptyState, type TaskState } from "../core/state.ts";
import { plainStatus } from "../core/task.ts";
import { timeOfDay } from "../core/text.ts";
import type { Journal } from "../journal/journal.ts";
import { isRunning } from "../journal/reader.ts";
import { Tail } from "../logs/tail.ts";
import { headingOf } from "../logs/task-logs.ts";
import { eventText } from "../views/event-text.ts";
import type { Client, TaskTarget } from "./client.ts";
import { reading } from "./logs.ts";

const POLL_MS = 250;

/** Gets each line as data and in words. It returns false once nobody reads them. */
type Reader = (line: object, words: string) => boolean;

/** Tells a task's latest execution from its start, and goes on until the task has ended or no run is going. */
export const follow = (client: Client, { id, plan }: TaskTarget, read: Reader): Promise<void> =>
  reading(client, (root, journal) => followTask(root, journal, requireTask(journal.state, id, plan), read));

async function followTask(root: string, journal: Journal, task: TaskState, read: Reader): Promise<void> {
  const redact = redactorFor(root);
  const state = emptyState();
  const tails = new Map<string, { tail: Tail; role: string; heading: string }>();
  let lastHeard: string | null = null;
  let readerGone = false;

  const print = (line: { type: string; text: string; [field: string]: unknown }, forPerson = line.text) => {
    readerGone ||= !read({ task_id: task.task, ...line, text: redact(line.text) }, redact(forPerson));
  };

  async function printOutput(closing?: string): Promise<void> {
    for (const [terminal, { tail, role, heading }] of tails) {
      const text = await tail.read({ last: terminal === closing });
      if (!text) continue;
      print({ type: "output", terminal, role, text }, terminal === lastHeard ? text : `${heading}\n${text}`);
      lastHeard = terminal;
    }
  }

  async function hear(event: Event): Promise<void> {
    if (event.type === "terminal_planned") {
      const heading = headingOf(taskOf(state, task) ?? task, event.log);
      tails.set(event.terminal, { tail: new Tail(event.log), role: event.role, heading });
    }
    if (event.type === "terminal_closed") {
      await printOutput(event.terminal);
      tails.delete(event.terminal);
    }
    const text = eventText(state, event);
    if (!text) return;
    await printOutput();
    const at = new Date(event.atMs);
    print({ type: "event", at: at.toISOString(), text }, `${timeOfDay(at.getTime())} ${text}`);
  }

  let events = journal.past.about({ plan: task.plan, since: task.generation, task: task.task });
  const fromSeq = events.findLast((event) => event.type === "task_started" && sameScope(event, task))?.seq ?? 0;
  for (let running = true; !readerGone; events = journal.catchUp()) {
    for (const event of events) {
      evolve(state, event);
      if (event.seq >= fromSeq && sameScope(event, task)) await hear(event);
    }
    await printOutput();
    const now = taskOf(journal.state, task) ?? task;
    const ended = !now.execution && statusOf(now) !== "pending" && ownedBy(journal.state.terminals, now).length === 0;
    if (ended || !running) {
      for (const terminal of tails.keys()) await printOutput(terminal);
      const text = `${task.task} is ${plainStatus(statusOf(now))}${ended ? "" : ", and no run is going"}.`;
      return print({ type: "end", status: statusOf(now), text });
    }
    // What a run recorded just before it went is read in one more round.
    running = isInRun(journal.state, task.plan) && isRunning(root, journal.state);
    if (running) await sleep(POLL_MS);
  }
}
