import { Halt } from "../core/errors.ts";
import { scoped } from "../core/events.ts";
import type { Outcome, StepResult } from "../core/pipeline.ts";
import type { Execution, PlanState, TaskState } from "../core/state.ts";
import type { Status } from "../core/task.ts";
import type { Context } from "./context.ts";
import { runStep } from "./run-step.ts";
import { hasRoomFor, needsSlot, walkOf } from "./slots.ts";
import { putBackIfStranded } from "./stacking.ts";

/** Walks each task under way, and either ends it or makes sure that its due steps are running. */
export function advanceTasks(context: Context, plan: PlanState, onHalt: (halt: Halt) => void): void {
  for (const task of context.readyIndexOf(plan).underWay) {
    const { execution } = task;
    if (!execution || task.leftOut || putBackIfStranded(context, plan, task)) continue;
    const walked = walkOf(execution);
    if (walked.type === "ended") {
      context.journal.append(scoped(task, { type: "task_ended", ...endingOf(walked.result, task, execution) }));
      continue;
    }
    for (const due of walked.steps.filter(
      ({ key }) => !execution.needs.has(key) || execution.needs.get(key)?.watched,
    )) {
      if (needsSlot(task, due) && !hasRoomFor(context, task)) continue;
      const halt = (error: unknown) => (error instanceof Halt ? onHalt(error) : Promise.reject(error));
      const wanted = () => task.execution === execution;
      context.jobs.ensure(task, due.key, (job) => runStep(context, job, task, due).catch(halt), wanted);
    }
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
