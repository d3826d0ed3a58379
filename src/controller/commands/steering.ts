import * as z from "zod";
import { Stopped, UserError } from "../../core/errors.ts";
import { type EventBody, scoped } from "../../core/events.ts";
import { hasCode } from "../../core/messages/index.ts";
import { didYouMean } from "../../core/nearest.ts";
import { isOwnStep, namesIn } from "../../core/pipeline.ts";
import { liveCommits, needOf, ownedBy, statusOf, workerOf, workspaceOf } from "../../core/queries.ts";
import { recordingsIn, rewound } from "../../core/replay.ts";
import type { TaskState } from "../../core/state.ts";
import { listed, plain, shellWord, shorten } from "../../core/text.ts";
import { refuseIf, WHY_NOT } from "../../core/why-not.ts";
import { MAX_KEPT_CHARS, messageFile, sanitize, withAttachment } from "../attachments.ts";
import { barsMessages } from "../conversations/message-delivery.ts";
import type { CommandContext } from "./handler.ts";
import { attachment, taskHandler } from "./handler.ts";
import { remarkOnLanded } from "./revert.ts";

/** How long `send` waits to learn what became of its message. The delivery goes on either way. */
const TIMEOUT_MS = 8000;

/** Queues the text that the client left in the message's file. Asked again with the same id, it only reports. */
export const send = taskHandler({ message: attachment }, async (context, task, { message: id }) => {
  const { journal, world, places, mailboxes, job } = context;
  if (!task.messages.has(id)) {
    const file = messageFile(places.run, id);
    const whole = world.disk.read(file) ?? "";
    const text = shorten(world.redact(plain(whole)), MAX_KEPT_CHARS);
    const refusal = WHY_NOT.send(task);
    if (!refusal) {
      const message = { id, kind: "steer" as const, text };
      journal.append(scoped(task, { type: "steered", text, via: "send" }, { type: "message_queued", message }));
    }
    if (refusal || text === whole) world.disk.remove(file);
    refuseIf(refusal);
  }

  const conversation = journal.state.conversations.get(task.lead ?? "");
  const held = conversation && context.limiter.reservedUntil(conversation.agent, task);
  const listening =
    !held &&
    ownedBy(journal.state.terminals, task).some(({ agent, owner }) => agent?.interactive && owner === task.lead);
  const confirms = Boolean(conversation && mailboxes.programOf(conversation)?.watched);
  const stage = () => task.messages.get(id)?.stage;
  const delivered = () => stage() === "heard" || (stage() === "sent" && !confirms);
  const atDialog = () =>
    barsMessages(conversation && mailboxes.needOf(conversation), context.terminals.find(task, task.lead ?? ""));
  const giveUpAtMs = world.clock.nowMs() + TIMEOUT_MS;
  const settled = () =>
    delivered() || !listening || (stage() === "queued" && atDialog()) || world.clock.nowMs() >= giveUpAtMs;
  await job.until(settled).catch((error: unknown) => (error instanceof Stopped ? null : Promise.reject(error)));

  if (listening && hasCode(needOf(task), "worker_unreachable"))
    return `queued: it goes in once ${workerOf(task)} can be reached.`;
  if (delivered()) return "delivered";
  if (stage() !== "queued")
    return "unconfirmed: it was sent once, but the agent has not acknowledged it yet. Look at its pane.";
  if (!listening && !task.execution) return "queued: the agent gets it when the task next starts.";
  if (!listening) return "queued: the agent gets it at its next launch, if there is one before the task lands.";
  return `queued: it goes in ${atDialog() ? "once the dialog in its pane is answered" : "when nobody is typing in its pane"}.`;
});

export const cancel = taskHandler({}, async (context, task) => {
  refuseIf(WHY_NOT.cancel(task));
  await takeBack(context, task, "skipped", "cancelled");
  if (task.landing) return `${task.task} is cancelled, but its work had just landed.`;
  const workspace = workspaceOf(context.journal.state, task);
  return `${task.task} is cancelled.${workspace ? ` Its work is kept in ${workspace.path}` : ""}`;
});

const noteSchema = z.object({ by: z.string(), message: attachment }).optional();

/** Asked again with the same note, it only reports. */
export const rerun = taskHandler({ from: z.string().optional(), note: noteSchema }, (context, task, { from, note }) => {
  if (!note) return reopen(context, task, from, []);
  return withAttachment(context, note.message, (left) => {
    if (task.handledRequests.has(note.message)) return `${task.task} runs again, with your note.`;
    const text = sanitize(context, left ?? "");
    return reopen(context, task, from, text ? [remarkOnLanded(task, { verdict: "rejected", ...note, text })] : []);
  });
});

/** With `from`, the steps before that one stay done, and the pipeline is the one that they were done in. */
async function reopen(
  context: CommandContext,
  task: TaskState,
  from: string | undefined,
  noted: EventBody[],
): Promise<string> {
  if (from !== undefined) {
    const recording = recordingsIn(context.journal.past.of(task)).at(-1);
    const keys = [...(recording?.steps.map(({ key }) => key) ?? []), ...(task.execution?.steps.keys() ?? [])];
    const names = [...new Set(keys.flatMap(namesIn))].filter((name) => name !== "sequence" && !isOwnStep(name));
    if (!recording || !names.includes(from)) {
      throw new UserError(
        `--from: ${task.task} has not reached a step "${from}".${didYouMean(from, names)} It has reached: ${listed(names, 30) || "none"}.`,
      );
    }
    await takeBack(context, task, "pending", `to be run again from ${from}`, ...noted, {
      type: "task_rewound",
      rewind: rewound(recording, from),
    });
    return `${task.task} will run again from ${from}.`;
  }
  if (task.assignee) context.journal.append(scoped(task, { type: "task_assigned", agent: null }));
  if (statusOf(task) === "pending" && !task.rewind && noted.length === 0) return `${task.task} is pending already.`;
  const fixes = noted.length > 0 && liveCommits(task).length > 0;
  await takeBack(context, task, "pending", "to be run again", ...noted);
  return fixes
    ? `${task.task} will be fixed in a further commit. Its agent gets your note and what it landed.`
    : `${task.task} will run again, with fresh attempts${noted.length > 0 ? " and your note" : ""}.`;
}

/** Ends the task's agent, and opens a handoff in the same worktree. `rerun` gives the task back. */
export const takeover = taskHandler({}, async (context, task) => {
  const { journal } = context;
  refuseIf(WHY_NOT.takeover(task));
  if (!task.execution?.byPerson) {
    journal.append(scoped(task, { type: "task_assigned", agent: "human" }));
    if (statusOf(task) !== "pending") await takeBack(context, task, "pending", "taken over by hand");
  }
  const workspace = workspaceOf(journal.state, task);
  const where = workspace ? `Work in ${workspace.path}` : "It opens as a handoff once it can start";
  return `${task.task} is yours. ${where}\nWhen it is done: whilly handoff complete ${shellWord(task.task)}`;
});

/** Ends the task's execution, and waits until its processes have gone. */
async function takeBack(
  { journal, jobs, job }: CommandContext,
  task: TaskState,
  status: "skipped" | "pending",
  reason: string,
  ...more: EventBody[]
): Promise<void> {
  journal.append(scoped(task, { type: "status_set", status, reason }, ...more));
  await job.until(() => task.execution || (!jobs.has(task) && ownedBy(journal.state.terminals, task).length === 0));
}
