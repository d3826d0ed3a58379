import { UserError } from "../core/errors.ts";
import type { Stack } from "../core/events.ts";
import { scoped } from "../core/events.ts";
import type { Message } from "../core/messages/message.ts";
import { QUICK_JOBS, THIS_MACHINE, taskSlug } from "../core/names.ts";
import { keyFilesOf } from "../core/planning.ts";
import { ownedBy, plansOfRun, statusOf, workspaceOf } from "../core/queries.ts";
import { type Schedulable, schedule } from "../core/schedule.ts";
import type { PlanState, State, TaskState } from "../core/state.ts";
import { isLanded, type Status } from "../core/task.ts";
import { isSystemTask } from "../core/task-kinds.ts";
import { isSameTask, wordsOf } from "../core/task-text.ts";
import type { Context, Uses } from "./context.ts";
import { agentHold, holdOn } from "./holds.ts";
import { claimsSlot, isForSlots, maxParallelOf, placementIn, underWayIn } from "./slots.ts";
import type { Stackable } from "./stacking.ts";
import { stackable } from "./stacking.ts";

/** Fills the free slots, which all the plans share. Returns why a task that could have started did not. */
export function startTasks(context: Context, plan: PlanState): Message | null {
  const { journal, jobs } = context;
  const others = plansOfRun(journal.state).filter((other) => other !== plan);
  const taken = underWayIn(context, others).filter((task) => isForSlots(task) && claimsSlot(context, task)).length;
  // A person is waiting for a quick job, so it needs no slot.
  // Nor does a task on a silent worker take one of the others'.
  const extra = journal.state.run?.terms?.fleet === "slots" ? underWayIn(context).length : 0;
  const slots = plan.path === QUICK_JOBS ? Infinity : maxParallelOf(context) + extra - taken;
  const schedulables = schedulablesOf(context, plan, Math.max(1, slots));
  const placement = placementIn(context);
  let firstHold: Message | null = null;
  // A task that no machine can take leaves its slot to another.
  for (const schedulable of placement ? schedulables : []) {
    if (schedulable.status !== "pending" || schedulable.byPerson || placement?.choose(schedulable.task)) continue;
    schedulable.held = true;
    firstHold ??= placement?.whyNone(schedulable.task) ?? null;
  }
  for (const { task, byPerson, stack } of schedule(schedulables, slots)) {
    const machine = byPerson ? undefined : placement?.choose(task);
    if (placement && !byPerson && !machine) continue;
    const hold = holdOn(context, plan, task, { byPerson, isHere: (machine ?? THIS_MACHINE) === THIS_MACHINE });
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
    // Whoever has taken a task over does it alone.
    const spec = task.assignee ? { ...task.spec, bestOf: undefined } : task.spec;
    const { root, branchFor, files: ownFiles } = context.services.forPlan(plan).pipeline(spec);
    const start = { slug, pipeline: task.rewind?.pipeline ?? root, byPerson, branch: branchFor(task.spec), ownFiles };
    const placed = machine ? [{ type: "task_placed" as const, machine }] : [];
    journal.append(scoped(task, { type: "task_started", ...start, ...(stack && { stack }) }, ...placed));
    if (machine) placement?.take(machine);
  }
  if (firstHold) return firstHold;
  const held = schedulables.find(({ held }) => held);
  return held ? agentHold(context, held.task) : null;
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

export const slugOf = ({ readyIndexOf }: Uses<"readyIndexOf">, plan: PlanState, task: TaskState): string =>
  task.slug ?? taskSlug(task.task, readyIndexOf(plan).slugs);

/** To this run, a task that is left out is as good as skipped. */
export const statusInRun = (task: TaskState): Status =>
  task.leftOut && !isLanded(statusOf(task)) ? "skipped" : statusOf(task);

type Startable = Schedulable & { task: TaskState; stack?: Stack };

/** All that the scheduler needs to fill so many slots: the tasks under way, and the first that are ready. */
export function schedulablesOf(context: Context, plan: PlanState, slots: number): Startable[] {
  const { limiter } = context;
  const readyIndex = context.readyIndexOf(plan);
  const all: (Pick<Stackable, "task" | "chain"> & Partial<Stackable>)[] = [
    ...readyIndex.underWay.map((task) => ({ task, chain: 0 })),
    ...readyIndex.ready(slots),
    ...stackable(context, plan).filter(({ task }) => !isPerson(context, limiter.agentFor(task))),
  ];
  return all.map(({ task, chain, stack, holds }) => {
    const status = statusInRun(task);
    const agent = status === "pending" && limiter.agentFor(task);
    const byPerson = agent ? isPerson(context, agent) : (task.execution?.byPerson ?? false);
    return {
      task,
      spec: { ...task.spec, dependencies: [], keyFiles: keyFilesOf(task) },
      chain,
      status,
      stack,
      holds,
      working: claimsSlot(context, task),
      byPerson,
      held: Boolean(agent && agentHold(context, task)),
    };
  });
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
