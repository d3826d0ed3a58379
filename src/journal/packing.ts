import { isDeepStrictEqual } from "node:util";
import { deserialize, serialize } from "node:v8";
import { newTask } from "../core/fold-task.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import type { TaskSpec } from "../core/task.ts";

/** Text for any value. */
export const pack = (value: unknown): string => serialize(value).toString("base64");

export const unpack = <T>(text: string): T => deserialize(Buffer.from(text, "base64")) as T;

/** By field: the tasks in which it is not as in a new task, and what it is there. */
type Columns = Record<string, { at: number[]; values: unknown[] }>;

type Owner = Pick<PlanState, "plan" | "generation">;

/** Reading this takes half the time of `unpack`: JSON is quicker, and most names and values are left out. */
export function packTasks(plan: PlanState): string {
  const tasks = [...plan.tasks.values()];
  const [plain, rich]: [Columns, Columns] = [{}, {}];
  for (const [index, task] of tasks.entries()) {
    const blank = newTask(plan, task.spec);
    for (const field of Object.keys(task) as (keyof TaskState)[]) {
      const value = task[field];
      if (isDeepStrictEqual(value, blank[field])) continue;
      const columns = isJson(value) ? plain : rich;
      columns[field] ??= { at: [], values: [] };
      columns[field].at.push(index);
      columns[field].values.push(value);
    }
  }
  return JSON.stringify([tasks.map(({ spec }) => spec), plain, pack(rich)]);
}

export function unpackTasks(plan: Owner, text: string): PlanState["tasks"] {
  const [specs, plain, rich] = JSON.parse(text) as [TaskSpec[], Columns, string];
  const tasks = specs.map((spec) => newTask(plan, spec));
  for (const [field, { at, values }] of [plain, unpack<Columns>(rich)].flatMap((columns) => Object.entries(columns))) {
    for (let n = 0; n < at.length; n++)
      (tasks[at[n] as number] as unknown as Record<string, unknown>)[field] = values[n];
  }
  const byId: PlanState["tasks"] = new Map();
  for (const task of tasks) byId.set(task.task, task);
  return byId;
}

/** Whether JSON gives it back as it is. */
function isJson(value: unknown): boolean {
  if (typeof value !== "object")
    return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  if (value === null) return true;
  return (
    (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) && Object.values(value).every(isJson)
  );
}
