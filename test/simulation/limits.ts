import { inReview, isWorking, plansOfRun, spentInRun, taskOf } from "../../src/core/queries.ts";

/** A task that has waited this long to land may have given up its slot. */
const HELD_UP_MS = 3000;

function isHeldUp({ task }, events) {
  const last = events.findLast((event) => event.task === task && ["step_started", "step_ended"].includes(event.type));
  return last?.kind === "land" && events.at(-1).atMs - last.atMs >= HELD_UP_MS;
}

/** Which limit this event goes over, if any. `state` has the event in it. */
export function limitBrokenBy(event, state, { max_parallel, max_in_review, budget_usd }, events) {
  if (event.type === "terminal_planned" && event.role === "agent")
    return budget_usd > 0 && spentInRun(state) >= budget_usd && "an agent was launched with the budget spent";
  if (event.type !== "task_started" || taskOf(state, event).spec.quick) return false;
  const tasks = plansOfRun(state).flatMap((plan) => [...plan.tasks.values()]);
  const holdsSlot = (task) =>
    isWorking(task) && !task.execution.byPerson && !task.spec.quick && !isHeldUp(task, events);
  const working = tasks.filter(holdsSlot).length;
  if (!event.byPerson && working > max_parallel) return `it started as one of ${working} at work`;
  const waiting = tasks.filter((task) => task.plan === event.plan && inReview(task)).length;
  return max_in_review > 0 && waiting >= max_in_review && `it started while ${waiting} waited for review`;
}
