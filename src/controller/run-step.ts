import type { Job } from "../api/job.ts";
import type { StepContext } from "../api/step.ts";
import { Halt, messageOf, UserError } from "../core/errors.ts";
import { planOf, present } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import { plain, shorten } from "../core/text.ts";
import type { DueStep } from "../core/walk.ts";
import { requiredChecks } from "../landing/checks.ts";
import { Stopped } from "./jobs.ts";
import type { Parts } from "./parts.ts";

/**
 * Runs one step to its outcome. A step that throws gets none: its task is parked as blocked, with the cause, and the
 * step is run again on `whilly resume`.
 */
export async function runStep(parts: Parts, job: Job, task: TaskState, due: DueStep): Promise<void> {
  const { key, kind } = due;
  const execution = present(task.execution);
  const { redact } = parts.world;
  if (!execution.steps.has(key)) job.record({ type: "step_started", key, kind });
  try {
    const step = parts.steps.get(kind);
    if (!step) throw new UserError(`This task's pipeline has a step "${kind}", which this whilly does not know.`);
    const { summary, output, ...result } = await step.run(contextFor(parts, job, task, due));
    const shown = { summary: summary && redact(summary), output: output && redact(output) };
    job.record({ type: "step_ended", key, result: { ...result, ...shown } });
  } catch (error) {
    if (error instanceof Stopped || error instanceof Halt) throw error;
    const text = `${shorten(redact(plain(messageOf(error))), 1000)}\nMend that, then run: whilly resume`;
    job.record({ type: "need_raised", source: key, need: { kind: "fault", text } });
  }
}

function contextFor(parts: Parts, job: Job, task: TaskState, { params, previous }: DueStep): StepContext {
  const { tasks, failures } = present(planOf(parts.journal.state, task));
  return {
    task: task.spec,
    params,
    previous,
    history: [...present(task.execution).steps.values()].flatMap(({ kind, result }) =>
      result ? [{ kind, result }] : [],
    ),
    planFailures: failures,
    checks: requiredChecks(parts.settings, task.spec),
    checkTimeoutMs: parts.settings.verify_timeout * 1000,
    dependencies: task.spec.dependencies
      .flatMap((id) => tasks.get(id) ?? [])
      .map(({ spec, report }) => ({ task: spec, message: report?.message ?? "" })),
    template: parts.template,
    once: job.once,
    workspace: () => parts.workspaces.ofTask(job),
    turn: (workspace, request) => parts.conversations.turn(job, workspace, request),
    prove: (tree, commands) => job.record({ type: "tree_proven", tree, commands }),
    land: (work) => parts.queue.land(job, work),
  };
}
