import { asTyped, ownFiles } from "../config/places.ts";
import type { Ending } from "../controller/limiter.ts";
import { EXIT } from "../core/errors.ts";
import type { Event } from "../core/events.ts";
import { hasCode } from "../core/messages/index.ts";
import { awaitsMerge } from "../core/pull.ts";
import { statusOf, tasksOf } from "../core/queries.ts";
import { listed, oneLine, shellWord } from "../core/text.ts";
import { Journal } from "../journal/journal.ts";
import { readState } from "../journal/reader.ts";
import { headline } from "../views/view.ts";

/** How one backlog's turn ended. */
export interface TurnEnding {
  path: string;
  exitCode: number;
  /** The backlogs after it are not started. */
  final: boolean;
}

const GRAVEST_FIRST = [EXIT.interrupted, EXIT.badInput, EXIT.timeout, EXIT.budget, EXIT.failed, EXIT.waiting];

/** A run gives a reason only when it is cut short, by a limit or a fault that the next backlog would meet too. */
export function endingOf(path: string, end: Ending): TurnEnding {
  const { exitCode, reason } = end;
  if (hasCode(end, "set_aside")) return { path, exitCode: EXIT.waiting, final: false };
  return { path, exitCode, final: reason !== null || exitCode === EXIT.interrupted };
}

/** The runs that have ended since this point in the journal. */
export function endingsSince(root: string, seq: number): TurnEnding[] {
  let opened = "";
  let path = "";
  return eventsOfRuns(root, seq + 1).flatMap((event) => {
    if (event.type === "plan_opened") opened = event.path;
    if (event.type === "run_started") path = opened;
    return event.type === "run_ended" ? [endingOf(path, event)] : [];
  });
}

/**
 * Where the journal stood before the backlogs that were run in turn up to `seq`. One controller runs them all, and
 * after a crash the next takes up the same backlog.
 */
export function startOfTurns(root: string, seq: number): number {
  let start = 0;
  let opened = { seq: 0, path: "" };
  let last: { pid: number; path: string; ended: boolean } | undefined;
  for (const event of eventsOfRuns(root, 0).filter((each) => each.seq <= seq)) {
    if (event.type === "plan_opened") opened = event;
    if (event.type === "run_ended" && last) last.ended = true;
    if (event.type !== "run_started") continue;
    const follows = last && (last.ended ? last.pid === event.pid : last.path === opened.path);
    if (!follows) start = opened.seq - 1;
    last = { pid: event.pid, path: opened.path, ended: false };
  }
  return start;
}

function eventsOfRuns(root: string, fromSeq: number): Event[] {
  const journal = Journal.read(ownFiles(root).journal);
  const events = journal.past.ofRuns(fromSeq);
  journal.close();
  return events;
}

/** Says where each of several backlogs stands and what to type for it, and takes the gravest exit code. */
export function sumUp(root: string, paths: string[], endings: TurnEnding[], print: (text: string) => void): void {
  const plans = [...readState(root).plans.values()];
  const lines = paths.flatMap((path) => {
    const ending = endings.findLast((ended) => ended.path === path);
    const plan = plans.find((known) => known.path === path);
    if (!ending || !plan) return [`  ${path}: not run`];
    const option = `--plan ${shellWord(plan.plan)}`;
    const failed = tasksOf(plan).flatMap((task) => (statusOf(task) === "failed" ? oneLine(task.task) : []));
    return [
      `  ${headline(plan)}`,
      ...(failed.length > 0 ? [`    ${listed(failed)} failed: whilly status ${option}`] : []),
      ...(awaitsMerge(plan) ? [`    whilly merge ${option}`] : []),
    ];
  });
  const unfinished = paths.filter((path) => endings.findLast((ended) => ended.path === path)?.exitCode !== EXIT.ok);
  const again = unfinished.map((path) => asTyped(root, path)).join(" ");
  print(["Backlogs:", ...lines, ...(again ? [`To go on with the unfinished: whilly run ${again}`] : [])].join("\n"));
  // With no final ending, a backlog that has none of its own was unreadable when its turn came.
  const passedOver =
    !endings.some(({ final }) => final) && paths.some((path) => !endings.some((ended) => ended.path === path));
  const codes = [...endings.map(({ exitCode }) => exitCode), ...(passedOver ? [EXIT.badInput] : [])];
  process.exitCode = GRAVEST_FIRST.find((code) => codes.includes(code)) ?? EXIT.ok;
}
