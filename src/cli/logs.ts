import { basename } from "node:path";
import { ownFiles, placesOf } from "../config/places.ts";
import { redacted, redactorFor } from "../config/secrets.ts";
import { loadSettings } from "../config/settings.ts";
import { UserError } from "../core/errors.ts";
import { evolve } from "../core/fold.ts";
import { ownedBy, statusOf, tasksOf } from "../core/queries.ts";
import { requirePlan, requireTask } from "../core/select.ts";
import { emptyState, type PlanState, type State, type TaskState } from "../core/state.ts";
import { duration, oneLine, shorten } from "../core/text.ts";
import { requireRoot } from "../git/discover.ts";
import { Journal } from "../journal/journal.ts";
import type { Subject } from "../journal/past.ts";
import { isRunning } from "../journal/reader.ts";
import { type EventLine, eventLines } from "../logs/event-lines.ts";
import { seconds } from "../logs/fields.ts";
import { logFolder, taskFiles } from "../logs/files.ts";
import { excerptOf, leftOut } from "../logs/raw-log.ts";
import { headingOf } from "../logs/task-logs.ts";
import { steadyNowMs } from "../system/clock.ts";
import { disk } from "../system/disk.ts";
import { say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { costText, elapsedMs, taskView } from "../views/view.ts";
import { follow } from "./follow.ts";

const MAX_SHOWN_BYTES = 8 * 1024 * 1024;

interface LogOptions {
  list?: boolean;
  follow?: boolean;
  tail?: boolean;
  json?: boolean;
  plan?: string;
}

export async function logs(id: string | undefined, options: LogOptions): Promise<void> {
  const following = options.follow || options.tail;
  if (following && id === undefined) throw new UserError("Name the task to follow: whilly logs --follow ID");
  if (options.list && id !== undefined) throw new UserError("--list takes no id. For one task: whilly logs ID");
  const root = requireRoot(process.cwd());
  const journal = Journal.read(ownFiles(root).journal);
  try {
    if (id === undefined) return list(root, journal, requirePlan(journal.state, options.plan), options);
    const task = requireTask(journal.state, id, options.plan);
    await (following ? follow(root, journal, task, options) : show(root, journal, task, options));
  } finally {
    journal.close();
  }
}

function list(root: string, journal: Journal, plan: PlanState, { json }: LogOptions): void {
  const { state } = journal;
  const events = eventsByTask(journal, { plan: plan.plan, since: plan.generation });
  const nowMs = isRunning(root, state) ? steadyNowMs(state) : state.atMs;
  const entries = tasksOf(plan).map((task) => {
    const view = taskView(state, task);
    return { task, view, elapsed: elapsedMs(view, nowMs), last: events.get(task.task)?.at(-1)?.event ?? null };
  });
  if (json) {
    const tasks = entries.map(({ view, elapsed, last }) => ({
      task_id: view.id,
      status: view.status,
      duration_s: elapsed === null ? null : seconds(elapsed),
      cost_usd: view.costUsd,
      last_event: last,
    }));
    sayJson({ tasks });
    return;
  }
  const rows = entries.map(({ task, view, elapsed, last }) => [
    view.id,
    view.status,
    elapsed === null ? "-" : duration(elapsed),
    task.worker ? costText(view.costUsd, task.unpriced) : "-",
    last ?? "-",
  ]);
  say(table([["TASK_ID", "STATUS", "DURATION", "COST", "LAST_EVENT"], ...rows]));
}

async function show(root: string, journal: Journal, task: TaskState, { json }: LogOptions) {
  const { state } = journal;
  const redact = redactorFor(root);
  const files = taskFiles(
    logFolder(state, () => placesOf(root, loadSettings(root, {}).settings).logs),
    task,
  );
  const since = journal.past.lastStarted(task) ?? task.generation;
  const events = eventsByTask(journal, { plan: task.plan, since, task: task.task }).get(task.task) ?? [];
  const prompt = disk.read(files.prompt);
  const output = redact(await outputOf(state, task, files.log));
  if (json) {
    const log = disk.size(files.log) > 0 ? files.log : null;
    sayJson({ task_id: task.task, status: statusOf(task), log, prompt, events: redacted(events, redact), output });
    return;
  }
  if (events.length === 0) {
    say(`${task.task} is ${statusOf(task)}, and has not run here.`);
    return;
  }
  const sections = { Prompt: prompt, Events: events.map((line) => eventText(line, redact)).join("\n"), Output: output };
  const texts = Object.entries(sections).map(
    ([title, text]) => `── ${title} ──\n${text?.trimEnd() || "None is kept."}`,
  );
  say(texts.join("\n\n"));
}

/** The task's log, and then what it has yet to take in: the terminals that are still open. */
async function outputOf(state: State, task: TaskState, path: string): Promise<string> {
  const excess = disk.size(path) - MAX_SHOWN_BYTES;
  const written = disk.read(path, MAX_SHOWN_BYTES) ?? "";
  const parts = [excess > 0 ? `${leftOut(excess, path)}\n${written}` : written];
  const open = ownedBy(state.terminals, task).map(({ log }) => log);
  const latest = task.logs.at(-1)?.path;
  // A terminal's section is written a moment after it closes.
  if (latest && !open.includes(latest) && !written.includes(basename(latest))) open.push(latest);
  for (const log of open) {
    const output = await excerptOf(log);
    if (output !== null) parts.push(`${headingOf(task, log)}, so far\n${output}`);
  }
  return parts.filter(Boolean).join("\n");
}

/** From the journal, which outlives the event files. */
function eventsByTask(journal: Journal, subject: Subject): Map<string, EventLine[]> {
  const byTask = new Map<string, EventLine[]>();
  const state = emptyState();
  for (const event of journal.past.about(subject)) {
    evolve(state, event);
    if (event.plan !== subject.plan || event.task === null) continue;
    const lines = eventLines(event, state).filter((line) => "task_id" in line);
    if (lines.length > 0) byTask.set(event.task, [...(byTask.get(event.task) ?? []), ...lines]);
  }
  return byTask;
}

function eventText({ ts, event, ...fields }: EventLine, redact: (text: string) => string): string {
  const details = Object.entries(fields).flatMap(([name, value]) => {
    const text = shorten(oneLine(redact(String(value ?? ""))), 300);
    return text && !["seq", "task_id", "plan"].includes(name)
      ? [`${name}=${text.includes(" ") ? `"${text}"` : text}`]
      : [];
  });
  return [new Date(ts).toLocaleString("sv"), event, details.join(" ")].join("  ").trimEnd();
}
