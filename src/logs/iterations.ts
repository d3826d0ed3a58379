import type { Event } from "../core/events.ts";
import { isLanded } from "../core/task.ts";
import { seconds } from "./fields.ts";

type Iteration = ReturnType<typeof blank>;

/**
 * A run's events as Python Whilly's iterations. One is an attempt at one task, with the checks and the landing after
 * it. `tasksLeft` is how many tasks had not landed when the run ended.
 */
export function iterationsOf(events: Event[], tasksLeft: number): Iteration[] {
  const iterations: Iteration[] = [];
  const latest = new Map<string, { iteration: Iteration; step: string | null; startMs: number; ended: boolean }>();
  const agents = new Set<string>();
  let left = tasksLeft + events.filter(lands).length;
  for (const event of events) {
    const { task } = event;
    const atMs = event.atMs - (event.skewMs ?? 0);
    if (task === null) continue;
    let open = latest.get(task);
    const step = event.type === "turn_opened" ? event.step : null;
    const anew = event.type === "turn_opened" && event.charged && (open?.step !== step || open.ended);
    // An attempt that a crashed run began has no opening here.
    if (anew || (!open && ["turn_opened", "usage_reported", "turn_closed", "task_ended"].includes(event.type))) {
      open = { iteration: blank(iterations.length + 1, task, left), step, startMs: atMs, ended: false };
      iterations.push(open.iteration);
      latest.set(task, open);
    }
    if (!open) continue;
    const { iteration } = open;
    if (lands(event)) left--;
    if (!open.ended) {
      iteration.duration_s = seconds(atMs - open.startMs);
      iteration.tasks_after = left;
      iteration.task_completed = lands(event);
    }
    open.ended ||= event.type === "task_ended" || event.type === "status_set";
    if (event.type === "turn_closed") iteration.num_turns++;
    if (event.type === "terminal_planned" && event.role === "agent") agents.add(event.terminal);
    if (event.type === "terminal_closed" && agents.has(event.terminal)) iteration.agent_exit = event.exitCode ?? null;
    if (event.type === "usage_reported") {
      const { costUsd, inputTokens, outputTokens } = event.usage;
      if (costUsd !== null) iteration.cost_usd = Number(((iteration.cost_usd ?? 0) + costUsd).toFixed(6));
      iteration.input_tokens += inputTokens;
      iteration.output_tokens += outputTokens;
    }
  }
  return iterations;
}

const lands = (event: Event): boolean => event.type === "task_ended" && isLanded(event.status);

/** The journal does not count cached tokens apart. */
export const UNKNOWN_CACHE = { cache_read_tokens: null, cache_create_tokens: null };

const blank = (iteration: number, task: string, tasksLeft: number) => ({
  iteration,
  task_ids: [task],
  duration_s: 0,
  input_tokens: 0,
  output_tokens: 0,
  ...UNKNOWN_CACHE,
  cost_usd: null as number | null,
  num_turns: 0,
  tasks_before: tasksLeft,
  tasks_after: tasksLeft,
  task_completed: false,
  agent_exit: null as number | null,
});
