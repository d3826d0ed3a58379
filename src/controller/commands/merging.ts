import * as z from "zod";
import { assertDefined, EXIT } from "../../core/errors.ts";
import { scoped } from "../../core/events.ts";
import { planOf, statusOf } from "../../core/queries.ts";
import { bareSpec, isLanded, plainStatus } from "../../core/task.ts";
import { Irreconcilable } from "../../landing/base.ts";
import { planFlag } from "../../views/view.ts";
import { withAttachment } from "../attachments.ts";
import { attachment, handler, taskNamed } from "./handler.ts";

const RECONCILER = "whilly-merge";

/**
 * Merges the job's plan. With `byAgent`, a conflict or a failed check becomes a task that brings the base's commits
 * into the landed branch, after which the merge is a fast-forward. Each commit of the base gets one such task.
 */
export const merge = handler(
  {
    plan: z.string(),
    through: z.string().optional(),
    byAgent: z.boolean().optional(),
    squash: z.boolean().optional(),
    message: attachment.optional(),
  },
  async (context, { through, byAgent, squash, message: name }) => {
    const { base, journal, job } = context;
    try {
      const part = through === undefined ? undefined : taskNamed(context, through);
      const mergeWith = (text?: string | null) =>
        base.merge(job, { through: part, squash: squash ? { message: text ?? undefined } : undefined });
      return { text: await (name ? withAttachment(context, name, mergeWith) : mergeWith()) };
    } catch (error) {
      if (!byAgent || !(error instanceof Irreconcilable)) throw error;
      const plan = assertDefined(planOf(journal.state, job.scope));
      const earlier = plan.tasks.get(RECONCILER);
      if (earlier && (earlier.spec.reconciles === error.baseTip || earlier.execution)) {
        const status = statusOf(earlier);
        const next = isLanded(status)
          ? error.message
          : `To go on: whilly ${status === "pending" ? "resume" : `rerun ${RECONCILER}`}${planFlag(journal.state, plan.plan)}`;
        return {
          exitCode: EXIT.failed,
          text: `${error.cause} Its task, ${RECONCILER}, is ${plainStatus(status)}. ${next}`,
        };
      }
      const title = `Bring the new commits of ${plan.base ?? "HEAD"} together with the landed work`;
      const description = `${title}\n\n${error.cause} whilly has begun that merge in your checkout. Finish it so that the changes on both sides keep their purpose, and change nothing else.`;
      const spec = { ...bareSpec(RECONCILER, title, description), reconciles: error.baseTip };
      journal.append(
        scoped(
          { ...plan, task: RECONCILER },
          { type: "task_defined", spec },
          { type: "status_set", status: "pending" },
        ),
      );
      return { exitCode: EXIT.waiting, text: `${error.cause} An agent will settle that, as the task ${RECONCILER}.` };
    }
  },
);
