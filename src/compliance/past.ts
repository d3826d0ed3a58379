import type { Event, Sha } from "../core/events.ts";
import { evolve } from "../core/fold/index.ts";
import { planOf, taskOf } from "../core/queries.ts";
import { emptyState, type PlanState, type State } from "../core/state.ts";
import { type EventLine, eventLines } from "../logs/event-lines.ts";
import { FOLDER_BRANCH } from "../ports/folder.ts";
import { type EventOf, type LandingRecord, Landings } from "./landings.ts";
import { RunSpending } from "./spending.ts";

/** What whilly did to one plan's landed branch in one repository. */
export interface Trail {
  plan: string;
  isPrivate: boolean;
  bases: Set<string | null>;
  moves: { commit: Sha; base: Sha | null }[];
}

/** What the journal says, over all plans and generations. The state alone forgets all but the latest. */
export interface RunHistory {
  state: State;
  beganAtMs: number | null;
  landings: LandingRecord[];
  trails: Trail[];
  runs: EventOf<"run_started">[];
  openings: EventOf<"plan_opened">[];
  trips: EventOf<"guard_tripped">[];
  /** The first conversation of each agent that is no person. */
  agents: Map<string, number>;
  spending: RunSpending;
  /** What the event log should hold of tasks, by the journal's event. */
  lines: Map<number, EventLine[]>;
}

export function readPast(events: Event[]): RunHistory {
  const past: RunHistory = {
    ...{ state: emptyState(), beganAtMs: events[0]?.atMs ?? null, spending: new RunSpending() },
    ...{ landings: [], trails: [], runs: [], openings: [], trips: [], agents: new Map(), lines: new Map() },
  };
  const landings = new Landings(past.landings);
  for (const event of events) {
    const state = evolve(past.state, event);
    const plan = planOf(state, event);
    const task = taskOf(state, event);
    past.spending.hear(event);
    if (event.type === "run_started") past.runs.push(event);
    if (event.type === "plan_opened") past.openings.push(event);
    if (event.type === "guard_tripped") past.trips.push(event);
    if (event.type === "conversation_opened" && !event.person && !past.agents.has(event.agent))
      past.agents.set(event.agent, event.seq);
    if (!plan) continue;
    followBranch(past.trails, plan, event);
    landings.hear(event, plan, task);
    // A cost gives a line about the run at most, and working that out takes a pass over every task.
    const lines = task && event.type !== "usage_reported" ? eventLines(event, state) : [];
    if (lines.length > 0) past.lines.set(event.seq, lines);
  }
  return past;
}

function followBranch(trails: Trail[], { plan, base }: PlanState, event: Event): void {
  const move = moveOf(event);
  if (!move) return;
  const isPrivate = base === FOLDER_BRANCH;
  const trail = trails.find((known) => known.plan === plan && known.isPrivate === isPrivate);
  if (!trail) trails.push({ plan, isPrivate, bases: new Set([base]), moves: [move] });
  trail?.bases.add(base);
  trail?.moves.push(move);
}

function moveOf(event: Event): Trail["moves"][number] | null {
  // A folder is given whatever the landed branch holds, so that says nothing of where it came from.
  if (event.type === "base_synced") return { commit: event.commit, base: event.inFolder ? null : event.baseCommit };
  const commit = event.type === "task_landed" ? event.landing.commit : event.type === "plan_merged" && event.commit;
  return commit ? { commit, base: null } : null;
}
