import type { RunTerms } from "../core/events.ts";
import { IDLE_PHASES } from "../core/fold/record.ts";
import type { TimeSplit } from "../core/fold/time.ts";
import { waves } from "../core/graph.ts";
import { statusOf } from "../core/queries.ts";
import { waitsFor } from "../core/schedule.ts";
import { hasReported, isProving, mostInChecks } from "../core/slots.ts";
import type { TaskState } from "../core/state.ts";
import { ISOLATIONS } from "../core/task.ts";

// One model of how long tasks take, for the estimate of what is left and for the report's advice.

/** Working time, with a task's agents and set-up in a slot and its checks outside. */
interface Effort {
  agentMs: number;
  checkMs: number;
}

export type Pace = Pick<RunTerms, "maxParallel" | "checkSlots" | "stack">;

const IDLE = new Set(Object.values(IDLE_PHASES));

/** The time that its latest execution has spent on anything but waiting for a person, a usage limit or a run. */
function spanOf({ phases, endedAtMs }: TaskState, nowMs: number): Effort {
  const span = { agentMs: 0, checkMs: 0 };
  for (const [index, { doing, atMs }] of phases.entries())
    if (!IDLE.has(doing))
      span[isProving(doing) ? "checkMs" : "agentMs"] += (phases[index + 1]?.atMs ?? endedAtMs ?? nowMs) - atMs;
  return span;
}

/** The medians of those that have landed; undefined if none has. */
function typicalOf(tasks: Iterable<TaskState>): Effort | undefined {
  const spans = [...tasks].filter((task) => task.landing && !task.execution).map((task) => spanOf(task, 0));
  const median = (key: keyof Effort) => spans.map((span) => span[key]).sort((a, b) => a - b)[spans.length >> 1] ?? 0;
  return spans.length > 0 ? { agentMs: median("agentMs"), checkMs: median("checkMs") } : undefined;
}

export function typicalMsOf(tasks: Iterable<TaskState>): number | undefined {
  const typical = typicalOf(tasks);
  return typical && typical.agentMs + typical.checkMs;
}

/** The settings that the advice goes by. */
interface AdvisedOn {
  isolation: keyof typeof ISOLATIONS;
  pr: string;
  review: boolean;
  review_before: string;
  setup_inputs: string[];
  unattended: boolean;
}

interface Work {
  typical: Effort;
  /** What is left of each task that is under way. */
  begun: Effort[];
  /** How many tasks there are with those, and how many are in the longest chain. */
  count: number;
  depth: number;
}

/** The longest of the agents' share of the work, the checks' share, and the longest chain. */
function timeFor({ typical, begun, count, depth }: Work, { maxParallel, checkSlots = Infinity, stack }: Pace): number {
  const { agentMs, checkMs } = typical;
  const all = (key: keyof Effort) =>
    begun.reduce((sum, span) => sum + span[key], (count - begun.length) * typical[key]);
  const firstMs = Math.max(...(begun.length > 0 ? begun : [typical]).map((span) => span.agentMs + span.checkMs));
  return Math.max(
    all("agentMs") / maxParallel + (all("agentMs") > 0 ? checkMs : 0),
    all("checkMs") / mostInChecks(checkSlots),
    firstMs + (depth - 1) * (stack ? agentMs : agentMs + checkMs),
  );
}

const depthOf = (waveOf: Map<string, number>): number =>
  [...waveOf.values()].reduce((most, wave) => Math.max(most, wave), 0);

/** Returns the way to ask how much working time is left; null until a task has landed to go by. */
export function estimator(tasks: TaskState[], pace: Pace): ((nowMs: number) => number) | null {
  const typical = typicalOf(tasks);
  if (!typical) return null;
  const statuses = new Map(tasks.map((task) => [task.task, statusOf(task)]));
  const open = tasks.filter((task) => !task.leftOut && (task.execution || statusOf(task) === "pending"));
  // A task behind a failed or skipped one gets no wave, and will not run.
  const waveOf = waves(
    open.map(({ spec }) => ({ id: spec.id, dependencies: waitsFor(spec, (id) => statuses.get(id)) })),
  );
  if (waveOf.size === 0) return null;
  const depth = depthOf(waveOf);
  const underWay = open.filter(({ execution }) => execution);

  return (nowMs) => {
    const begun = underWay.map((task) => {
      const spent = spanOf(task, nowMs);
      // One that is overdue is taken to need a quarter of its time again.
      const left = (key: keyof Effort) => Math.max(spent[key] / 4, typical[key] - spent[key]);
      return hasReported(task)
        ? { agentMs: 0, checkMs: left("checkMs") }
        : { agentMs: left("agentMs"), checkMs: typical.checkMs };
    });
    return timeFor({ typical, begun, count: waveOf.size, depth }, pace);
  };
}

/** A smaller gain is no reason to change a setting. */
const WORTH_SAYING = 0.05;

export interface Advice {
  /** As it is written in `whilly.toml`. */
  setting: string;
  why: string;
  /** A guess. */
  savesMs: number;
}

/** The one setting that would have helped the run most, in which these tasks landed. */
export function bestSetting(landed: TaskState[], time: TimeSplit, pace: Pace, settings: AdvisedOn): Advice | null {
  const typical = typicalOf(landed);
  if (!typical) return null;
  const ids = new Set(landed.map(({ task }) => task));
  const waveOf = waves(
    landed.map(({ spec }) => ({ id: spec.id, dependencies: spec.dependencies.filter((id) => ids.has(id)) })),
  );
  const work = { typical, begun: [], count: landed.length, depth: depthOf(waveOf) };
  const gain = (change: Partial<Pace>) => timeFor(work, pace) - timeFor(work, { ...pace, ...change });
  const { maxParallel, checkSlots } = pace;
  const { hasBaseBranch, inPlace } = ISOLATIONS[settings.isolation];
  const merges = hasBaseBranch && settings.pr === "off";
  const isReviewed = settings.review && settings.review_before === "land";

  const options: [possible: unknown, setting: string, why: string, savesMs: number][] = [
    [
      hasBaseBranch && settings.pr !== "task",
      "stack = true",
      "tasks waited for the checks of their prerequisites",
      gain({ stack: true }),
    ],
    [
      !inPlace,
      `max_parallel = ${2 * maxParallel}`,
      "tasks were ready while every slot was taken",
      gain({ maxParallel: 2 * maxParallel }),
    ],
    [
      checkSlots,
      `max_parallel_checks = ${2 * (checkSlots ?? 0)}`,
      "work waited for its turn to be checked",
      gain({ checkSlots: 2 * (checkSlots ?? 0) }),
    ],
    // Each of these is taken to save half of its part.
    [
      merges && typical.checkMs > typical.agentMs,
      "merge_checks",
      "the checks took longer than the agents, and the slowest could run once",
      time.checks / 2,
    ],
    [
      settings.setup_inputs.length === 0,
      "setup_inputs",
      "set-up ran again where its result could have been kept",
      time.setup / 2,
    ],
    [
      isReviewed && hasBaseBranch,
      'review_before = "merge"',
      "tasks waited for your review before they could land",
      time.person / 2,
    ],
    [!isReviewed && !settings.unattended, "unattended = true", "agents waited for you", time.person / 2],
  ];
  const totalMs = Object.values(time).reduce((sum, ms) => sum + ms);
  const [best] = options.filter(([possible]) => possible).sort((a, b) => b[3] - a[3]);
  return best && best[3] > WORTH_SAYING * totalMs ? { setting: best[1], why: best[2], savesMs: best[3] } : null;
}
