import type { Event } from "../core/events.ts";

interface Run {
  seq: number;
  /** 0 is no limit. */
  budgetUsd: number;
  /** What counted against the budget when the run last paid for something. */
  spentUsd: number;
}

/** Follows what the journal says of money, over all generations. */
export class RunSpending {
  readonly runs: Run[] = [];
  totalUsd: number | null = null;
  /** Since each plan was last finished or reset. */
  readonly #counted = new Map<string, number>();
  readonly #people = new Set<string>();
  readonly #tasks = new Map<string, { task: string; seq: number; priced: boolean | null }>();

  hear(event: Event): void {
    const { seq, task } = event;
    const plan = `${event.generation} ${event.plan}`;
    const key = `${plan} ${task}`;
    const add = (usd: number) => this.#counted.set(plan, (this.#counted.get(plan) ?? 0) + usd);
    switch (event.type) {
      case "run_started":
        this.runs.push({ seq, budgetUsd: event.terms?.budgetUsd ?? 0, spentUsd: 0 });
        break;
      case "plan_finished":
        this.#counted.delete(plan);
        break;
      case "spend_carried":
        add(event.costUsd);
        break;
      case "conversation_opened":
        if (event.person) this.#people.add(event.conversation);
        break;
      case "turn_opened":
        if (task && !this.#people.has(event.conversation) && !this.#tasks.has(key))
          this.#tasks.set(key, { task, seq, priced: null });
        break;
      case "usage_reported": {
        const { costUsd } = event.usage;
        const worked = this.#tasks.get(key);
        const run = this.runs.at(-1);
        if (worked) worked.priced = worked.priced !== false && costUsd !== null;
        if (costUsd === null) break;
        add(costUsd);
        this.totalUsd = (this.totalUsd ?? 0) + costUsd;
        if (run) run.spentUsd = Number(this.#counted.get(plan)?.toFixed(4));
        break;
      }
    }
  }

  /** The tasks on which an agent worked, and of whose cost some or all is unknown. */
  get unpriced(): { task: string; seq: number }[] {
    return [...this.#tasks.values()].filter(({ priced }) => !priced);
  }
}
