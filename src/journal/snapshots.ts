import { deserialize, serialize } from "node:v8";
import { constants, crc32, deflateRawSync, inflateRawSync } from "node:zlib";
import type { PlanState, State } from "../core/state.ts";
import { build } from "../system/package.ts";
import { INDEXES } from "./past.ts";
import type { Sqlite } from "./sqlite.ts";

/** A snapshot is only a cache, so one that is damaged, or was made by another build or another Node, is not read. */
const sealOf = (bytes: Uint8Array): string => `${build} ${process.versions.v8} ${crc32(bytes)}`;

type Head = Omit<PlanState, "tasks">;
type Saved = Omit<State, "plans"> & { plans: [head: Head, tasks: Uint8Array][] };

/** The plans whose tasks nobody has asked for since they were loaded. */
const packed = new WeakMap<PlanState, Uint8Array>();

/** Null if there is none that can be read. */
export function loadSnapshot(database: Sqlite): State | null {
  try {
    const [row] = database.all<{ maker: string; state: Uint8Array }>("SELECT maker, state FROM snapshot");
    if (!row || row.maker !== sealOf(row.state)) return null;
    const { plans, ...state }: Saved = deserialize(row.state);
    return { ...state, plans: new Map(plans.map(([head, tasks]) => [head.plan, withPacked(head, tasks)])) };
  } catch {
    return null;
  }
}

/** Years of plans stay in the state, and a command looks at few of them. So each is unpacked when it is first read. */
function withPacked(head: Head, bytes: Uint8Array): PlanState {
  const plan = Object.defineProperty(head as PlanState, "tasks", {
    configurable: true,
    enumerable: true,
    get() {
      Object.defineProperty(plan, "tasks", { value: deserialize(inflateRawSync(bytes)), writable: true });
      packed.delete(plan);
      return plan.tasks;
    },
  });
  packed.set(plan, bytes);
  return plan;
}

export function saveSnapshot(database: Sqlite, { plans, ...state }: State): void {
  const saved: Saved = { ...state, plans: [...plans.values()].map((plan) => [headOf(plan), packedTasks(plan)]) };
  const bytes = serialize(saved);
  database.exec(INDEXES);
  database.run("INSERT OR REPLACE INTO snapshot VALUES (1, ?, ?)", [sealOf(bytes), bytes]);
}

const packedTasks = (plan: PlanState): Uint8Array =>
  packed.get(plan) ?? deflateRawSync(serialize(plan.tasks), { level: constants.Z_BEST_SPEED });

/** A spread would unpack the tasks. */
const headOf = (plan: PlanState) =>
  Object.fromEntries(
    Object.keys(plan).flatMap((key) => (key === "tasks" ? [] : [[key, plan[key as keyof Head]]])),
  ) as unknown as Head;

/** What the time to save a snapshot grows with. The rest of a plan counts as one task. */
export const tasksToPack = ({ plans }: State): number =>
  [...plans.values()].reduce((sum, plan) => sum + (packed.has(plan) ? 0 : plan.tasks.size), plans.size);
