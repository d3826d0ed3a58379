import { isDeepStrictEqual } from "node:util";
import type { AgentLookup } from "../agents/registry.ts";
import { parseResult } from "../agents/result-file.ts";
import type { Signal } from "../api/agent.ts";
import { UserError } from "../core/errors.ts";
import { type EventBody, scoped } from "../core/events.ts";
import { parkedAs, taskOf } from "../core/queries.ts";
import type { ConversationState } from "../core/state.ts";
import type { Need, Report } from "../core/task.ts";
import { plain, shorten } from "../core/text.ts";
import type { Site } from "../workspaces/site.ts";
import type { Terminals } from "../workspaces/terminals.ts";

/** A result that does not parse may only be half written. It is called malformed once it has stayed so this long. */
const SETTLE_MS = 1500;
const MAX_MESSAGE_CHARS = 20_000;
const MAX_NEED_CHARS = 1000;

/** Turns what agents leave in their signal and result files into events. */
export class Mailboxes {
  /** Agents that have got past their start-up dialogs since this controller began. */
  readonly provenReady = new Set<string>();
  /** How far each signal file has been read. The journal hears of it only when a line meant something. */
  readonly #offsets = new Map<string, number>();
  readonly #malformed = new Map<string, { text: string; sinceMs: number; fault: string }>();

  constructor(
    private readonly site: Site,
    private readonly terminals: Terminals,
    private readonly agents: AgentLookup,
  ) {}

  readAll(): void {
    for (const conversation of this.site.ledger.state.conversations.values()) this.read(conversation);
  }

  read(conversation: ConversationState): void {
    this.#readSignals(conversation);
    if (conversation.turn && !conversation.turn.report) this.#readResult(conversation);
  }

  /** What is wrong with the result file as it was last read. */
  faultOf({ id }: ConversationState): string | undefined {
    return this.#malformed.get(id)?.fault;
  }

  needOf(conversation: ConversationState, source = conversation.id): Need | undefined {
    return taskOf(this.site.ledger.state, conversation)?.execution?.needs.get(source);
  }

  /** Moves the result file out of the way, so that it can close no other turn. */
  setResultAside(conversation: ConversationState): void {
    const { result } = conversation.mailbox;
    this.site.world.disk.move(result, asidePath(result));
    this.#forgetFault(conversation);
  }

  /** A person's folder keeps the last prompt and result to look back on. An agent's files go. */
  clear(conversation: ConversationState): void {
    const { disk } = this.site.world;
    const { prompt, result, signals } = conversation.mailbox;
    this.setResultAside(conversation);
    disk.move(prompt, asidePath(prompt));
    disk.remove(signals);
    if (prompt.startsWith(`${this.site.places.run}/`))
      for (const path of [prompt, result]) disk.remove(asidePath(path));
    this.#offsets.delete(conversation.id);
  }

  #readSignals(conversation: ConversationState): void {
    const { id, mailbox, signalOffset } = conversation;
    const start = Math.max(signalOffset, this.#offsets.get(id) ?? 0);
    const { lines, offset } = this.site.world.disk.readLines(mailbox.signals, start);
    if (lines.length === 0 && offset === start) return;
    const draft = this.#draft(conversation);
    for (const signal of lines.flatMap((line) => this.#signalsIn(conversation, line))) draft.take(signal);
    // One transaction, so that a crash neither loses a line nor counts its cost twice.
    if (draft.events.length > 0)
      this.#record(conversation, ...draft.events, { type: "signals_read", conversation: id, offset });
    this.#offsets.set(id, offset);
  }

  #signalsIn(conversation: ConversationState, line: string): Signal[] {
    try {
      const agent = this.agents(conversation.agent);
      return agent.type === "program" ? agent.readSignal(JSON.parse(line)) : [];
    } catch (error) {
      // A line that is not JSON, or an agent that has since left the settings.
      if (error instanceof SyntaxError || error instanceof UserError) return [];
      throw error;
    }
  }

  #readResult(conversation: ConversationState): void {
    const { disk, clock } = this.site.world;
    const { id, mailbox } = conversation;
    const text = disk.read(mailbox.result);
    const known = this.#malformed.get(id);
    if (text === null) this.#forgetFault(conversation);
    else if (text !== known?.text) this.#takeResult(conversation, text);
    else if (clock.nowMs() - known.sinceMs >= SETTLE_MS) {
      const need: Need = { kind: "bad_result", text: `${known.fault} whilly waits for a corrected file.` };
      const shown = isDeepStrictEqual(this.needOf(conversation, faultSource(id)), need);
      if (!shown) this.#record(conversation, { type: "need_raised", source: faultSource(id), need });
    }
  }

  #takeResult(conversation: ConversationState, text: string): void {
    const { id, mailbox } = conversation;
    try {
      const { report, usage } = parseResult(text, mailbox.result);
      const draft = this.#draft(conversation);
      draft.take({ type: "report", report });
      // A result that changes nothing was already taken, just before a crash, and so was its cost.
      if (usage && draft.events.length > 0) draft.take({ type: "usage", usage });
      this.#record(conversation, ...draft.events);
      this.setResultAside(conversation);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.#malformed.set(id, {
        text,
        sinceMs: this.site.world.clock.nowMs(),
        fault: this.#clean(error.message, MAX_NEED_CHARS),
      });
    }
  }

  /** Collects the events for a run of signals, following the state that those events will bring about. */
  #draft(conversation: ConversationState) {
    const { id, turn } = conversation;
    const terminal = this.terminals.find(conversation, id);
    const events: EventBody[] = [];
    let need = this.needOf(conversation);
    let open = turn !== null && turn.report === null;
    let ready = terminal?.ready ?? true;

    const setNeed = (next: Need | undefined) => {
      const cleaned = next && { kind: next.kind, text: this.#clean(next.text, MAX_NEED_CHARS) };
      if (isDeepStrictEqual(need, cleaned)) return;
      events.push(cleaned ? { type: "need_raised", source: id, need: cleaned } : { type: "need_cleared", source: id });
      need = cleaned;
    };
    const takeReport = ({ status, message }: Report) => {
      // The turn stays open after these two: the person may clear the way, and the work then goes on.
      if (status === "blocked") return setNeed({ kind: "blocked", text: message || "Reported as blocked." });
      if (status === "human_loop") return setNeed({ kind: "decision", text: message || "A person must decide." });
      events.push({
        type: "turn_closed",
        conversation: id,
        report: { status, message: this.#clean(message, MAX_MESSAGE_CHARS) },
      });
      [open, need] = [false, undefined];
    };
    const take = (signal: Signal) => {
      switch (signal.type) {
        case "ready":
          this.provenReady.add(conversation.agent);
          if (ready || !terminal) return;
          ready = true;
          events.push({ type: "terminal_ready", terminal: terminal.id });
          return parkedAs(need) ? undefined : setNeed(undefined);
        case "working":
          return setNeed(undefined);
        case "waiting":
          // Between turns an idle agent is just as it should be. Only a dialog matters then.
          if (!parkedAs(need)) setNeed(open || isDialog(signal.need) ? signal.need : undefined);
          return;
        case "usage":
          return void events.push({ type: "usage_reported", usage: signal.usage });
        case "report":
          return open ? takeReport(signal.report) : undefined;
      }
    };
    return { events, take };
  }

  #forgetFault(conversation: ConversationState): void {
    const source = faultSource(conversation.id);
    this.#malformed.delete(conversation.id);
    if (this.needOf(conversation, source)) this.#record(conversation, { type: "need_cleared", source });
  }

  #clean(text: string, maxChars: number): string {
    return shorten(this.site.world.redact(plain(text)).trim(), maxChars);
  }

  #record(conversation: ConversationState, ...bodies: EventBody[]): void {
    this.site.ledger.append(scoped(conversation, ...bodies));
  }
}

/** While one of these is up, a paste would answer it. */
export const isDialog = (need: Need | undefined): boolean => need?.kind === "permission" || need?.kind === "dialog";

const faultSource = (conversation: string) => `${conversation} result`;

const asidePath = (path: string) => path.replace(/\.\w+$/, ".last$&");
