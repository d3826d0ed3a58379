import { isShelved, shelve, unlistedIn } from "../core/lazy-tasks.ts";
import type { PlanState, State } from "../core/state.ts";
import { build } from "../system/package.ts";
import { pack, packTasks, unpack, unpackTasks } from "./packing.ts";
import { INDEXES } from "./past.ts";
import type { Sqlite } from "./sqlite.ts";

/** A snapshot is only a cache, so one made by another build or another Node is not read. */
const MAKER = `${build} ${process.versions.v8} shelved`;

/** A row holds a plan's tasks as they were after one event, and never changes. */
const SHELF = `CREATE TABLE IF NOT EXISTS shelf (
  maker TEXT NOT NULL, plan TEXT NOT NULL, seq INTEGER NOT NULL, tasks TEXT NOT NULL, PRIMARY KEY (maker, plan, seq)
);`;

interface Head {
  state: Omit<State, "plans">;
  plans: { plan: Omit<PlanState, "tasks">; seq: number; underWay: boolean; unlisted: string[] }[];
}

interface Source {
  /** Works after the journal is closed too. */
  read<T>(query: (database: Sqlite) => T): T;
  /** The plain fold up to this event. */
  foldTo(seq: number): State;
}

/** Saves and loads the state. Each plan's tasks have a row of their own, so a plan that nobody asks about is free. */
export class Snapshots {
  readonly #rows = new WeakMap<PlanState, number>();

  constructor(private readonly source: Source) {}

  load(): State | null {
    const head = this.#row("SELECT state AS packed FROM snapshot WHERE maker = ?", [MAKER], unpack<Head>);
    if (!head) return null;
    const asOf = head.state.seq;
    let folded: State | undefined;
    const plans: State["plans"] = new Map();
    for (const { plan: rest, seq, underWay, unlisted } of head.plans) {
      const load = () => {
        const sql = "SELECT tasks AS packed FROM shelf WHERE maker = ? AND plan = ? AND seq = ?";
        const tasks = this.#row(sql, [MAKER, rest.plan, seq], (text) => unpackTasks(rest, text));
        if (tasks) return tasks;
        // A writer has cleared the row away since, or it is damaged.
        folded ??= this.source.foldTo(asOf);
        return folded.plans.get(rest.plan)?.tasks ?? new Map();
      };
      const plan = underWay ? { ...rest, tasks: load() } : shelve(rest, unlisted, load);
      this.#rows.set(plan, seq);
      plans.set(plan.plan, plan);
    }
    return { ...head.state, plans };
  }

  save(database: Sqlite, { plans, ...state }: State): void {
    database.exec(SHELF + INDEXES);
    const sql = "SELECT plan, max(seq) AS seq FROM shelf WHERE maker = ? GROUP BY plan";
    const newest = new Map(database.all<{ plan: string; seq: number }>(sql, [MAKER]).map((row) => [row.plan, row.seq]));
    const rows = new Map<string, string>();
    const known = new Map<string, unknown>();
    const entries = [...plans.values()].map((plan) => {
      const seq = this.#rows.get(plan);
      const about = { plan: withoutTasks(plan, known), unlisted: unlistedIn(plan) };
      if (isShelved(plan) && seq !== undefined && seq === newest.get(plan.plan))
        return { ...about, seq, underWay: false };
      rows.set(plan.plan, packTasks(plan));
      return { ...about, seq: state.seq, underWay: [...plan.tasks.values()].some(({ execution }) => execution) };
    });
    const head = pack({ state, plans: entries } satisfies Head);
    database.transaction(() => {
      database.run("DELETE FROM shelf WHERE maker < ? OR maker > ?", [MAKER, MAKER]);
      for (const [plan, tasks] of rows) {
        // The row before stays, for the readers that have loaded the last snapshot.
        database.run("DELETE FROM shelf WHERE maker = ? AND plan = ? AND seq < ?", [
          MAKER,
          plan,
          newest.get(plan) ?? 0,
        ]);
        database.run("INSERT OR REPLACE INTO shelf VALUES (?, ?, ?, ?)", [MAKER, plan, state.seq, tasks]);
      }
      database.run("INSERT OR REPLACE INTO snapshot VALUES (1, ?, ?)", [MAKER, head]);
    });
  }

  #row<T>(sql: string, values: (string | number)[], parse: (text: string) => T): T | null {
    try {
      const [row] = this.source.read((database) => database.all<{ packed: string }>(sql, values));
      return row ? parse(row.packed) : null;
    } catch {
      return null;
    }
  }
}

/** These are replaced and never changed, and most plans have the same. Saved as one object, they are loaded once. */
const SHARED: (keyof PlanState)[] = ["flags", "checks", "policy", "reading"];

/** A spread would load them. `known` holds the shared values by their JSON. */
function withoutTasks(plan: PlanState, known: Map<string, unknown>): Omit<PlanState, "tasks"> {
  const rest: Record<string, unknown> = {};
  for (const key of Object.keys(plan) as (keyof PlanState)[]) if (key !== "tasks") rest[key] = plan[key];
  for (const key of SHARED) {
    const json = JSON.stringify(plan[key]);
    if (known.has(json)) rest[key] = known.get(json);
    else known.set(json, plan[key]);
  }
  return rest as Omit<PlanState, "tasks">;
}
