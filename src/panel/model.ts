import type { PlanState, RunState } from "../core/state.ts";
import type { TaskView } from "../core/view.ts";

/** All that one frame of the panel is drawn from. */
export interface Model {
  plan: PlanState | undefined;
  run: RunState | null;
  running: boolean;
  /** Why no new task starts, if something holds them back. */
  hold: string | null;
  /** Those that need the person come first. */
  tasks: TaskView[];
  selected: TaskView | undefined;
  /** A question that `y` or `n` answers. */
  asking: string | null;
  /** The answer to the last key. */
  message: string | null;
  nowMs: number;
}
