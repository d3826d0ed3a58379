import { assertDefined } from "../core/errors.ts";
import { isWorking, planOf, plansOfRun } from "../core/queries.ts";
import { hasReported, holdsSlot, isAtAgentStep } from "../core/slots.ts";
import type { Execution, TaskState } from "../core/state.ts";
import { isAttended } from "../core/task-kinds.ts";
import type { DueStep } from "../core/walk.ts";
import { walk } from "../core/walk.ts";
import type { Context, Uses } from "./context.ts";
import { followSlots, Placement, watchWorker } from "./placement.ts";

// Which tasks take up the slots of the run and of its machines.

export const maxParallelOf = ({ journal, settings }: Uses<"journal" | "settings">): number =>
  journal.state.run?.terms?.maxParallel ?? settings.max_parallel;

export const underWayIn = ({ readyIndexOf, journal }: Context, plans = plansOfRun(journal.state)): TaskState[] =>
  plans.flatMap((plan) => readyIndexOf(plan).underWay);

/** People have slots of their own, and a quick job needs none. */
export const isForSlots = (task: TaskState): boolean => !task.execution?.byPerson && !isAttended(task);

export const hasSlot = ({ journal: { state } }: Uses<"journal">, task: TaskState): boolean =>
  holdsSlot(state, assertDefined(planOf(state, task)), task);

export const claimsSlot = (context: Context, task: TaskState): boolean => hasSlot(context, task) || awaitsSlot(task);

/** The slot that a task started in may be gone by now: its work went to the checks, or another plan has joined. */
export const needsSlot = (task: TaskState, { kind }: DueStep): boolean =>
  kind === "agent" && isForSlots(task) && !isAtAgentStep(task);

/** Such a task takes the next free slot, ahead of any new one. */
function awaitsSlot(task: TaskState): boolean {
  const walked = task.execution && !task.leftOut && hasReported(task) && walkOf(task.execution);
  return walked ? walked.type === "due" && walked.steps.some((due) => needsSlot(task, due)) : false;
}

export const walkOf = ({ pipeline, steps }: Execution) => walk(pipeline, (key) => steps.get(key)?.result);

/** Whether the run, and the task's machine, have a slot for one more agent. */
export function hasRoomFor(context: Context, { machine }: TaskState): boolean {
  const atWork = underWayIn(context).filter((task) => isForSlots(task) && isWorking(task) && isAtAgentStep(task));
  const slots = context.world.fleet?.machines().find(({ name }) => name === machine)?.slots || Infinity;
  const isCapped = context.journal.state.run?.terms?.fleet !== "slots";
  return (
    (!isCapped || atWork.length < maxParallelOf(context)) &&
    atWork.filter((task) => task.machine === machine).length < slots
  );
}

export function placementIn(context: Context): Placement | undefined {
  const { fleet } = context.world;
  return (
    fleet &&
    new Placement(
      context,
      fleet,
      underWayIn(context).filter((task) => isForSlots(task) && claimsSlot(context, task)),
    )
  );
}

/** Takes note of the workers that have come and gone. */
export function watchFleet(context: Context): void {
  const placement = placementIn(context);
  if (!placement) return;
  followSlots(context, placement);
  for (const task of underWayIn(context)) watchWorker(context, placement, task);
}
