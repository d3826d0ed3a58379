import type { Event } from "../core/events.ts";
import { evolve } from "../core/fold.ts";
import { emptyState, type RunState } from "../core/state.ts";

const ABOUT_RUNS = ["plan_opened", "run_started", "run_ended", "notice"];

/** Each plan's last run, of which the state keeps only the latest. One that crashed ends with its plan's last event. */
export function lastRuns(events: Event[]): Map<string, { run: RunState; untilMs: number }> {
  const runs: ReturnType<typeof lastRuns> = new Map();
  const state = emptyState();
  for (const event of events) {
    if (ABOUT_RUNS.includes(event.type)) evolve(state, event);
    const { run, latestPlan } = state;
    const last = runs.get(event.plan ?? "");
    if (event.type === "run_started" && run && latestPlan) runs.set(latestPlan, { run, untilMs: event.atMs });
    else if (last?.run === run) last.untilMs = event.atMs;
  }
  return runs;
}
