import { answerFile } from "../../agents/answers.ts";
import { mailboxIn } from "../../agents/mailbox.ts";
import { needFor } from "../../core/messages/index.ts";
import { describeWanted, type RequestAnswer } from "../../core/requests.ts";
import type { ConversationState, TerminalState } from "../../core/state.ts";
import type { Adapter } from "../../ports/adapter.ts";
import type { Job } from "../../ports/job.ts";
import type { Context } from "../context.ts";

/** A dialog is drawn a little after its request is signalled. */
const DIALOG_MS = 5000;
const LOOK_AGAIN_MS = 200;

/** Hands each recorded answer to its agent. Every part of that is safe to do again after a crash. */
export function deliverAnswers(context: Context): void {
  const { state } = context.journal;
  for (const terminal of state.terminals.values()) {
    const conversation = state.conversations.get(terminal.owner);
    for (const [request, { answer, stage }] of terminal.answers) {
      if (conversation && stage === "recorded")
        context.jobs.ensure(terminal, `answer ${request}`, (job) =>
          deliver(context, job, { conversation, terminal, request, answer }),
        );
    }
  }
}

interface Delivery {
  conversation: ConversationState;
  terminal: TerminalState;
  request: string;
  answer: RequestAnswer;
}

async function deliver(context: Context, job: Job, delivery: Delivery): Promise<void> {
  const { world, mailboxes, journal } = context;
  const { conversation, terminal, request, answer } = delivery;
  world.disk.write(answerFile(mailboxIn(conversation.folder), answer.request), `${JSON.stringify(answer)}\n`);
  const delivered = { type: "answer_delivered" as const, terminal: terminal.id, request };
  const keysFor = mailboxes.programOf(conversation)?.watched?.answerKeys;
  if (!keysFor || (await pressKeys(context, job, delivery, keysFor))) return job.record(delivered);
  const need = needFor("permission", "asks_in_pane", { wanted: describeWanted(answer.request) });
  const stillAsks = journal.state.terminals.has(terminal.id) && terminal.unheard === answer;
  job.record(
    { ...delivered, missed: true },
    ...(stillAsks ? [{ type: "need_raised" as const, source: conversation.id, need }] : []),
  );
}

/** Only into the dialog of this very request. Returns whether that was on the screen. */
async function pressKeys(
  context: Context,
  job: Job,
  delivery: Delivery,
  keysFor: NonNullable<Adapter["answerKeys"]>,
): Promise<boolean> {
  const { host, clock } = context.world;
  const { conversation, terminal, request, answer } = delivery;
  const giveUpAtMs = clock.nowMs() + DIALOG_MS;
  while (clock.nowMs() < giveUpAtMs) {
    const { screen, mark } = await host.look(terminal.id);
    if (mark === request) return true;
    // The person may have answered in the pane, and the dialog there be that of a later request for the same.
    context.mailboxes.read(conversation);
    if (terminal.unheard !== answer) return false;
    const keysFirst = keysFor(screen, answer);
    if (keysFirst) return host.paste(terminal.id, { keysFirst, text: null, mark: request }).then(() => true);
    const againAtMs = clock.nowMs() + LOOK_AGAIN_MS;
    await job.until(() => clock.nowMs() >= againAtMs);
  }
  return false;
}
