import * as z from "zod";
import { readOptionsOf } from "../../core/backlog-edits.ts";
import { assertDefined, UserError } from "../../core/errors.ts";
import { scoped } from "../../core/events.ts";
import { refusalOf } from "../../core/planning.ts";
import { planAt } from "../../core/queries.ts";
import { refuseIf, WHY_NOT } from "../../core/why-not.ts";
import { sanitize, withAttachment } from "../attachments.ts";
import { type Inquiry, inquire } from "../planning/inquiries.ts";
import { type Proposal, reviseBacklog } from "../planning/revise.ts";
import { readingFor } from "../preview.ts";
import type { CommandContext } from "./handler.ts";
import { attachment, handler, readingSchema, taskHandler } from "./handler.ts";

export const ask = handler({ message: attachment }, (context, { message }) =>
  withJson(context, message, (inquiry: Inquiry) => inquire(context, context.job, inquiry)),
);

export const revise = handler(
  { path: z.string(), reading: readingSchema, message: attachment },
  async (context, { path, reading, message }) => {
    const plan = planAt(context.journal.state, path);
    if (plan) await context.controller.serve(plan.plan);
    const options = readOptionsOf(plan, readingFor(reading, plan));
    return withJson(context, message, (proposals: Proposal[]) => reviseBacklog(context, path, options, proposals));
  },
);

/** With no text in its attachment, the refusal is overruled. */
export const gate = taskHandler({ by: z.string(), message: attachment }, (context, task, { by, message }) =>
  withAttachment(context, message, (left) => {
    if (!task.handledRequests.has(message)) {
      refuseIf(WHY_NOT.gate(task));
      const { question } = assertDefined(refusalOf(task));
      const clarification = { by, question, answer: sanitize(context, left ?? "") };
      const reopened = { type: "status_set", status: "pending", reason: "to be run", message } as const;
      context.journal.append(scoped(task, { type: "gate_settled", clarification }, reopened));
    }
    return `${task.task} will run${task.clarifications.at(-1)?.answer ? ", and its agent gets your answer" : " as it is"}.`;
  }),
);

const withJson = <Left, Data>(context: CommandContext, message: string, act: (left: Left) => Data | Promise<Data>) =>
  withAttachment(context, message, async (text) => {
    if (text === null) throw new UserError("The controller was killed meanwhile. Try again.");
    return { text: "", data: await act(JSON.parse(text)) };
  });
