import { Halt, UserError } from "../core/errors.ts";
import { scoped } from "../core/events.ts";
import { message } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import { QUICK_JOBS, taskSlug } from "../core/names.ts";
import type { Outcome, StepResult } from "../core/pipeline.ts";
import { keyFilesOf } from "../core/planning.ts";
import { isWorking, ownedBy, plansOfRun, statusOf, workspaceOf } from "../core/queries.ts";
import { type Candidate, schedule } from "../core/schedule.ts";
import type { Execution, PlanState, State, TaskState } from "../core/state.ts";
import { isLanded, type Status } from "../core/task.ts";
import { isAttended, isSystemTask } from "../core/task-kinds.ts";
import { isSameTask, wordsOf } from "../core/task-text.ts";
import { clockTime } from "../core/text.ts";
import { walk } from "../core/walk.ts";
import type { Context, Uses } from "./context.ts";
import { forecastHold } from "./planning/forecast.ts";
import { runStep } from "./run-step.ts";
import { startBlocker } from "./start-blockers.ts";

/** Walks each task under way, and either ends it or makes sure that its due steps are running. */
export function advanceTasks(context: Context, plan: PlanState, onHalt: (halt: Halt) => void): void {
  for (const task of context.readyIndexOf(plan).underWay) {
    const { execution } = task;
    if (!execution || task.leftOut) continue;
    const walked = walk(execution.pipeline, (key) => execution.steps.get(key)?.result);
    if (walked.type === "ended") {
      context.journal.append(scoped(task, { type: "task_ended", ...endingOf(walked.result, task, execution) }));
      continue;
    }
    for (const due of walked.steps.filter(
      ({ key }) => !execution.needs.has(key) || execution.needs.get(key)?.watched,
    )) {
      const halt = (error: unknown) => (error instanceof Halt ? onHalt(error) : Promise.reject(error));
      const wanted = () => task.execution === execution;
      context.jobs.ensure(task, due.key, (job) => runStep(context, job, task, due).catch(halt), wanted);
    }
  }
}

/** Fills the free slots, which all the plans share. Returns why a task that could have started did not. */
export function startTasks(context: Context, plan: PlanState): Message | null {
  const { journal, jobs } = context;
  const others = plansOfRun(journal.state).filter((other) => other !== plan);
  // A person is waiting for a quick job, so it needs no slot.
  const slots = plan.path === QUICK_JOBS ? Infinity : maxParallelOf(context) - agentsAtWork(context, others);
  const candidates = candidatesOf(context, plan, Math.max(1, slots));
  let firstHold: Message | null = null;
  for (const { task, byPerson } of schedule(candidates, slots)) {
    const hold = holdOn(context, plan, task, byPerson);
    firstHold ??= hold;
    if (hold) continue;
    // A task that a person has reopened starts once all of its last execution is gone.
    const { conversations, terminals } = journal.state;
    if (jobs.has(task) || ownedBy(conversations, task).length + ownedBy(terminals, task).length > 0) continue;
    if (holdsAnothersPast(journal.state, task)) {
      journal.append(scoped(task, { type: "task_replaced", earlier: retiredId(plan, task) }));
      continue;
    }
    const slug = slugOf(context, plan, task);
    const { root, branchFor, files: ownFiles } = context.services.forPlan(plan).pipeline(task.spec);
    const start = { slug, pipeline: task.rewind?.pipeline ?? root, byPerson, branch: branchFor(task.spec), ownFiles };
    journal.append(scoped(task, { type: "task_started", ...start }));
  }
  if (firstHold) return firstHold;
  const held = candidates.find(({ held }) => held);
  return held ? agentHold(context, held.task) : null;
}

const maxParallelOf = ({ journal, settings }: Uses<"journal" | "settings">): number =>
  journal.state.run?.terms?.maxParallel ?? settings.max_parallel;

const agentsAtWork = (context: Context, plans: PlanState[]): number =>
  plans
    .flatMap((plan) => context.readyIndexOf(plan).underWay)
    .filter((task) => holdsSlot(context, task) && !task.execution?.byPerson && !isAttended(task)).length;

/** The first reason why this task, which is ready and has a slot, may not start. */
function holdOn(context: Context, plan: PlanState, task: TaskState, byPerson: boolean): Message | null {
  const { limiter, workspaces, journal } = context;
  const noPlace = workspaces.hold(task);
  if (noPlace) return noPlace;
  if (isAttended(task)) return limiter.launchHold;
  // A person who has asked for a task gets it, even in a pause.
  if (byPerson && task.assignee) return null;
  const hold =
    (task.assignee ? null : reviewHold(context, plan)) ??
    limiter.startHold({ byPerson }) ??
    startBlocker(context, plan, { byPerson });
  if (hold || byPerson) return hold;
  // One agent may always run, however busy the machine is.
  const strain = agentsAtWork(context, plansOfRun(journal.state)) > 0 ? limiter.strain : null;
  return strain ?? forecastHold(context, plan, task, maxParallelOf(context));
}

/** The task's id last ran with the text of another task. A person's note asks for more of that same work. */
function holdsAnothersPast(state: State, task: TaskState): boolean {
  const { formerSpec, startedAtMs, sentBack, spec } = task;
  const hasPast = startedAtMs !== null || workspaceOf(state, task) !== undefined;
  return formerSpec !== null && hasPast && !sentBack && !isSystemTask(spec) && !isSameTask(wordsOf(formerSpec), spec);
}

function retiredId({ tasks }: PlanState, { task }: TaskState): string {
  for (let number = 1; ; number++) if (!tasks.has(`${task}~${number}`)) return `${task}~${number}`;
}

/** Why this task's agent cannot take it now, so that its slot goes to a task of another's. */
function agentHold(context: Context, task: TaskState): Message | null {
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

export const slugOf = ({ readyIndexOf }: Uses<"readyIndexOf">, plan: PlanState, task: TaskState): string =>
  task.slug ?? taskSlug(task.task, readyIndexOf(plan).slugs);

/** To this run, a task that is left out is as good as skipped. */
export const statusInRun = (task: TaskState): Status =>
  task.leftOut && !isLanded(statusOf(task)) ? "skipped" : statusOf(task);

const holdsSlot = ({ queue }: Uses<"queue">, task: TaskState): boolean => isWorking(task) && !queue.holdsUp(task);

/** All that the scheduler needs to fill so many slots: the tasks under way, and the first that are ready. */
export function candidatesOf(context: Context, plan: PlanState, slots: number): (Candidate & { task: TaskState })[] {
  const { limiter } = context;
  const readyIndex = context.readyIndexOf(plan);
  return [...readyIndex.underWay.map((task) => ({ task, chain: 0 })), ...readyIndex.ready(slots)].map(
    ({ task, chain }) => {
      const status = statusInRun(task);
      const agent = status === "pending" && limiter.agentFor(task);
      const byPerson = agent ? isPerson(context, agent) : (task.execution?.byPerson ?? false);
      return {
        task,
        spec: { ...task.spec, dependencies: [], keyFiles: keyFilesOf(task) },
        chain,
        status,
        working: holdsSlot(context, task),
        byPerson,
        held: Boolean(agent && agentHold(context, task)),
      };
    },
  );
}

function isPerson({ agents }: Uses<"agents">, name: string): boolean {
  try {
    return agents(name).type === "person";
  } catch (error) {
    // A task added during the run may name an unknown agent. Its own step reports that.
    if (error instanceof UserError) return false;
    throw error;
  }
}

const STATUS_AFTER: Record<Outcome, Status> = {
  ok: "done",
  fail: "failed",
  skip: "skipped",
  rejected: "skipped",
  needs_human: "human_loop",
};

function endingOf(
  result: StepResult,
  { landing }: TaskState,
  execution: Execution,
): { status: Status; reason: string | null } {
  const isOk = result.outcome === "ok";
  const reason = reasonFor(result, execution);
  if (isOk && !landing) return { status: "skipped", reason: "its pipeline ended without reaching its land step" };
  if (isOk && landing?.reverts) return { status: "skipped", reason: "reverted by an agent" };
  return {
    status: isOk && landing?.pull ? "merged" : STATUS_AFTER[result.outcome],
    reason: !isOk && landing ? `after it landed: ${reason ?? result.outcome}` : reason,
  };
}

/** A task that ends well keeps the remarks of its last good steps, such as "it changed nothing". */
function reasonFor(result: StepResult, { steps }: Execution): string | null {
  if (result.outcome !== "ok") return result.summary || null;
  const results = [...steps.values()].flatMap((step) => step.result ?? []);
  const lastRound = results.slice(results.findLastIndex(({ outcome }) => outcome !== "ok") + 1);
  return lastRound.flatMap(({ summary }) => summary ?? []).join("; ") || null;
}
