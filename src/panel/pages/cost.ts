import type { PlanState } from "../../core/state.ts";
import { dollars } from "../../core/text.ts";
import { type Line, paragraph, span } from "../../terminal/spans.ts";
import { costsOf } from "../../views/costs.ts";
import { costText } from "../../views/view.ts";
import { table } from "../draw/table.ts";
import { costOf, tokensOf } from "../draw/task-cells.ts";
import { type Model, newViewport, type Page } from "../model.ts";

const MAX_ROWS = 200;

/** Spending by agent, by model and by task, the dearest first. */
export function costPage(): Page {
  let drawn: { about: string; lines: Line[] } | undefined;
  return {
    key: "$",
    title: "Cost",
    viewport: newViewport(),
    lines(model, columns) {
      const about = `${model.plan?.plan} ${model.state.seq} ${columns}`;
      if (drawn?.about !== about)
        drawn = { about, lines: model.plan ? costLines(model, model.plan, Math.min(columns, 110)) : [] };
      return drawn.lines;
    },
  };
}

function costLines({ run, digest }: Model, plan: PlanState, columns: number): Line[] {
  const { byAgent, byModel, byTask, total } = costsOf(plan);
  const { row } = table(
    [
      { title: "", share: 3 },
      { title: "", width: 11, align: "right", from: 44 },
      { title: "", width: 8, align: "right" },
      { title: "", share: 2, from: 60 },
    ],
    columns,
  );
  const group = (title: string, rows: typeof byTask, nameOf = (name: string) => name): Line[] => {
    const sorted = rows.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0));
    const most = sorted[0]?.costUsd || 1;
    const lines = sorted.slice(0, MAX_ROWS).map((entry) => {
      const bar = (width: number) => [span("▆".repeat(Math.ceil((width * (entry.costUsd ?? 0)) / most)), "busy")];
      return row([
        [span(entry.name === null ? "not named" : nameOf(entry.name))],
        [tokensOf(entry)],
        [costOf(entry, true)],
        bar,
      ]);
    });
    const rest = rows.length > MAX_ROWS ? [[span(`and ${rows.length - MAX_ROWS} more: whilly cost`, "quiet")]] : [];
    const heading = row([[span(title, "bold")], [span("TOKENS I/O", "quiet")], [span("COST", "quiet")]]);
    return rows.length > 0 ? [[], heading, ...lines, ...rest] : [];
  };
  const budget = run?.terms?.budgetUsd;
  const limit = budget
    ? `${dollars(Math.max(0, budget - digest.spentUsd))} is left of the budget of ${dollars(budget)}.`
    : "No budget is set.";
  return [
    ...paragraph(`In all: ${costText(total.costUsd, total.unpriced)}. ${limit}`, columns, "bold"),
    ...group("By agent", byAgent),
    ...group("By model", byModel),
    ...group("By task", byTask, (id) => `${id} ${plan.tasks.get(id)?.spec.title ?? ""}`),
  ];
}
