import { mailboxIn } from "../../agents/mailbox.ts";
import { assertDefined } from "../../core/errors.ts";
import { needFor, notice } from "../../core/messages/index.ts";
import type { ConversationState, TerminalState } from "../../core/state.ts";
import { duration, plain } from "../../core/text.ts";
import type { ProgramAgent } from "../../ports/agent.ts";
import type { Job } from "../../ports/job.ts";
import type { TurnContext, TurnMove } from "./program-turn.ts";
import { isUnattended } from "./unattended.ts";

/** How often to read the screen of an agent that is not ready, and when to call the person whatever it shows. */
const LOOK_MS = 2000;
const STARTUP_MS = 30_000;

/** Watches one terminal for what sends no signal: a start-up dialog, and a stall. */
export class StallWatcher {
  #lookAtMs: number;
  #size = -1;
  #activeAtMs = 0;

  constructor(
    private readonly context: TurnContext,
    private readonly job: Job,
    private readonly agent: ProgramAgent,
    private readonly conversation: ConversationState,
    readonly terminal: TerminalState,
  ) {
    this.#lookAtMs = terminal.plannedAtMs + LOOK_MS;
  }

  nextMove(): TurnMove | null {
    const { id: source } = this.conversation;
    const need = this.context.mailboxes.needOf(this.conversation);
    // It was raised under an earlier controller, which expected a person.
    if (this.#unattended && need && !need.parked && ["question", "permission", "dialog"].includes(need.kind))
      return () => this.job.record({ type: "need_raised", source, need: { ...need, parked: true } });
    const starting = this.agent.watched && !this.terminal.ready && this.terminal.agent?.interactive;
    if (starting) return this.#nowMs >= this.#lookAtMs ? () => this.#lookForDialog() : null;
    return this.#stallMove();
  }

  get #nowMs(): number {
    return this.context.services.world.clock.nowMs();
  }

  get #unattended(): boolean {
    return isUnattended(this.context.services, this.conversation);
  }

  async #lookForDialog(): Promise<void> {
    const { screen } = await this.context.services.world.host.look(this.terminal.id);
    this.#lookAtMs = this.#nowMs + LOOK_MS;
    const overdue = this.#nowMs - this.terminal.plannedAtMs >= STARTUP_MS;
    const text = this.agent.watched?.describeDialog(plain(screen));
    const seen = text ? needFor("dialog", "agent_shows_dialog", { text }) : overdue && needFor("dialog", "not_at_work");
    if (!seen || this.terminal.ready || seen.text === this.context.mailboxes.needOf(this.conversation)?.text) return;
    const need = { ...seen, ...(this.#unattended && { parked: true }) };
    this.job.record({ type: "need_raised", source: this.conversation.id, need });
  }

  #stallMove(): TurnMove | null {
    const { services, terminals, mailboxes } = this.context;
    const { disk } = services.world;
    const { id: source, folder } = this.conversation;
    const need = mailboxes.needOf(this.conversation);
    // A full-screen agent redraws its spinner even when it hangs, so only its signals count as life.
    const size = disk.size(mailboxIn(folder).signals) + (this.agent.watched ? 0 : disk.size(this.terminal.log));
    const restarted = this.#size < 0 && need?.kind === "stalled";
    const waitsForPerson = (need && need.kind !== "stalled") || mailboxes.needOf(this.conversation, this.terminal.id);
    if (size !== this.#size || waitsForPerson) [this.#size, this.#activeAtMs] = [size, restarted ? 0 : this.#nowMs];

    const limitMs = services.settings.stall_minutes * 60_000;
    const wokeAtMs = need?.kind === "stalled" ? 0 : services.journal.state.wokeAtMs;
    const stalled = limitMs > 0 && this.#nowMs - Math.max(this.#activeAtMs, wokeAtMs) >= limitMs;
    if (!stalled) return need?.kind === "stalled" ? () => this.job.record({ type: "need_cleared", source }) : null;
    const span = duration(limitMs);
    if (this.terminal.agent?.interactive && !this.#unattended)
      return need
        ? null
        : () => this.job.record({ type: "need_raised", source, need: needFor("stalled", "stalled", { span }) });
    return () => {
      this.job.record(notice("stall_restart", { task: assertDefined(this.conversation.task), span }));
      return terminals.close(this.terminal, { lost: true });
    };
  }
}
