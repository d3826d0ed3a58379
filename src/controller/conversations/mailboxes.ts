import { mailboxIn } from "../../agents/mailbox.ts";
import { parseResult } from "../../agents/result-file.ts";
import { isUnpriced } from "../../config/prices.ts";
import { assertDefined, UserError } from "../../core/errors.ts";
import { type EventBody, scoped } from "../../core/events.ts";
import { needFor, notice } from "../../core/messages/index.ts";
import { parkedAs, taskOf } from "../../core/queries.ts";
import type { ConversationState } from "../../core/state.ts";
import type { Need, Usage } from "../../core/task.ts";
import { plain, shorten } from "../../core/text.ts";
import type { AgentLookup, ProgramAgent } from "../../ports/agent.ts";
import type { Signal } from "../../ports/signal.ts";
import type { Services } from "../../workspaces/services.ts";
import type { Terminals } from "../../workspaces/terminals.ts";
import { blankFile } from "../attachments.ts";
import { SignalFile } from "./signal-file.ts";
import { SignalTranslator } from "./signal-translator.ts";
import { isBehindAnother } from "./unattended.ts";

/** A result that does not parse may only be half written. It is called malformed once it has stayed so this long. */
const SETTLE_MS = 1500;

const MAX_RESULT_BYTES = 1024 * 1024;
const TOO_LARGE = Symbol("too large to read");
const UNREAD: Usage = { costUsd: null, inputTokens: 0, outputTokens: 0, unread: true };
type ResultText = string | typeof TOO_LARGE;

/** Reads what agents leave in their signal and result files, and records it. */
export class Mailboxes {
  /** Agents that have got past their start-up dialogs since this controller began. */
  readonly provenReady = new Set<string>();
  /** Agents that have used tokens at no known price since this controller began, each with that model. */
  readonly unpriced = new Map<string, string | null>();
  readonly #signalFiles = new Map<string, SignalFile>();
  readonly #malformed = new Map<string, { text: ResultText; sinceMs: number; fault: string }>();

  constructor(
    private readonly services: Services,
    private readonly terminals: Terminals,
    private readonly agents: AgentLookup,
  ) {}

  readAll(): void {
    for (const conversation of this.services.journal.state.conversations.values()) {
      this.read(conversation, { patient: true });
    }
  }

  /** A `patient` reading leaves a flood of signals for later. */
  read(conversation: ConversationState, { patient = false } = {}): void {
    this.#readSignals(conversation, { patient });
    if (conversation.turn && !conversation.turn.report) this.#readResult(conversation);
  }

  /** Undefined for a person, and for an agent that has since left the settings. */
  programOf({ agent: name, headless, attended }: ConversationState): ProgramAgent | undefined {
    try {
      const agent = this.agents(name, { headless, attended });
      return agent.type === "program" ? agent : undefined;
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  translator(conversation: ConversationState): SignalTranslator {
    const task = assertDefined(taskOf(this.services.journal.state, conversation));
    const terminal = this.terminals.find(conversation, conversation.id);
    return new SignalTranslator(this.services, task, conversation, terminal, this.programOf(conversation)?.watched);
  }

  /** What is wrong with the result file as it was last read. */
  faultOf({ id }: ConversationState): string | undefined {
    return this.#malformed.get(id)?.fault;
  }

  needOf(conversation: ConversationState, source = conversation.id): Need | undefined {
    return taskOf(this.services.journal.state, conversation)?.execution?.needs.get(source);
  }

  /** Whether a task is parked at a start-up dialog that every other launch of this agent would meet too. */
  isAtDialog(agent: string): boolean {
    return [...this.services.journal.state.conversations.values()].some((conversation) => {
      const need = conversation.agent === agent ? this.needOf(conversation) : undefined;
      if (need?.kind !== "dialog" || !need.parked) return false;
      // Those that were parked behind it go before any new task.
      return !this.provenReady.has(agent) || isBehindAnother(need);
    });
  }

  /** Moves the result file out of the way, so that it can close no other turn. */
  setResultAside(conversation: ConversationState): void {
    const { result } = mailboxIn(conversation.folder);
    const aside = result.replace(/\.json$/, ".last.json");
    this.services.world.disk.move(result, aside);
    blankFile(this.services, aside);
    this.#forgetFault(conversation);
  }

  /** An agent's folder goes. A person's may hold files of their own, so it only stops being an open handoff. */
  clear(conversation: ConversationState): void {
    const { folder, prompt } = mailboxIn(conversation.folder);
    this.setResultAside(conversation);
    this.services.world.disk.remove(folder.startsWith(`${this.services.places.run}/`) ? folder : prompt);
    this.#signalFiles.delete(conversation.id);
  }

  #readSignals(conversation: ConversationState, { patient }: { patient: boolean }): void {
    const { id, folder, signalOffset, task, agent } = conversation;
    const file = this.#signalFiles.get(id) ?? new SignalFile(this.services, mailboxIn(folder).signals, signalOffset);
    this.#signalFiles.set(id, file);
    if (patient && file.isResting) return;
    const { isFlooded: wasFlooded, hasGap: hadGap } = file;
    const emptied = file.read((signals, offset) => {
      const events = signals.flatMap((signal) => this.#eventsFor(conversation, signal));
      for (const event of events) {
        if (event.type === "usage_reported" && isUnpriced(event.usage))
          this.unpriced.set(conversation.agent, event.model ?? null);
      }
      // One transaction, so that a crash neither loses a line nor counts its cost twice.
      if (events.length > 0) this.#record(conversation, ...events, { type: "signals_read", conversation: id, offset });
      return events.length > 0;
    });
    if (emptied && conversation.signalOffset > 0)
      this.#record(conversation, { type: "signals_read", conversation: id, offset: 0 });
    if (file.isFlooded && !wasFlooded)
      this.#record(conversation, notice("signals_flooded", { task: assertDefined(task) }));
    if (file.hasGap && !hadGap) this.#record(conversation, { type: "usage_reported", usage: UNREAD, agent });
    if (file.isBehind && !patient) this.#readSignals(conversation, { patient });
  }

  #eventsFor(conversation: ConversationState, signal: Signal): EventBody[] {
    if (signal.type === "ready") this.provenReady.add(conversation.agent);
    // A dialog that is torn down with its pane looks like one that was answered.
    const misleads = signal.type === "working" && this.needOf(conversation)?.parked && this.#isGoing(conversation);
    return misleads ? [] : this.translator(conversation).signal(signal);
  }

  #isGoing(conversation: ConversationState): boolean {
    const terminal = this.terminals.find(conversation, conversation.id);
    return !terminal || this.terminals.isClosing(terminal);
  }

  #readResult(conversation: ConversationState): void {
    const { disk, clock } = this.services.world;
    const source = faultSource(conversation.id);
    const { result } = mailboxIn(conversation.folder);
    const text = disk.size(result) > MAX_RESULT_BYTES ? TOO_LARGE : disk.read(result);
    const known = this.#malformed.get(conversation.id);
    if (text === null) this.#forgetFault(conversation);
    else if (text !== known?.text) this.#takeResult(conversation, text);
    else if (clock.nowMs() - known.sinceMs >= SETTLE_MS) {
      const need = needFor("bad_result", "bad_result", { fault: known.fault });
      if (this.needOf(conversation, source)?.text !== need.text)
        this.#record(conversation, { type: "need_raised", source, need });
    }
  }

  #takeResult(conversation: ConversationState, text: ResultText): void {
    const { clock, redact } = this.services.world;
    try {
      const { result } = mailboxIn(conversation.folder);
      if (text === TOO_LARGE) throw new UserError(`${result}: it is over 1 MB. Keep its message to a summary.`);
      const { report, usage } = parseResult(text, result);
      // What was signalled before it comes before it.
      const signals = this.#signalFiles.get(conversation.id);
      if (signals?.isResting || signals?.isBehind) this.#readSignals(conversation, { patient: false });
      const translator = this.translator(conversation);
      const events = translator.report(report);
      // A result that parks the task just as it is parked was already taken before a crash, and so was its cost.
      const repeated = events.length === 0 && parkedAs(this.needOf(conversation));
      this.#record(conversation, ...(usage && !repeated ? translator.usage(usage) : []), ...events);
      this.setResultAside(conversation);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.#malformed.set(conversation.id, {
        text,
        sinceMs: clock.nowMs(),
        fault: shorten(redact(plain(error.message)), 1000),
      });
    }
  }

  #forgetFault(conversation: ConversationState): void {
    const source = faultSource(conversation.id);
    this.#malformed.delete(conversation.id);
    if (this.needOf(conversation, source)) this.#record(conversation, { type: "need_cleared", source });
  }

  #record(conversation: ConversationState, ...bodies: EventBody[]): void {
    this.services.journal.append(scoped(conversation, ...bodies));
  }
}

const faultSource = (conversation: string) => `${conversation} result`;
