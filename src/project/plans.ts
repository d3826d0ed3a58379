import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ownBacklogs } from "../backlog/discover.ts";
import { openBacklog } from "../backlog/open.ts";
import type { ListedTask } from "../core/backlog-edits.ts";
import { attempt } from "../core/errors.ts";
import { statusOf, tasksOf } from "../core/queries.ts";
import type { PlanState, State } from "../core/state.ts";
import { disk } from "../system/disk.ts";
import { parseJson, withNormalKeys } from "../system/json.ts";
import { isPipelineFile } from "./sources.ts";

/** Where Python Whilly saves the plans that it makes. Other files can have such a name too. */
const PYTHON_NAMES = /^(tasks-.*|github-.*tasks.*)\.json$/s;

export interface Plan {
  path: string;
  /** The journal's record, if whilly has run it. */
  record: PlanState | undefined;
  tasks: ListedTask[] | Error | "gone" | "not a plan";
}

export function readPlans(root: string, { plans }: State): Promise<Plan[]> {
  const records = new Map([...plans.values()].map((plan) => [plan.path, plan]));
  const expected = new Set([...ownBacklogs(root), ...records.keys()]);
  const python = disk.list(root).filter((name) => PYTHON_NAMES.test(name));
  const read = async (path: string): Promise<Plan["tasks"]> => {
    if (records.has(path) && !existsSync(resolve(root, path))) return "gone";
    const record = records.get(path);
    if (record && isPipelineFile(root, path))
      return tasksOf(record).map((task) => ({ spec: task.spec, status: statusOf(task) }));
    const tasks = await attempt(() => openBacklog(root, path).read(records.get(path)?.reading).tasks);
    if (!(tasks instanceof Error)) return tasks;
    const entries = await attempt(() => taskList(disk.read(resolve(root, path)) ?? "", path));
    if (entries === null && !expected.has(path)) return "not a plan";
    return Array.isArray(entries) && entries.length === 0 ? [] : tasks;
  };
  const paths = [...new Set([...expected, ...python.sort()])];
  return Promise.all(paths.map(async (path) => ({ path, record: records.get(path), tasks: await read(path) })));
}

function taskList(text: string, path: string): unknown[] | null {
  const { value } = parseJson(text, path);
  const entries = Array.isArray(value) ? value : (withNormalKeys(value) as { tasks?: unknown } | null)?.tasks;
  return Array.isArray(entries) ? entries : null;
}
