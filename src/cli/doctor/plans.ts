import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { ownBacklogs } from "../../backlog/discover.ts";
import { openBacklog } from "../../backlog/open.ts";
import { isPipelineFile } from "../../controller/sources.ts";
import type { ListedTask } from "../../core/backlog-edits.ts";
import { PLANNING, QUICK_JOBS } from "../../core/names.ts";
import { howToMerge } from "../../core/pull.ts";
import { statusOf, tasksOf, unmerged } from "../../core/queries.ts";
import type { PlanState, State } from "../../core/state.ts";
import { isClosed } from "../../core/task.ts";
import { count, listed, shellWord } from "../../core/text.ts";
import { openGit } from "../../git/repository.ts";
import { disk } from "../../system/disk.ts";
import { parseJson, withNormalKeys } from "../../system/json.ts";
import { attempt, edit, finding, type Note, ok, typed } from "./note.ts";
import type { Patient } from "./patient.ts";

/** Where Python Whilly saves the plans that it makes. Other files can have such a name too. */
const PYTHON_NAMES = /^(tasks-.*|github-.*tasks.*)\.json$/s;
const JUST_FINISHED_MS = 24 * 60 * 60 * 1000;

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

export async function examinePlans(patient: Patient): Promise<Note[]> {
  if (!patient.inRepository) return [];
  const notes = (await Promise.all(patient.plans.map((plan) => rate(patient, plan)))).flat();
  return notes.length > 0 ? notes : [ok("no_plans", "There is no backlog here yet")];
}

async function rate({ root, state }: Patient, { path, record, tasks }: Plan): Promise<Note | Note[]> {
  const file = resolve(root, path);
  const isCommitted = async () => (await openGit(root).committedText(path)) !== null;
  if (tasks === "gone") return record ? rateGone(record, file, await isCommitted()) : [];
  if (tasks === "not a plan") return ok("not_a_plan", `${path} is not a backlog`);
  if (tasks instanceof Error) return finding("plan_unreadable", tasks.message, edit(file));
  // A plan that has run is known by its path, and under a new name would start again.
  if (basename(path).includes(":") && !record) {
    const renamed = resolve(file, "..", basename(path).replaceAll(":", "-"));
    const text = `${path} has a colon in its name, which Windows and some tools refuse.`;
    return finding("plan_invalid_name", text, `mv -n ${typed(file)} ${typed(renamed)}`);
  }
  const open = tasks.filter(({ status }) => !isClosed(status)).length;
  const toMerge = record ? unmerged(record).length : 0;
  const merge = record && toMerge > 0 ? `, ${toMerge} to merge (${howToMerge(record)})` : "";
  const spared = state instanceof Error || (record && isRecent(state, record)) || isPipelineFile(root, path);
  if (open > 0 || toMerge > 0 || (tasks.length > 0 && spared))
    return ok("plan", `${path}: ${count(tasks.length, "task")}, ${open} open${merge}`);
  const why = tasks.length === 0 ? "it has no tasks" : "every task is done or skipped, and nothing is left to merge";
  return finding(
    "plan_ghost",
    `${path} is a ghost: ${why}.`,
    `${(await isCommitted()) ? "git rm -f" : "rm"} ${typed(file)}`,
  );
}

const isRecent = (state: State, plan: PlanState): boolean =>
  plan.plan === state.latestPlan ||
  tasksOf(plan).some(({ endedAtMs }) => Date.now() - (endedAtMs ?? 0) < JUST_FINISHED_MS);

/** Deleting a finished backlog is tidiness. */
function rateGone(plan: PlanState, file: string, committed: boolean): Note[] {
  if (plan.path === QUICK_JOBS || plan.path === PLANNING) return [];
  const open = tasksOf(plan).flatMap((task) => (isClosed(statusOf(task)) ? [] : task.task));
  const toMerge = unmerged(plan).length;
  if (open.length === 0 && toMerge === 0) return [];
  const left = open.length > 0 ? `unfinished tasks: ${listed(open)}` : `${count(toMerge, "task")} to merge`;
  const cancel = `for id in ${open.map(shellWord).join(" ")}; do whilly cancel --plan ${plan.plan} -- "$id"; done`;
  const settle = committed ? `git restore --source=HEAD -- ${typed(file)}` : cancel;
  const fix = open.length > 0 ? settle : howToMerge(plan);
  return [finding("plan_file_gone", `${plan.path} is gone, but its plan has ${left}.`, fix)];
}
