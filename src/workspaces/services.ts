import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import type { Scope, Sha } from "../core/events.ts";
import type { TaskState } from "../core/state.ts";
import type { Policy, TaskSpec } from "../core/task.ts";
import type { Pipeline } from "../pipeline/index.ts";
import type { JournalWriter } from "../ports/job.ts";
import type { World } from "../ports/world.ts";
/** What holds for the whole run. */
export interface Services {
  journal: JournalWriter;
  world: World;
  settings: Settings;
  places: Places;
  /** The tree with the task marked as done, or as undone, in its backlog, where a plan's ticks land. Otherwise the same tree. */
  withTick(task: TaskState, tree: Sha, how?: { reverts: boolean }): Promise<Sha>;
  /** The same for one plan. One that joins a run brings its own checks, set-up and pipeline. */
  forPlan(scope: Pick<Scope, "plan">): PlanServices;
}

export interface PlanSettings {
  settings: Settings;
  /** Throws a `UserError` if the profile is broken. */
  policy(): Policy;
  pipeline(task: TaskSpec): Pipeline;
}

export type PlanServices = Services & PlanSettings;
