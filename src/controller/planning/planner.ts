import { readOptionsOf } from "../../core/backlog-edits.ts";
import { assertDefined, UserError } from "../../core/errors.ts";
import { scoped } from "../../core/events.ts";
import { forecastOf, refusalOf } from "../../core/planning.ts";
import { planOf, statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { wordingOf } from "../../core/task.ts";
import type { Job } from "../../ports/job.ts";
import type { Planner } from "../../ports/question.ts";
import { sanitize, withAttachment } from "../attachments.ts";
import type { Parts } from "../parts.ts";
import { askInTask } from "./consult.ts";
import { revise } from "./revise.ts";

export function plannerFor(parts: Parts, job: Job, task: TaskState, branch: string): Planner {
  const plan = assertDefined(planOf(parts.journal.state, task));
  const isUntried = !task.execution?.byPerson && task.commits.length === 0 && !task.pull;
  const safe = (text: string) => sanitize(parts, text);
  return {
    ask: (question) => askInTask(parts, job, question, branch),
    isUntried,
    clarifications: task.clarifications,
    contracts: forecastOf(task)?.contracts ?? [],
    refuse({ by, reason, question }) {
      if (!task.refusal)
        job.record({ type: "gate_refused", refusal: { by, reason: safe(reason), question: safe(question) } });
    },
    enter(stage) {
      if (task.stage !== stage) job.record({ type: "stage_entered", stage });
    },
    canSplit: () =>
      isUntried &&
      !task.spec.items &&
      Boolean(parts.backlogs.get(plan.plan)?.isRewritable) &&
      ![...plan.tasks.values()].some(({ splitInto }) => splitInto.includes(task.task)),
    split(drafts) {
      const wordings = [task.assignment?.wording ?? wordingOf(task.spec)];
      return revise(
        parts,
        plan.path,
        readOptionsOf(plan, plan.reading),
        [{ tasks: [task.task], drafts, wordings }],
        task,
      ).flat();
    },
  };
}

/** Lets a refused task run, with the answer that the client has left if there is one. */
export const settleGate = (parts: Parts, task: TaskState, { by, message }: { by: string; message: string }) =>
  withAttachment(parts, message, (left) => {
    if (!task.heeded.has(message)) {
      const refusal = refusalOf(task);
      if (!refusal)
        throw new UserError(`${task.task} is ${statusOf(task)}, and the gate has not refused it. See: whilly gate`);
      const clarification = { by, question: refusal.question, answer: sanitize(parts, left ?? "") };
      const reopened = { type: "status_set", status: "pending", reason: "to be run", message } as const;
      parts.journal.append(scoped(task, { type: "gate_settled", clarification }, reopened));
    }
    return `${task.task} will run${task.clarifications.at(-1)?.answer ? ", and its agent gets your answer" : " as it is"}.`;
  });
