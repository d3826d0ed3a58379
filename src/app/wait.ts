import { setTimeout as sleep } from "node:timers/promises";
import { assertDefined, EXIT } from "../core/errors.ts";
import { callOf, isInRun, needOf, statusOf, tasksUnderWay } from "../core/queries.ts";
import { requirePlan, requireTask } from "../core/select.ts";
import type { TaskState } from "../core/state.ts";
import type { Need } from "../core/task.ts";
import { isClosed } from "../core/task.ts";
import { duration } from "../core/text.ts";
import { requireRoot } from "../git/discover.ts";
import { headline } from "../views/view.ts";
import type { Client, Target } from "./client.ts";
import type { Facts } from "./live/facts.ts";
import { Subscription } from "./live/subscription.ts";

const POLL_MS = 100;
/** A controller that has crashed is started again well within this. */
const RESTART_MS = 10_000;

interface Waiting extends Target {
  id?: string;
  /** With none, for as long as it takes. */
  seconds?: number;
  /** With no `id`, a need that is there already counts only once nothing else is left to do. */
  onlyNew?: boolean;
  signal?: AbortSignal;
}

type WaitResult = {
  exitCode: number;
  reason: "ended" | "needs_person" | "no_run" | "timeout";
  text: string;
  task?: TaskState;
};

/** Returns once the task, or else the run, has ended or needs a person. */
export async function wait(client: Client, { id, plan, seconds = Infinity, onlyNew, signal }: Waiting) {
  const subscription = new Subscription(requireRoot(client.folder));
  const untilMs = performance.now() + seconds * 1000;
  try {
    const { state: first } = subscription.journal;
    const name = (id === undefined ? requirePlan(first, plan) : requireTask(first, id, plan)).plan ?? undefined;
    const known = new Set(onlyNew ? tasksUnderWay(first).map(needOf) : []);
    let answer: WaitResult | null = null;
    for (let aliveAtMs = performance.now(); !answer; await sleep(answer ? 0 : POLL_MS, null, { signal })) {
      // The lock is looked at before the journal, so that a run which has gone has had its last word.
      subscription.refresh();
      subscription.journal.catchUp();
      const facts = subscription.factsOf(name);
      const { state, live, run } = facts;
      if (live) aliveAtMs = performance.now();
      const isOver = !live && (!run || run.end !== null || performance.now() - aliveAtMs > RESTART_MS);
      answer = id === undefined ? ofRun(facts, known, plan === undefined) : ofTask(requireTask(state, id, name));
      if (isOver) answer = id !== undefined && answer ? answer : afterRun(facts, id);
      if (live && run?.stuck)
        answer ??= { exitCode: EXIT.waiting, reason: "needs_person", text: "All that is left waits for a person." };
      if (performance.now() >= untilMs)
        answer ??= {
          exitCode: EXIT.timeout,
          reason: "timeout",
          text: `${id ?? "The run"} is not done after ${duration(seconds * 1000)}.`,
        };
    }
    const {
      exitCode,
      reason,
      text,
      task = id === undefined ? undefined : requireTask(subscription.journal.state, id, name),
    } = answer;
    return {
      exitCode,
      text,
      data: {
        exit_code: exitCode,
        reason,
        text,
        plan: task?.plan ?? name,
        id: task?.task ?? null,
        status: task ? statusOf(task) : null,
      },
    };
  } finally {
    subscription.journal.close();
  }
}

function ofTask(task: TaskState): WaitResult | null {
  const call = callOf(task);
  if (call?.kind === "failed")
    return { exitCode: EXIT.failed, reason: "ended", text: `${task.task} has failed: ${call.text}`, task };
  if (call)
    return { exitCode: EXIT.waiting, reason: "needs_person", text: `${task.task} needs you: ${call.text}`, task };
  const status = statusOf(task);
  return isClosed(status) ? { exitCode: EXIT.ok, reason: "ended", text: `${task.task} is ${status}.`, task } : null;
}

/** A failure does not end the wait, since the run goes on. */
function ofRun({ state, plan }: Facts, known: Set<Need | null>, isWhole: boolean): WaitResult | null {
  const isMeant = (task: TaskState) => task.plan === plan?.plan || (isWhole && isInRun(state, task.plan ?? undefined));
  const task = tasksUnderWay(state).find((each) => isMeant(each) && callOf(each) && !known.has(needOf(each)));
  return task ? ofTask(task) : null;
}

function afterRun({ plan, run }: Facts, id: string | undefined): WaitResult {
  const { exitCode = run ? EXIT.interrupted : EXIT.waiting, reason = null } = run?.end ?? {};
  const lines = [
    id === undefined ? headline(assertDefined(plan)) : `${id} has not ended, and no run is going.`,
    reason,
  ];
  if (run && !run.end) lines.push("The controller is not running. whilly resume goes on.");
  const text = lines.filter(Boolean).join("\n");
  if (id === undefined) return { exitCode, reason: run?.end ? "ended" : "no_run", text };
  // Another task's failure, or a clean end, is no answer about this one.
  return {
    exitCode: exitCode === EXIT.ok || exitCode === EXIT.failed ? EXIT.waiting : exitCode,
    reason: "no_run",
    text,
  };
}
