import { dollars } from "../../core/text.ts";
import { costJson } from "../../logs/report.ts";
import { table } from "../../terminal/table.ts";
import type { CostRow } from "../../views/costs.ts";
import { costText } from "../../views/view.ts";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const costCommand: CliCommand = {
  usage: "cost",
  summary: "show the spending by task, agent and model",
  examples: ["whilly cost", "whilly cost --json"],
  options: [planOption()],
  trust: "needless",
  async action(client, options) {
    const { plan, byTask, byAgent, byModel, total, budgetUsd, countedUsd } = (await import("../../app/cost.ts")).cost(
      client,
      options,
    );
    const { name: _, ...sum } = costJson(total);
    const groups = { by_task: byTask.map(costJson), by_agent: byAgent.map(costJson), by_model: byModel.map(costJson) };
    const data = { plan: plan.plan, ...sum, budget_usd: budgetUsd, budget_spent_usd: countedUsd, ...groups };
    const rows = Object.entries({ TASK: byTask, AGENT: byAgent, MODEL: byModel }).flatMap(([title, group]) =>
      group.length > 0 ? [[title, "COST", "TOKENS IN", "TOKENS OUT"], ...group.map(cells), [""]] : [],
    );
    const text = table([...rows, cells({ ...total, name: "Total" })]);
    if (budgetUsd === null) return { data, text };
    // A finished backlog starts its budget afresh.
    const isUnused = countedUsd === null || (countedUsd === 0 && plan.settledUsd > 0);
    const left = isUnused ? "" : `, of which ${dollars(Math.max(0, budgetUsd - countedUsd))} is left`;
    return { data, text: `${text}\nBudget: ${dollars(budgetUsd)}${left}` };
  },
};

function cells({ name, costUsd, unpriced, tokens }: CostRow): string[] {
  const counted = tokens.input + tokens.output > 0;
  const counts = [tokens.input, tokens.output].map((n) => (counted ? n.toLocaleString("en") : "unknown"));
  return [name ?? "unknown", costText(costUsd, unpriced), ...counts];
}
