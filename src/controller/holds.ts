import { assertDefined, EXIT } from "../core/errors.ts";
import { message } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { isWorking, planOf, workerOf } from "../core/queries.ts";
import { checkSlotsOf, mostInChecks } from "../core/slots.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { isAttended } from "../core/task-kinds.ts";
import { clockTime } from "../core/text.ts";
import type { Context, Uses } from "./context.ts";
import { type Ending, ending } from "./limiter.ts";
import { forecastHold } from "./planning/forecast.ts";
import { redBase } from "./red-base.ts";
import { hasSlot, isForSlots, maxParallelOf, underWayIn } from "./slots.ts";

/** Unless the last first attempt has passed, fewer tasks than this for each slot may be without a verdict. */
const MOST_IN_DOUBT = 3;

/** The first reason why this task, which is ready and has a slot, may not start. */
export function holdOn(
  context: Context,
  plan: PlanState,
  task: TaskState,
  { byPerson, isHere }: { byPerson: boolean; isHere: boolean },
): Message | null {
  const { limiter, workspaces } = context;
  const noPlace = workspaces.hold(task);
  if (noPlace) return noPlace;
  if (isAttended(task)) return limiter.launchHold;
  // A person who has asked for a task gets it, even in a pause.
  if (byPerson && task.assignee) return null;
  const hold =
    (task.assignee ? null : reviewHold(context, plan)) ??
    limiter.startHold({ byPerson }) ??
    redBase(context, plan) ??
    (byPerson ? null : limiter.tooLateFor(plan));
  if (hold || byPerson) return hold;
  // One task may always run, however busy the machine is.
  const strain =
    isHere && underWayIn(context).some((other) => isForSlots(other) && isWorking(other) && !workerOf(other))
      ? limiter.strain
      : null;
  return strain ?? checksHold(context, plan) ?? forecastHold(context, plan, task, maxParallelOf(context));
}

/** More work would only wait for the checks, while its base grows old. If those fail everybody, it would be lost too. */
function checksHold(context: Context, { firstAttempts }: PlanState): Message | null {
  const { settings, world } = context;
  const waiting = underWayIn(context).filter((task) => isWorking(task) && !hasSlot(context, task)).length;
  const slots = checkSlotsOf(settings.max_parallel_checks || undefined, world.cores);
  const isInDoubt = !firstAttempts.at(-1) && waiting + 1 >= MOST_IN_DOUBT * maxParallelOf(context);
  return isInDoubt || waiting > mostInChecks(slots) ? message("checks_piled_up") : null;
}

/** Why this task's agent cannot take it now, so that its slot goes to a task of another's. */
export function agentHold(context: Context, task: TaskState): Message | null {
  const agent = context.limiter.agentFor(task);
  const limit = context.limiter.limitOf(agent, task);
  if (limit)
    return message("agent_limited", {
      agent,
      reserve: limit.reserve,
      until: clockTime(limit.untilMs, context.world.clock.nowMs()),
    });
  return isBehindDialog(context, task) ? message("agent_at_dialog", { agent }) : null;
}

export const isBehindDialog = (
  { limiter, mailboxes, settings }: Uses<"limiter" | "mailboxes" | "settings">,
  task: TaskState,
): boolean => settings.unattended && !isAttended(task) && mailboxes.isAtDialog(limiter.agentFor(task));

/** Why no task starts until a person has caught up; null if they have. */
export function reviewHold(
  { settings: { max_in_review: max }, readyIndexOf }: Uses<"settings" | "readyIndexOf">,
  plan: PlanState,
): Message | null {
  const waiting = max > 0 && plan.path !== QUICK_JOBS ? readyIndexOf(plan).inReview : 0;
  return max > 0 && waiting >= max ? message("reviews_waiting", { waiting }) : null;
}

/** How the run ends if a red base or the deadline holds back all that is `left`. Only a red base waits for a person. */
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
