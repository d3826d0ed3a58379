import { assertDefined, EXIT } from "../core/errors.ts";
import type { Message } from "../core/messages/message.ts";
import { planOf } from "../core/queries.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { isAttended } from "../core/task-kinds.ts";
import type { Context, Uses } from "./context.ts";
import type { Ending } from "./limiter.ts";
import { ending } from "./limiter.ts";
import { redBase } from "./red-base.ts";

/** Why a new task of this plan would come to nothing: its base is red, or the run ends too soon. */
export const startBlocker = (context: Context, plan: PlanState, { byPerson }: { byPerson: boolean }): Message | null =>
  redBase(context, plan) ?? (byPerson ? null : context.limiter.tooLateFor(plan));

/** How the run ends if that holds for all that is `left`; null if it does not. Only a red base waits for a person. */
export function endingIfBlocked(
  context: Uses<"journal" | "limiter" | "services" | "readyIndexOf">,
  left: { task: TaskState; byPerson: boolean }[],
  { wait, waitsOnPerson }: { wait: boolean; waitsOnPerson: boolean },
): Ending | "stuck" | null {
  const { journal, limiter } = context;
  const holds = left.map(({ task, byPerson }) => {
    if (task.execution || isAttended(task) || (byPerson && task.assignee)) return null;
    const plan = assertDefined(planOf(journal.state, task));
    const late = byPerson ? null : limiter.tooLateFor(plan);
    const red = redBase(context, plan);
    return late || red ? { late, red } : null;
  });
  if (holds.includes(null)) return null;
  if (wait && (waitsOnPerson || holds.some((hold) => !hold?.late))) return "stuck";
  const late = holds.find((hold) => hold?.late)?.late ?? null;
  const red = holds.find((hold) => hold?.red)?.red ?? null;
  return ending(late ? EXIT.timeout : EXIT.failed, "no_prospects", { late, red });
}
