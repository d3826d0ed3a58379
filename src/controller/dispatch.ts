import { Halt, UserError } from "../core/errors.ts";
import { scoped } from "../core/events.ts";
import { taskSlug } from "../core/names.ts";
import type { StepResult } from "../core/pipeline.ts";
import { isWorking, ownedBy, statusOf, tasksOf } from "../core/queries.ts";
import { type Candidate, schedule } from "../core/schedule.ts";
import type { Execution, PlanState, TaskState } from "../core/state.ts";
import type { Status } from "../core/task.ts";
import { walk } from "../core/walk.ts";
import type { Parts } from "./parts.ts";
import { runStep } from "./run-step.ts";

/** Walks each task under way, and either ends it or makes sure that its due steps are running. */
export function advanceTasks(parts: Parts, plan: PlanState, onHalt: (halt: Halt) => void): void {
  for (const task of plan.tasks.values()) {
    const { execution } = task;
    if (!execution) continue;
    const walked = walk(execution.pipeline, (key) => execution.steps.get(key)?.result);
    if (walked.type === "ended") {
      const ending = { status: statusAfter(walked.result), reason: reasonFor(walked.result, execution) };
      parts.journal.append(scoped(task, { type: "task_ended", ...ending }));
      continue;
    }
    for (const due of walked.steps.filter(({ key }) => !execution.needs.has(key))) {
      const halt = (error: unknown) => (error instanceof Halt ? onHalt(error) : Promise.reject(error));
      const wanted = () => task.execution === execution;
      parts.jobs.ensure(task, due.key, (job) => runStep(parts, job, task, due).catch(halt), wanted);
    }
  }
}

/** Fills the free slots, which all the plans share. */
export function startTasks(parts: Parts, plan: PlanState): void {
  const elsewhere = [...parts.backlogs.values()]
    .flatMap((backlog) => (backlog.plan === plan ? [] : tasksOf(backlog.plan)))
    .filter((task) => isWorking(task) && !task.execution?.byPerson);
  const slots = parts.settings.max_parallel - elsewhere.length;
  for (const { task, byPerson } of schedule(candidatesOf(parts, plan), slots)) {
    // A task that a person has reopened starts once all of its last execution is gone.
    const { conversations, terminals } = parts.journal.state;
    if (parts.jobs.has(task) || ownedBy(conversations, task).length + ownedBy(terminals, task).length > 0) continue;
    const slug =
      task.slug ??
      taskSlug(
        task.task,
        [...plan.tasks.values()].flatMap(({ slug }) => slug ?? []),
      );
    parts.journal.append(scoped(task, { type: "task_started", slug, pipeline: parts.pipeline, byPerson }));
  }
}

export function candidatesOf(parts: Parts, plan: PlanState): (Candidate & { task: TaskState })[] {
  return tasksOf(plan).map((task) => {
    const status = statusOf(task);
    const byPerson = task.execution?.byPerson ?? (status === "pending" && isForPerson(parts, task));
    return { task, spec: task.spec, status, working: isWorking(task), byPerson };
  });
}

function isForPerson({ agents, conversations }: Parts, task: TaskState): boolean {
  try {
    return agents(conversations.agentName(task)).type === "person";
  } catch (error) {
    // A task added during the run may name an unknown agent. Its own step reports that.
    if (error instanceof UserError) return false;
    throw error;
  }
}

function statusAfter({ outcome, blocked }: StepResult): Status {
  const needsHuman = blocked ? "blocked" : "human_loop";
  return ({ ok: "done", fail: "failed", skip: "skipped", rejected: "skipped", needs_human: needsHuman } as const)[
    outcome
  ];
}

/** A task that ends well keeps the remarks of its last good steps, such as "it changed nothing". */
function reasonFor(result: StepResult, { steps }: Execution): string | null {
  if (result.outcome !== "ok") return result.summary || null;
  const results = [...steps.values()].flatMap((step) => step.result ?? []);
  const lastRound = results.slice(results.findLastIndex(({ outcome }) => outcome !== "ok") + 1);
  return lastRound.flatMap(({ summary }) => summary ?? []).join("; ") || null;
}
