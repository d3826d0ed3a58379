import { scoped } from "../core/events.ts";
import { ownedBy } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import type { Context } from "./context.ts";
import { slugOf } from "./dispatch.ts";

const AHEAD = "ahead";

/** Has worktrees prepared for the tasks that are likely to start next, one for each slot. */
export function prepareAhead(context: Context, plan: PlanState): void {
  const { journal, workspaces, jobs, limiter } = context;
  const { state } = journal;
  if (!workspaces.isSlow || limiter.startHold({ byPerson: false })) return;
  const { pipeline } = context.services.forPlan(plan);
  const slots = state.run?.terms?.maxParallel ?? 1;
  const spare = [...state.workspaces.values()].filter(({ ahead }) => ahead);
  const next = context.readyIndexOf(plan).upcoming(slots);
  // A wrong guess stays, since its task will probably still come. This keeps those from piling up.
  if (spare.length >= 2 * slots) return;
  for (const task of next) {
    const isFresh = !task.startedAtMs && !task.slug && ownedBy(state.workspaces, task).length === 0;
    if (!isFresh || jobs.has(task) || pipeline(task.spec).branchFor(task.spec) || limiter.strain) continue;
    // With a name it is not tried again, whatever comes of this.
    journal.append(scoped(task, { type: "task_named", slug: slugOf(context, plan, task) }));
    jobs.ensure(task, AHEAD, (job) => workspaces.prepareAhead(job));
  }
}
