import fs from "node:fs";
import { join, relative } from "node:path";
import { isInside } from "../config/places.ts";
import { shortHash, taskSlug } from "../core/names.ts";
import type { State, TaskState } from "../core/state.ts";
import { oneLine } from "../core/text.ts";

export const RUN_LOG = "whilly.log";
export const EVENTS = "whilly_events.jsonl";
export const HTTP_TRACE = "tasks/http_trace.jsonl";
export const CONTROLLER_LOG = /^controller-[0-9a-f]{8}\.log$/;
export const RAW_LOG = /^\d{8}T\d{6}-(agent|check|setup|step)-[0-9a-f]{8}\.log$/;

const MARK = /^# whilly_log : ([0-9a-f]{12})\n/;

type Owner = Pick<TaskState, "plan" | "task">;

export type TaskFiles = ReturnType<typeof filesNamed>;

export const filesNamed = (folder: string, name: string) => ({
  log: join(folder, `${name}.log`),
  prompt: join(folder, `${name}_prompt.txt`),
  events: join(folder, "tasks", `${name}.events.jsonl`),
});

/** The latest run's folder, whose settings may have come from another shell. It is gone if the repository has moved. */
export function logFolder({ run }: State, fromSettings: () => string): string {
  return run?.terms && fs.existsSync(run.terms.logs) ? run.terms.logs : fromSettings();
}

/**
 * A task's files take its id as their name, and add a hash if that is taken: by the same id in another plan, by an id
 * that is spelt alike, or by a file of the user's. The first line of the log says whose they are.
 */
export function taskFiles(folder: string, owner: Owner): TaskFiles {
  const name = taskSlug(owner.task);
  const mark = markOf(owner);
  const usual = filesNamed(folder, name);
  const hashed = filesNamed(folder, `${name}.${mark}`);
  if (markIn(usual.log) === mark) return usual;
  const reserved = `${name}.log`.toLowerCase() === RUN_LOG || CONTROLLER_LOG.test(`${name}.log`.toLowerCase());
  const taken = [hashed.log, ...Object.values(usual)].some((path) => fs.lstatSync(path, { throwIfNoEntry: false }));
  return reserved || taken ? hashed : usual;
}

export const markOf = ({ plan, task }: Owner): string => shortHash(`${plan} ${task}`, 12);

/** Null for anything but a task's log that whilly wrote. */
export function markIn(path: string): string | null {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isFile()) return null;
  const start = Buffer.alloc(32);
  const descriptor = fs.openSync(path, "r");
  try {
    fs.readSync(descriptor, start);
    return MARK.exec(start.toString())?.[1] ?? null;
  } finally {
    fs.closeSync(descriptor);
  }
}

export function headerOf(owner: Owner, about: Record<string, string>): string {
  const fields = { whilly_log: markOf(owner), task_id: owner.task, plan: owner.plan, ...about };
  const lines = Object.entries(fields).map(([key, value]) => `# ${key.padEnd(10)} : ${oneLine(value)}\n`);
  return `${lines.join("")}# ---\n`;
}

/** Where a task's raw terminal logs go, within the log folder. No part of it can have the name of a file there. */
export const rawLogFolder = (plan: string, slug = ""): string =>
  join(plan, slug).replace(/\.(log(\.\d)?|txt|jsonl?|md)(?=\/|$)/gi, "$&_");

export const markdownBeside = (report: string): string => report.replace(/\.json$/, ".md");

/** A plan that has joined the run has its report beside that of the run's own. */
export function reportPath({ run }: State, plan = run?.plans[0]): string | undefined {
  const own = run?.terms?.report;
  return plan === run?.plans[0] ? own : own?.replace(/\.json$/, `_${plan?.replaceAll("/", "-")}.json`);
}

/** The latest run's JSON report, relative to `folder` if it is inside. Null unless it has been written. */
export function writtenReport(state: State, folder: string, plan?: string): string | null {
  const path = reportPath(state, plan);
  if (!path || !fs.existsSync(path)) return null;
  return isInside(folder, path) ? relative(folder, path) : path;
}
