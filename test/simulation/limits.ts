import { inReview, isInRun, isWorking, openReview, plansOfRun, spentInRun, taskOf } from "../../src/core/queries.ts";

/** An agent that was at work when its plan joined the run goes on, whatever the slots. */
function cameAlong({ plan, task }, events) {
  const isItsStep = (event) => event.type === "step_started" && event.kind === "agent" && event.task === task;
  const last = events.findLast((event) => event.plan === plan && (event.type === "plan_joined" || isItsStep(event)));
  return last?.type === "plan_joined";
}

/** The tasks whose agent has a turn open, apart from people and quick jobs. */
function atWork(state, events) {
  const open = [...state.conversations.values()].filter(({ turn, person }) => turn && !turn.report && !person);
  const tasks = new Set(open.filter(({ plan }) => isInRun(state, plan)).map((each) => taskOf(state, each)));
  return [...tasks].filter((task) => isWorking(task) && !task.spec.quick && !cameAlong(task, events));
}

const hasEverLanded = (id, events) => events.some(({ type, task }) => type === "task_landed" && task === id);

/** Which limit this event goes over, if any. `state` has the event in it. */
export function limitBrokenBy(event, state, { max_parallel, max_in_review, budget_usd }, events) {
  if (event.type === "terminal_planned" && event.role === "agent")
    return budget_usd > 0 && spentInRun(state) >= budget_usd && "an agent was launched with the budget spent";
  if (event.type === "turn_opened")
    return atWork(state, events).length > max_parallel && `its agent is one of ${atWork(state, events).length} at work`;
  if (event.type === "task_landed") {
    const missing = taskOf(state, event).spec.dependencies.find((id) => !hasEverLanded(id, events));
    return missing && `it landed before ${missing}`;
  }
  if (event.type !== "task_started" || taskOf(state, event).spec.quick) return false;
  const tasks = plansOfRun(state).flatMap((plan) => [...plan.tasks.values()]);
  const unread = event.stack?.on.find((id) => tasks.some((task) => task.task === id && openReview(task)));
  if (unread) return `it was stacked on ${unread}, which waits for a person`;
  const waiting = tasks.filter((task) => task.plan === event.plan && inReview(task)).length;
  return max_in_review > 0 && waiting >= max_in_review && `it started while ${waiting} waited for review`;
}
