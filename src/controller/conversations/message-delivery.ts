import { mailboxIn, messageFiles } from "../../agents/mailbox.ts";
import { needFor, notice } from "../../core/messages/index.ts";
import { taskOf, undelivered } from "../../core/queries.ts";
import type { ConversationState, TaskState, TerminalState } from "../../core/state.ts";
import type { AgentMessage, Need } from "../../core/task.ts";
import type { TypingMethod } from "../../ports/adapter.ts";
import type { Job } from "../../ports/job.ts";
import type { Clock } from "../../ports/world.ts";
import { wallMsOf } from "../../system/clock.ts";
import type { Services } from "../../workspaces/services.ts";
import { blankFile, messageFile, sanitize } from "../attachments.ts";
import type { Context, Uses } from "../context.ts";
import { isAnsweredByRelaunch, isUnattended } from "./unattended.ts";

/** A person who pressed a key this recently is still typing. tmux counts in whole seconds. */
const TYPING_MS = 3000;
/** A draft is old after this long. With no way to read an agent's input box, a begun line is taken for one until then. */
const DRAFT_MS = 60_000;
const LOOK_AGAIN_MS = 500;

const DRAFT = needFor("draft", "draft_in_pane");

/** Each pane's last key: by the wall clock, as tmux tells it, and by the steady one. */
const lastKeys = new WeakMap<TerminalState, { wallMs: number; atMs: number }>();

export const wholeText = ({ world, places }: Services, message: AgentMessage): string =>
  world.disk.read(messageFile(places.run, message.id)) ?? message.text;

/** A dialog that no message may go into, not even a person's. It stays open for a moment after its answer is given. */
export const barsMessages = (need: Need | undefined, terminal: TerminalState | undefined): boolean =>
  Boolean(terminal?.unheard) || need?.kind === "permission" || need?.kind === "dialog";

/** Starts the delivery of the next message to each living agent that can be typed to. */
export function deliverMessages(context: Context): void {
  const { state } = context.journal;
  for (const terminal of state.terminals.values()) {
    const conversation = state.conversations.get(terminal.owner);
    const task = taskOf(state, terminal);
    if (!terminal.agent?.interactive || !terminal.pane || !conversation || !task?.execution) continue;
    if (context.limiter.reservedUntil(conversation.agent, task)) continue;
    const next = () =>
      undelivered(task, conversation.id).find((message) => mayTake(context, conversation, terminal, message));
    const message = next();
    if (message)
      context.jobs.ensure(task, `deliver ${terminal.id}`, (job) =>
        deliver(context, job, task, conversation, terminal, next),
      );
  }
}

function mayTake(
  { mailboxes, terminals }: Uses<"mailboxes" | "terminals">,
  conversation: ConversationState,
  terminal: TerminalState,
  message: AgentMessage,
): boolean {
  const need = mailboxes.needOf(conversation);
  if (terminals.endOf(terminal) || (mailboxes.programOf(conversation)?.watched && !terminal.ready)) return false;
  // An idle agent may be on its way out, to make room, just as its next turn opens. Its next launch takes the message.
  if (terminals.isClosing(terminal) || barsMessages(need, terminal)) return false;
  if (isAnsweredByRelaunch(need, true, mailboxes.programOf(conversation))) return false;
  // A person's message may be the answer to a question in a dialog. whilly's own never is.
  return message.kind === "steer" || (!need?.modal && !conversation.setback);
}

async function deliver(
  context: Context,
  job: Job,
  task: TaskState,
  conversation: ConversationState,
  terminal: TerminalState,
  next: () => ReturnType<typeof undelivered>[number] | undefined,
): Promise<void> {
  const { host, disk, clock } = context.world;
  const typing = context.mailboxes.programOf(conversation)?.typing ?? { by: "paste" };
  const { person, draft } = await whatPersonDoes(context, terminal, typing);
  // The agent may have put up a dialog while whilly looked.
  context.mailboxes.read(conversation);
  const message = task.execution && context.journal.state.terminals.has(terminal.id) ? next() : undefined;
  // A prompt such as "port> " looks just like a draft, and must not keep out the answer to it.
  const held = message?.stage === "queued" && !(person === "perhaps a draft" && message.kind === "steer") && person;
  if (held === "an old draft" && conversation.turn?.report === null && isUnattended(context.services, conversation)) {
    const kept = sanitize(context, draft ?? "");
    job.record(
      ...(kept ? [{ type: "draft_cleared" as const, text: kept }] : []),
      notice("draft_restart", { task: task.task }),
    );
    return context.terminals.close(terminal);
  }
  const shown = task.execution?.needs.has(terminal.id);
  if (held && held !== "typing" && !shown) job.record({ type: "need_raised", source: terminal.id, need: DRAFT });
  if (!held && shown) job.record({ type: "need_cleared", source: terminal.id });
  if (!message) return;
  if (held) {
    const againAtMs = clock.nowMs() + LOOK_AGAIN_MS;
    return void (await job.until(() => clock.nowMs() >= againAtMs));
  }

  const { id } = message;
  if (message.stage === "queued") {
    const answered = message.kind === "steer" && context.mailboxes.needOf(conversation) && !conversation.setback;
    job.record(
      { type: "message_moved", message: id, stage: "sending" },
      ...(answered ? [{ type: "need_cleared" as const, source: conversation.id }] : []),
    );
  }
  const text = wholeText(context.services, message);
  if (typing.by === "paste") {
    await host.paste(terminal.id, {
      text: typing.asLiteral?.(text) ?? text,
      mark: id,
      keysFirst: typing.keysFirst ?? "",
    });
  } else {
    const { posted, taken } = messageFiles(
      mailboxIn(conversation.folder),
      `${[...task.messages.keys()].indexOf(id)}-${id}`,
    );
    if (disk.size(posted) === 0 && disk.size(taken) === 0) disk.write(posted, text);
  }
  job.record({ type: "message_moved", message: id, stage: "sent" });
  blankFile(context, messageFile(context.places.run, id));
}

async function whatPersonDoes(
  { world }: Uses<"world">,
  terminal: TerminalState,
  typing: TypingMethod,
): Promise<{ person: "typing" | "draft" | "an old draft" | "perhaps a draft" | null; draft?: string }> {
  if (!world.host.typable) return { person: null };
  const { screen, cursorColumn, lastKeyAtMs } = await world.host.look(terminal.id);
  const quietMs = lastKeyAtMs === null ? Infinity : sinceKeyMs(world.clock, terminal, lastKeyAtMs);
  if (quietMs < TYPING_MS) return { person: "typing" };
  // An adapter that delivers by itself, or has keys that put a draft aside, goes round it.
  if (typing.by === "adapter") return { person: null };
  if (typing.draftIn) {
    const draft = typing.draftIn(screen);
    return draft === null ? { person: null } : { person: quietMs < DRAFT_MS ? "draft" : "an old draft", draft };
  }
  return { person: !typing.keysFirst && cursorColumn > 0 && quietMs < DRAFT_MS ? "perhaps a draft" : null };
}

function sinceKeyMs(clock: Clock, terminal: TerminalState, wallMs: number): number {
  const known = lastKeys.get(terminal);
  const atMs = known?.wallMs === wallMs ? known.atMs : clock.nowMs() - Math.max(0, wallMsOf(clock) - wallMs);
  lastKeys.set(terminal, { wallMs, atMs });
  return clock.nowMs() - atMs;
}
