// With write_back = "commit", a task's tick is in its commit.

import { readOptionsOf } from "../core/backlog-edits.ts";
import { assertDefined, orIfBadInput } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { goesByPull } from "../core/pull.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import type { Status } from "../core/task.ts";
import { isLanded } from "../core/task.ts";
import { isSameTask, wordsOf } from "../core/task-text.ts";
import type { Git } from "../ports/git.ts";
import type { Source } from "../ports/source.ts";
import type { PlanServices } from "../workspaces/services.ts";

/** What whilly writes into the checkout's backlog: every status, only the ticks of merged work, or nothing. */
export type Writes = "all" | "merged" | "none";

/** A merge cannot bring its ticks into a file that the person has edited, so they are written there. */
export async function writesTo(
  source: Source,
  { world: { git }, policy }: PlanServices,
  plan: PlanState,
): Promise<Writes> {
  if (!policy().ticksLand || !source.copyIn || (await git.filesUnder("HEAD", plan.path)).length === 0) return "all";
  return !goesByPull(plan) && (await git.uncommitted([plan.path])).length > 0 ? "merged" : "none";
}

/** The tree with this status for the task. One whose backlog lacks the task, or cannot be read, stays as it is. */
export function treeWithStatus(git: Git, source: Source, plan: PlanState, task: TaskState, tree: Sha, status: Status) {
  const write = (copy: Source) => {
    const listed = copy.read(readOptionsOf(plan, plan.reading)).tasks.find(({ spec }) => spec.id === task.task);
    if (listed && isSameTask(wordsOf(task.spec), listed.spec))
      copy.write(new Map([[task.task, { status, items: isLanded(status) ? task.assignment?.items : undefined }]]));
  };
  return git.editTree(tree, plan.path, (folder) =>
    orIfBadInput(() => write(assertDefined(source.copyIn?.(folder))), null),
  );
}
