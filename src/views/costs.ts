import { pushTo } from "../core/lists.ts";
import { PLANNING } from "../core/names.ts";
import type { PlanState, Spending } from "../core/state.ts";

export interface CostRow {
  /** Null for an agent or a model that was not recorded, and for the total. */
  name: string | null;
  /** Null when nothing in the row had a price: unknown is not zero. */
  costUsd: number | null;
  /** Some of it had no price, so `costUsd` is too low or null. */
  unpriced: boolean;
  tokens: { input: number; output: number };
}

interface Costs {
  byTask: CostRow[];
  byAgent: CostRow[];
  byModel: CostRow[];
  total: CostRow;
}

/** What a plan has spent, the dearest first. Tasks that have left the backlog count, as they do for the budget. */
export function costsOf(plan: PlanState): Costs {
  const entries = [...plan.tasks.values()].flatMap(({ task, spending, worker }) => {
    // An agent that has worked and reported nothing has a cost all the same.
    const silent = worker ? [{ ...worker, costUsd: null, unpriced: false, tokens: { input: 0, output: 0 } }] : [];
    return (spending.length > 0 ? spending : silent).map((account) => ({ task, ...account }));
  });
  for (const [task, costUsd] of Object.entries({ "(Python Whilly)": plan.carriedUsd, [PLANNING]: plan.planningUsd }))
    if (costUsd !== null)
      entries.push({ task, costUsd, agent: null, model: null, unpriced: false, tokens: { input: 0, output: 0 } });
  const by = (key: "task" | "agent" | "model") => {
    const groups = new Map<string | null, Spending[]>();
    for (const entry of entries) pushTo(groups, entry[key], entry);
    return [...groups].map(([name, group]) => rowOf(name, group)).sort((a, b) => (b.costUsd ?? -1) - (a.costUsd ?? -1));
  };
  return { byTask: by("task"), byAgent: by("agent"), byModel: by("model"), total: rowOf(null, entries) };
}

function rowOf(name: string | null, accounts: Spending[]): CostRow {
  const sum = (of: (account: Spending) => number) => accounts.reduce((total, account) => total + of(account), 0);
  const known = accounts.some(({ costUsd }) => costUsd !== null);
  return {
    name,
    costUsd: known ? Number(sum(({ costUsd }) => costUsd ?? 0).toFixed(4)) : null,
    unpriced: accounts.some(({ unpriced }) => unpriced),
    tokens: { input: sum(({ tokens }) => tokens.input), output: sum(({ tokens }) => tokens.output) },
  };
}
