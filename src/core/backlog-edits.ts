import { isDeepStrictEqual } from "node:util";
import { type EventBody, type NewEvent, scoped } from "./events.ts";
import { notice } from "./messages/index.ts";
import { refusalOf, substanceOf } from "./planning.ts";
import { statusOf, tasksOf } from "./queries.ts";
import type { PlanState, TaskState } from "./state.ts";
import {
  isClosed,
  isLanded,
  type LeftOut,
  type Reading,
  type Status,
  type TaskSpec,
  type Ticks,
  wordingOf,
} from "./task.ts";
import { isSameTask, wordsOf } from "./task-text.ts";

/** How a task reads in its backlog. */
export interface SeenStatus {
  status: Status;
  ticks?: Ticks;
}

export interface ListedTask extends SeenStatus {
  spec: TaskSpec;
  leftOut?: LeftOut;
  /** Where it joins several of the unit's tasks: each of those, as it would be by itself. */
  pieces?: { id: string; title: string; status: Status; dependencies: string[] }[];
}

interface Listing {
  tasks: ListedTask[];
  /** What a task reads as once this status is written. */
  shown(status: Status): Status;
}

/** A task of the backlog's last version. `worked` means that it is under way, has landed or was refused. */
export interface KnownTask extends Pick<TaskSpec, "id" | "title" | "context"> {
  worked: boolean;
  spec?: TaskSpec;
  /** It has been started, whatever came of that. */
  started?: boolean;
  status?: Status;
  /** How it last read in its backlog. */
  seen?: Status | null;
  /** The items that its agent was given. */
  given?: string[] | undefined;
}

const knownTasks = (plan: PlanState): KnownTask[] =>
  tasksOf(plan).map((task) => ({
    ...task.spec,
    spec: task.spec,
    worked: Boolean(task.execution ?? task.landing ?? task.refusal),
    started: task.startedAtMs !== null,
    status: statusOf(task),
    seen: task.seen,
    given: task.assignment?.items,
  }));

export const isUnderWay = (plan: PlanState): boolean =>
  tasksOf(plan).some(({ startedAtMs }) => startedAtMs !== null) &&
  tasksOf(plan).some((task) => !isClosed(statusOf(task)) && task.leftOut !== "optional");

/** To name a task in `only` is to name the parts that it has been split into. */
export function readOptionsOf(plan: PlanState | undefined, reading: Reading) {
  const only = new Set(reading.only);
  // A Set's iterator also visits what is added meanwhile.
  for (const id of only) for (const part of plan?.tasks.get(id)?.splitInto ?? []) only.add(part);
  return {
    ...reading,
    byMarks: plan !== undefined && reading.byMarks !== false && isUnderWay(plan),
    only: [...only],
    known: plan ? knownTasks(plan) : [],
  };
}

/**
 * The events that bring the journal up to the backlog as it now reads. `committed` is the backlog at HEAD: when
 * every status equals that one's, git has put the file back, and a landed task stays landed.
 */
export function backlogEdits(
  plan: PlanState,
  { tasks, shown }: Listing,
  committed: ListedTask[] | null,
  { isLive = true } = {},
): NewEvent[] {
  const now = new Map(tasks.map((task) => [task.spec.id, marksOf(task)]));
  const known = [...plan.tasks.values()];
  const around = {
    shown,
    isLive,
    putBack: committed?.every((task) => (now.get(task.spec.id) ?? marksOf(task)) === marksOf(task)) ?? false,
    tickedGroups: new Set(tasksOf(plan).flatMap(({ spec, ticks }) => (ticks?.parent && !spec.items ? spec.group : []))),
    wordings: new Set(known.flatMap(({ assignment, landing }) => (landing && assignment?.wording) || [])),
  };
  const events = tasks.flatMap((entry) =>
    scoped({ ...plan, task: entry.spec.id }, ...taskEdits(plan.tasks.get(entry.spec.id), entry, around)),
  );
  const ids = [...now.keys()];
  const leftOut = tasks.flatMap(({ spec, leftOut: why }) => (why ? [[spec.id, why] as [string, LeftOut]] : []));
  const same =
    isDeepStrictEqual(ids, plan.order) &&
    tasks.every(({ spec, leftOut: why }) => plan.tasks.get(spec.id)?.leftOut === (why ?? null));
  return same
    ? events
    : [...events, ...scoped(plan, { type: "tasks_listed", ids, ...(leftOut.length > 0 && { leftOut }) })];
}

export const marksOf = ({ status, spec }: ListedTask): string =>
  `${status} ${spec.items?.map(({ closed }) => closed) ?? ""}`;

/** Whether the file takes back the status of a task that has landed, which is when `committed` matters. */
export const reopensLanded = (plan: PlanState, listed: ListedTask[]): boolean =>
  listed.some(({ spec, status }) => {
    const task = plan.tasks.get(spec.id);
    return task?.landing && status !== task.seen && status !== statusOf(task);
  });

/** Nothing if the journal knows that already. */
export const seenEvents = (task: TaskState | undefined, { status, ticks }: SeenStatus): EventBody[] =>
  status === task?.seen && isDeepStrictEqual(ticks ?? null, task.ticks)
    ? []
    : [{ type: "status_seen", status, ...(ticks && { ticks }) }];

interface Around {
  shown: Listing["shown"];
  /** The edit was made while the run was going, so its agents are at work. */
  isLive: boolean;
  putBack: boolean;
  /** The parents that were ticked already. */
  tickedGroups: Set<string | undefined>;
  /** Those of all the tasks that have landed. A renumbered task has another's. */
  wordings: Set<string>;
}

function taskEdits(task: TaskState | undefined, entry: ListedTask, around: Around): EventBody[] {
  const { spec } = entry;
  const defined: EventBody[] = isDeepStrictEqual(task?.spec, spec) ? [] : [{ type: "task_defined", spec }];
  const edits = [...defined, ...seenEvents(task, entry), ...statusEdits(task, entry, around)];
  if (!task?.assignment || defined.length === 0 || edits.some(({ type }) => type === "status_set")) return edits;
  if (!task.execution && !(task.landing && isLanded(statusOf(task)))) return edits;
  const wording = wordingOf(spec);
  const edited = wording !== task.assignment.wording && !around.wordings.has(wording);
  return edited === task.edited ? edits : [...edits, { type: "task_edited", edited }];
}

function statusEdits(
  task: TaskState | undefined,
  entry: ListedTask,
  { shown, isLive, putBack, tickedGroups }: Around,
): EventBody[] {
  const { spec, status, ticks, leftOut } = entry;
  const current = task ? statusOf(task) : "pending";
  const set = (wanted: Status): EventBody[] => (wanted === current ? [] : [{ type: "status_set", status: wanted }]);
  // A box that is open under a ticked parent counts as done, unless a person has just opened or added it.
  const opened = task
    ? (["own", "parent"] as const).some((box) => task.ticks?.[box] && ticks?.[box] === false)
    : ticks?.own === false && tickedGroups.has(spec.group);
  if (opened && leftOut !== "optional" && !task?.execution && !task?.landing?.reverts) return set("pending");
  // Whoever rewrites a refused task is answering the gate.
  const isAnswered = task && refusalOf(task) && status === task.seen && substanceOf(spec) !== substanceOf(task.spec);
  if (isAnswered) return [{ type: "status_set", status: "pending", reason: "rewritten since it was refused" }];
  const isAnother =
    task &&
    (task.execution || current === "skipped" || current === "failed") &&
    !isSameTask(wordsOf(task.formerSpec ?? task.spec), spec) &&
    !isDeepStrictEqual(task.spec, spec);
  if (isAnother && !isClosed(status) && !(isLive && current === "in_progress"))
    return [{ type: "status_set", status: "pending", reason: "its text has been replaced" }];
  if (status === task?.seen || (task && status === shown(current))) return [];
  if (isLanded(status) && current === "in_progress") {
    return [notice("ticked_under_way", { task: spec.id, byPerson: task?.execution?.byPerson ?? false })];
  }
  // Only whilly can put a task in progress, so in a file that word asks for a start.
  const wanted = status === "in_progress" ? "pending" : status;
  if (wanted === "pending" && current === "in_progress") return [];
  if (!task?.landing || !isLanded(current)) return set(wanted);
  // Other text under a landed task's id is another task, whoever wrote the file.
  if (![task.assignment?.wording, wordingOf(task.spec)].includes(wordingOf(spec))) {
    return [...set(wanted), ...(wanted === "pending" ? [notice("changed_since_landing", { task: spec.id })] : [])];
  }
  if (status === "in_progress" || isLanded(status)) return [];
  if (!putBack) return set(wanted);
  return [notice("stays_landed", { task: spec.id, status: current })];
}
