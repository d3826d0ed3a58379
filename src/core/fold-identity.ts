import type { Sha } from "./events.ts";
import { newTask } from "./fold-task.ts";
import { ownedBy } from "./queries.ts";
import type { PlanState, State, TaskState } from "./state.ts";

/** Gives the task's past, with its worktrees and commits, to the id `earlier`, and its own id to a new task. */
export function replaceTask(state: State, plan: PlanState, old: TaskState, earlier: string): void {
  const { spec, seen, ticks, leftOut, assignee } = old;
  const workspaces = ownedBy(state.workspaces, old);
  for (const owned of [...workspaces, ...ownedBy(state.keptWork, old)]) owned.task = earlier;
  plan.tasks.set(old.task, { ...newTask(plan, spec), seen, ticks, leftOut, assignee });
  const landed = old.landing && (old.landing.commit && plan.ahead ? "done" : "merged");
  const past = { task: earlier, spec: { ...(old.formerSpec ?? spec), id: earlier }, formerSpec: null };
  plan.tasks.set(earlier, {
    ...old,
    ...past,
    slug: workspaces.length > 0 ? old.slug : null,
    resting: landed ?? "skipped",
  });
}

/** Has the plan's tasks name the copies of their commits. */
export function followRebase(plan: PlanState, pairs: [from: Sha, to: Sha][]): void {
  const copies = new Map(pairs);
  const moved = (commit: Sha) => copies.get(commit) ?? commit;
  for (const task of plan.tasks.values()) {
    if (task.landing?.commit) task.landing = { ...task.landing, commit: moved(task.landing.commit) };
    task.commits = task.commits.map((landed) => ({ ...landed, commit: moved(landed.commit) }));
    task.unreviewed = task.unreviewed.map(moved);
  }
}
