import { PLANNING } from "../core/names.ts";
import { isInRun, planAt, spentInRun, spentUsd } from "../core/queries.ts";
import { requirePlan } from "../core/select.ts";
import { dollars } from "../core/text.ts";
import { costJson } from "../logs/report.ts";
import { say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { type CostRow, costsOf } from "../views/costs.ts";
import { costText } from "../views/view.ts";
import { here } from "./here.ts";

export function cost(options: { json?: boolean; plan?: string }): void {
  const { state } = here();
  const plan = (!options.plan && !state.latestPlan && planAt(state, PLANNING)) || requirePlan(state, options.plan);
  const { byTask, byAgent, byModel, total } = costsOf(plan);
  // Only the latest run's budget is known.
  const budgetUsd = (isInRun(state, plan.plan) && state.run?.terms?.budgetUsd) || null;
  const countedUsd =
    total.costUsd === null ? null : Number((isInRun(state, plan.plan) ? spentInRun(state) : spentUsd(plan)).toFixed(4));

  if (options.json) {
    const { name: _, ...sum } = costJson(total);
    const groups = { by_task: byTask.map(costJson), by_agent: byAgent.map(costJson), by_model: byModel.map(costJson) };
    sayJson({ plan: plan.plan, ...sum, budget_usd: budgetUsd, budget_spent_usd: countedUsd, ...groups });
    return;
  }
  const rows = Object.entries({ TASK: byTask, AGENT: byAgent, MODEL: byModel }).flatMap(([title, group]) =>
    group.length > 0 ? [[title, "COST", "TOKENS IN", "TOKENS OUT"], ...group.map(cells), [""]] : [],
  );
  say(table([...rows, cells({ ...total, name: "Total" })]));
  if (budgetUsd === null) return;
  // A finished backlog starts its budget afresh.
  const used = countedUsd === null ? "" : `, of which ${dollars(Math.max(0, budgetUsd - countedUsd))} is left`;
  say(`Budget: ${dollars(budgetUsd)}${countedUsd === 0 && plan.settledUsd > 0 ? "" : used}`);
}

function cells({ name, costUsd, unpriced, tokens }: CostRow): string[] {
  const counted = tokens.input + tokens.output > 0;
  const counts = [tokens.input, tokens.output].map((n) => (counted ? n.toLocaleString("en") : "unknown"));
  return [name ?? "unknown", costText(costUsd, unpriced), ...counts];
}
