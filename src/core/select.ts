import { assertDefined, UserError } from "./errors.ts";
import { didYouMean } from "./nearest.ts";
import { isInRun } from "./queries.ts";
import type { PlanState, State, TaskState } from "./state.ts";
import { listed } from "./text.ts";

/** The plan with this name or backlog path, or else the latest. Undefined only if nothing has ever run here. */
export function choosePlan(state: State, name: string | undefined): PlanState | undefined {
  if (name === undefined) return state.plans.get(state.latestPlan ?? "");
  const plan = state.plans.get(name) ?? [...state.plans.values()].find(({ path }) => path === name);
  if (plan) return plan;
  const known = [...state.plans.keys()].join(", ");
  throw new UserError(`There is no plan "${name}" here. ${known ? `Choose from: ${known}.` : "Nothing has run yet."}`);
}

export const NOTHING_HAS_RUN = "Nothing has run in this repository yet. Start with: whilly run tasks.json";

export function requirePlan(state: State, name: string | undefined): PlanState {
  const plan = choosePlan(state, name);
  if (!plan) throw new UserError(NOTHING_HAS_RUN);
  return plan;
}

export function requireTask(state: State, id: string, planName: string | undefined): TaskState {
  const plan = requirePlan(state, planName);
  const task = plan.tasks.get(id);
  if (task) return task;
  const elsewhere = planName === undefined ? [...state.plans.values()].filter((other) => other.tasks.has(id)) : [];
  const running = elsewhere.filter((other) => isInRun(state, other.plan));
  const [meant, rival] = running.length > 0 ? running : elsewhere;
  const found = !rival && meant?.tasks.get(id);
  if (found) return found;
  const [whole, other] = rival ? [] : idsStartingWith(id, plan.order);
  if (whole !== undefined && other === undefined) return assertDefined(plan.tasks.get(whole));
  if (whole !== undefined)
    throw new UserError(`Several tasks start with "${id}": ${listed(idsStartingWith(id, plan.order))}.`);
  if (rival) {
    const names = listed(elsewhere.map((other) => other.plan));
    throw new UserError(`Several plans have a task "${id}". Say which with --plan: ${names}.`);
  }
  const hint = didYouMean(id, plan.order);
  throw new UserError(`There is no task "${id}" in ${plan.path}.${hint} Its tasks are: ${listed(plan.order)}.`);
}

/** A number is never cut, since T-1 does not mean T-12. The mark with which the panel cuts an id may come along. */
export function idsStartingWith(typed: string, ids: string[]): string[] {
  const start = typed.replace(/…$/, "");
  return ids.filter((id) => start && id.startsWith(start) && !/^\d\d/.test(id.slice(start.length - 1)));
}
