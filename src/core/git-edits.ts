import { type ListedTask, marksOf } from "./backlog-edits.ts";
import { type NewEvent, scoped } from "./events.ts";
import { notice } from "./messages/index.ts";
import type { PlanState } from "./state.ts";
import { wordingOf } from "./task.ts";

/** A backlog that git has written, as by a stash, a checkout, a reset or a pull. */
interface GitsVersion {
  tasks: ListedTask[];
  /** The tasks before the new commit that brought it. Null if it is a version that git had already. */
  before: ListedTask[] | null;
  isLive: boolean;
}

/**
 * Those of the edits that somebody meant. A new commit's changes are meant. A run that is going takes nothing from an
 * old version, and a run that starts takes its tasks but no status of one that it knows.
 */
export function meantAmong(plan: PlanState, edits: NewEvent[], { tasks, before, isLive }: GitsVersion): NewEvent[] {
  const now = new Map(tasks.map((task) => [task.spec.id, task]));
  const older = new Map(before?.map((task) => [task.spec.id, task]));
  const isRemarked = (task: ListedTask) => {
    const old = older.get(task.spec.id);
    return old !== undefined && marksOf(old) !== marksOf(task);
  };
  // A commit that also holds statuses of whilly's is of the person's working file, with whatever they set in it.
  const isWorkingFile = tasks.some((task) => isRemarked(task) && task.status === plan.tasks.get(task.spec.id)?.seen);
  const isKnown = (id: string) => {
    const task = plan.tasks.get(id);
    const listing = now.get(id);
    return Boolean(task && listing && wordingOf(task.spec) === wordingOf(listing.spec));
  };
  const isDecided = (id: string) => {
    const listing = now.get(id);
    return !isKnown(id) || isWorkingFile || (listing !== undefined && isRemarked(listing));
  };
  const isMeant = ({ type, task }: NewEvent) => {
    if (isLive && before === null) return type === "status_seen" && isKnown(task ?? "");
    return type !== "status_set" || isDecided(task ?? "");
  };
  const kept = edits.flatMap((edit) =>
    edit.type === "status_set" && isKnown(edit.task ?? "") && !isMeant(edit) ? (edit.task ?? []) : [],
  );
  const told = kept.length > 0 ? scoped(plan, notice("backlog_put_back", { path: plan.path, tasks: kept })) : [];
  return [...edits.filter(isMeant), ...told];
}
