import { UserError } from "../../core/errors.ts";
import { scoped } from "../../core/events.ts";
import { message } from "../../core/messages/index.ts";
import { planAt, statusOf } from "../../core/queries.ts";
import type { PlanState, TaskState } from "../../core/state.ts";
import { isLanded, type Status, wordingOf } from "../../core/task.ts";
import type { Revision } from "../../ports/format.ts";
import type { ReadOptions, Source } from "../../ports/source.ts";
import { inFewTries } from "../commands/add-task.ts";
import type { Context } from "../context.ts";

/** A revision, with the wordings that its tasks had when it was thought up. */
export type Proposal = Revision & { wordings: string[] };

/** Why a task with this status cannot give way to others; null if it can. */
export function whyFixed(id: string, status: Status, task: TaskState | undefined): string | null {
  if (isLanded(status)) return message("has_landed", { task: id, status, verb: "rewrite" }).text;
  return task?.execution ? message("is_under_way", { task: id }).text : null;
}

/** What these would make of a source that has just been read. */
export function revisedIn(source: Source, plan: PlanState | undefined, revisions: Revision[]) {
  // An id that has left the file still names its old task in the journal.
  const result = source.revised?.(revisions, [...(plan?.tasks.keys() ?? [])]);
  if (result) return result;
  throw new UserError(`The tasks of ${source.path} are in no file, so whilly cannot rewrite them.`);
}

/**
 * Writes the revisions into a backlog, all or none, and returns the ids that each brings in. The plan then takes that
 * in like any other edit. One whose task has left the file has been made already. `by` is a task that splits itself.
 */
export function reviseBacklog(
  context: Context,
  path: string,
  reading: ReadOptions,
  revisions: Proposal[],
  by?: TaskState,
): string[][] {
  const source = context.openSource(path);
  const plan = planAt(context.journal.state, path);
  return inFewTries(source, () => {
    const { has, tasks } = source.read(reading);
    const due = revisions.filter((revision) => revision.tasks.every(has));
    for (const { spec, status } of tasks.filter(({ spec }) => due.some((it) => it.tasks.includes(spec.id)))) {
      const task = plan?.tasks.get(spec.id);
      const why = task !== by || !by ? whyFixed(spec.id, task ? statusOf(task) : status, task) : null;
      if (why) throw new UserError(why);
      if (!due.some(({ wordings }) => wordings.includes(wordingOf(spec))))
        throw new UserError(`${spec.id} has been edited meanwhile, so ${path} is left as it is.`);
    }
    const { text, ids } = revisedIn(source, plan, due);
    const splits = due.flatMap(({ tasks: [id = ""] }, index) => {
      const [task, into = []] = [plan?.tasks.get(id), ids[index]];
      return task && into.length > 1 ? scoped(task, { type: "task_split", into }) : [];
    });
    context.journal.append(splits);
    if (due.length > 0 && !source.replace?.(text)) return null;
    context.wakeup.ring();
    return revisions.map((it) => ids[due.indexOf(it)] ?? plan?.tasks.get(it.tasks[0] ?? "")?.splitInto ?? []);
  });
}
