import { readOptionsOf } from "../../core/backlog-edits.ts";
import { assertDefined } from "../../core/errors.ts";
import { forecastOf } from "../../core/planning.ts";
import { planOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { wordingOf } from "../../core/task.ts";
import type { Job } from "../../ports/job.ts";
import type { Planner } from "../../ports/question.ts";
import { sanitize } from "../attachments.ts";
import type { Context } from "../context.ts";
import { askInTask } from "./consult.ts";
import { reviseBacklog } from "./revise.ts";

export function plannerFor(context: Context, job: Job, task: TaskState, branch: string): Planner {
  const plan = assertDefined(planOf(context.journal.state, task));
  const isUntried = !task.execution?.byPerson && task.commits.length === 0 && !task.pull;
  const safe = (text: string) => sanitize(context, text);
  return {
    ask: (question) => askInTask(context, job, question, branch),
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
      Boolean(context.backlogs.get(plan.plan)?.isRewritable) &&
      ![...plan.tasks.values()].some(({ splitInto }) => splitInto.includes(task.task)),
    split(drafts) {
      const wordings = [task.assignment?.wording ?? wordingOf(task.spec)];
      return reviseBacklog(
        context,
        plan.path,
        readOptionsOf(plan, plan.reading),
        [{ tasks: [task.task], drafts, wordings }],
        task,
      ).flat();
    },
  };
}
