import { ownFiles } from "../config/places.ts";
import { UserError } from "../core/errors.ts";
import type { PlanState, State } from "../core/state.ts";
import { signal } from "../system/processes.ts";
import { Journal } from "./journal.ts";
import { isLocked } from "./lock.ts";

export function readState(root: string): State {
  const journal = Journal.read(ownFiles(root).journal);
  journal.close();
  return journal.state;
}

/** A killed controller records no end, so the lock has the last word. */
export function isRunning(root: string, { run, holder }: State): boolean {
  return run !== null && !run.end && run.holder === holder && signal(run.pid, 0) && isLocked(ownFiles(root).lock);
}

/** The plan with this name or backlog path, or else the latest. Undefined only if nothing has ever run here. */
export function choosePlan(state: State, name: string | undefined): PlanState | undefined {
  if (name === undefined) return state.plans.get(state.latestPlan ?? "");
  const plan = state.plans.get(name) ?? [...state.plans.values()].find(({ path }) => path === name);
  if (plan) return plan;
  const known = [...state.plans.keys()].join(", ");
  throw new UserError(`There is no plan "${name}" here. ${known ? `Choose from: ${known}.` : "Nothing has run yet."}`);
}
