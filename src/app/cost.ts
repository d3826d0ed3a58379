import { PLANNING } from "../core/names.ts";
import { isInRun, planAt, spentInRun, spentUsd } from "../core/queries.ts";
import { requirePlan } from "../core/select.ts";
import { costsOf } from "../views/costs.ts";
import type { Client, Target } from "./client.ts";
import { open } from "./client.ts";

export function cost(client: Client, options: Target) {
  const { state } = open(client);
  const plan = (!options.plan && !state.latestPlan && planAt(state, PLANNING)) || requirePlan(state, options.plan);
  const costs = costsOf(plan);
  // Only the latest run's budget is known.
  const budgetUsd = (isInRun(state, plan.plan) && state.run?.terms?.budgetUsd) || null;
  const countedUsd =
    costs.total.costUsd === null
      ? null
      : Number((isInRun(state, plan.plan) ? spentInRun(state) : spentUsd(plan)).toFixed(4));

  return { plan, ...costs, budgetUsd, countedUsd };
}
