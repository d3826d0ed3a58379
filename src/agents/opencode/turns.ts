import type { Bridge } from "../../ports/adapter.ts";
import { SIGN_OF_LIFE_MS, type Signal } from "../../ports/signal.ts";
import type { ModelError, Part, Retry, ServerEvent, ServerEventOf } from "./events.ts";
import { describeError, setbackOfError, setbackOfRetry } from "./setbacks.ts";

export type TurnEnd =
  | { type: "finished"; text: string }
  | { type: "set_back"; signal: Signal }
  | { type: "failed"; text: string }
  /** By an abort, or by a permission that was refused. */
  | { type: "interrupted" };

interface OpenCodeTurn {
  /** The model's latest message, with the text of each of its parts. */
  reply?: { id: string; finish?: string; texts: Map<string, string> };
  error?: ModelError;
  /** Why whilly is aborting it. */
  setback?: Signal;
}

interface Outlets {
  signal: Bridge["signal"];
  abort(): void;
  /** The text of the session's last message as the server has stored it, if that ended a turn normally. */
  finalText(): Promise<string | null>;
  onEnd(ending: TurnEnd): void;
}

/** Follows one session's turns. The events of its subagents only show that it is at work, or held up. */
export class Turns {
  private turn: OpenCodeTurn | null = null;
  private awaited = false;
  private lastSignMs = -Infinity;
  private readonly userMessages = new Set<string>();
  private readonly prompts = new Set<string>();

  constructor(
    private readonly session: string,
    private readonly outlets: Outlets,
  ) {}

  /** A message is on its way, which may fail before any turn has begun. */
  expect(): void {
    this.awaited = true;
  }

  take({ type, properties }: ServerEvent): void {
    if (type === "session.status" && properties.status.type === "retry") this.onRetry(properties.status);
    else if (properties.sessionID === this.session) {
      if (type === "session.status") this.onStatus(properties.status.type === "busy");
      if (type === "session.error") this.onError(properties.error);
      if (type === "message.updated") this.onMessage(properties.info);
      if (type === "message.part.updated") this.onPart(properties.part);
    }
    if (this.turn && performance.now() - this.lastSignMs >= SIGN_OF_LIFE_MS) {
      this.lastSignMs = performance.now();
      this.outlets.signal({ type: "working" });
    }
  }

  /** Both states are announced more than once. */
  private onStatus(busy: boolean): void {
    if (busy) this.awaited = false;
    if (busy) this.turn ??= {};
    else if (this.turn) this.end(this.turn);
  }

  private onRetry(retry: Retry): void {
    if (!this.turn || this.turn.setback) return;
    this.turn.setback = setbackOfRetry(retry, Date.now()) ?? undefined;
    if (this.turn.setback) this.outlets.abort();
  }

  private onError(error: ModelError): void {
    if (this.turn) this.turn.error = error;
    else if (this.awaited) this.end({ error });
  }

  private onMessage({ id, role, finish }: ServerEventOf<"message.updated">["info"]): void {
    if (role === "user") this.userMessages.add(id);
    else if (this.turn?.reply?.id === id) this.turn.reply.finish = finish;
    else if (this.turn && !finish) {
      // It has got over any error, as when a full context is compacted.
      this.turn.error = undefined;
      this.turn.reply = { id, texts: new Map() };
    }
  }

  private onPart(part: Part): void {
    if (part.type !== "text" || part.synthetic) return;
    if (this.turn?.reply?.id === part.messageID) this.turn.reply.texts.set(part.id, part.text);
    if (!this.userMessages.has(part.messageID) || this.prompts.has(part.id)) return;
    this.prompts.add(part.id);
    this.outlets.signal({ type: "prompted", text: part.text });
  }

  private end(turn: OpenCodeTurn): void {
    this.turn = null;
    this.awaited = false;
    this.lastSignMs = -Infinity;
    const ending = endingOf(turn);
    if (ending.type !== "interrupted" || turn.error) this.outlets.onEnd(ending);
    else void this.confirm(ending);
  }

  /** The events of a quick reply do not always show that it finished. The stored message does. */
  private async confirm(interrupted: TurnEnd): Promise<void> {
    const text = await this.outlets.finalText().catch(() => null);
    if (text !== null) this.outlets.onEnd({ type: "finished", text });
    else if (!this.turn) this.outlets.onEnd(interrupted);
  }
}

function endingOf({ reply, error, setback }: OpenCodeTurn): TurnEnd {
  if (setback) return { type: "set_back", signal: setback };
  if (error?.name === "MessageAbortedError") return { type: "interrupted" };
  if (error) {
    const signal = setbackOfError(error);
    return signal ? { type: "set_back", signal } : { type: "failed", text: describeError(error) };
  }
  if (!reply?.finish || reply.finish === "tool-calls") return { type: "interrupted" };
  return { type: "finished", text: [...reply.texts.values()].join("\n\n").trim() };
}
