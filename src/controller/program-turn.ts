import type { Briefing, ProgramAgent } from "../api/agent.ts";
import type { TerminalEnd } from "../api/host.ts";
import type { Job } from "../api/job.ts";
import type { Workspace } from "../api/workspace.ts";
import { Halt } from "../core/errors.ts";
import { parkedAs, present, taskOf } from "../core/queries.ts";
import type { ConversationState, TerminalState, Turn } from "../core/state.ts";
import type { Report } from "../core/task.ts";
import { oneLine, usefulEnd } from "../core/text.ts";
import { fenced } from "../landing/checks.ts";
import type { Site } from "../workspaces/site.ts";
import type { Terminals } from "../workspaces/terminals.ts";
import { isDialog, type Mailboxes } from "./mailboxes.ts";

/** How often to read the screen of an agent that is not ready, and when to call the person whatever it shows. */
const LOOK_MS = 2000;
const STARTUP_MS = 10_000;
/** How long an agent that is not interactive gets to exit after its result. */
const EXIT_GRACE_MS = 3000;
/** Relaunches within one turn. They are free, so they need a bound of their own. */
const MAX_LOSSES = 3;
/** What a shell reports for SIGHUP, SIGABRT, SIGKILL, SIGSEGV and SIGTERM. */
const KILLED = [129, 134, 137, 139, 143];

/** One turn of an agent in a terminal: gets the prompt to it, living or not, and sees the turn to its result. */
export class ProgramTurn {
  readonly #turn: Turn;

  constructor(
    private readonly parts: { site: Site; terminals: Terminals; mailboxes: Mailboxes },
    private readonly job: Job,
    private readonly agent: ProgramAgent,
    private readonly conversation: ConversationState,
    private readonly workspace: Workspace,
  ) {
    this.#turn = present(conversation.turn);
  }

  /** `followUp` is all that an agent from an earlier turn needs to hear. */
  async run(briefing: Briefing, followUp: string): Promise<Report> {
    while (!this.#turn.report) {
      const terminal = this.#terminal;
      if (terminal) await this.#attend(terminal, briefing, followUp);
      else if (parkedAs(this.#need))
        this.#close(parkedAs(this.#need) === "blocked" ? "blocked" : "human_loop", this.#need?.text);
      else if (this.#turn.losses > MAX_LOSSES)
        this.#close("failed", `The agent was killed or lost its pane ${this.#turn.losses} times.`);
      else if (this.#mustWaitToLaunch()) await this.job.until(() => !this.#mustWaitToLaunch());
      else await this.#launch(briefing);
    }
    if (!this.agent.interactive) await this.#letExit();
    return this.#turn.report;
  }

  get #terminal(): TerminalState | undefined {
    return this.parts.terminals.find(this.conversation, this.conversation.id);
  }

  get #need() {
    return this.parts.mailboxes.needOf(this.conversation);
  }

  /** Until one launch is past the start-up dialogs the others wait, so that the person is asked only once. */
  #mustWaitToLaunch(): boolean {
    const { site, terminals, mailboxes } = this.parts;
    const { agent } = this.conversation;
    if (!this.agent.describeDialog || mailboxes.provenReady.has(agent)) return false;
    const same = terminals.all.filter(({ owner }) => site.ledger.state.conversations.get(owner)?.agent === agent);
    return same.length > 0 && !same.some(({ ready }) => ready);
  }

  async #launch(briefing: Briefing): Promise<void> {
    const { id, mailbox } = this.conversation;
    await this.parts.terminals.open(this.job, {
      owner: id,
      role: "agent",
      about: present(taskOf(this.parts.site.ledger.state, this.conversation)).spec.title,
      turn: this.#turn.number,
      argv: this.agent.command(briefing),
      cwd: this.workspace.path,
      env: {
        ...this.workspace.env(),
        WHILLY_PROMPT_FILE: mailbox.prompt,
        WHILLY_RESULT_FILE: mailbox.result,
        WHILLY_SIGNAL_FILE: mailbox.signals,
      },
    });
  }

  /** Returns when the turn has its result, or the terminal is gone. */
  async #attend(terminal: TerminalState, briefing: Briefing, followUp: string): Promise<void> {
    const { site, terminals } = this.parts;
    const { host } = site.world;
    const over = () => Boolean(this.#turn.report ?? terminals.endOf(terminal));

    if (terminal.turn < this.#turn.number) {
      await this.job.until(() => over() || !isDialog(this.#need));
      const message = { text: followUp, mark: String(this.#turn.number), keys: this.agent.keysBeforePaste ?? [] };
      if (!over()) await host.paste(terminal.id, message);
    }
    await this.#watchStartUp(terminal, over);
    await this.job.until(over);
    const end = this.#turn.report ? null : terminals.endOf(terminal);
    if (end) await this.#afterEnd(terminal, end, briefing.prompt);
  }

  /** No signal comes from a start-up dialog, so until `ready` the screen is all there is to go by. */
  async #watchStartUp(terminal: TerminalState, over: () => boolean): Promise<void> {
    if (!this.agent.describeDialog) return;
    const { host, clock } = this.parts.site.world;
    const started = () => over() || terminal.ready;
    for (let lookAtMs = terminal.plannedAtMs + LOOK_MS; ; lookAtMs = clock.nowMs() + LOOK_MS) {
      await this.job.until(() => started() || clock.nowMs() >= lookAtMs);
      const screen = started() ? "" : await host.screen(terminal.id);
      if (started()) return;
      const overdue = clock.nowMs() - terminal.plannedAtMs >= STARTUP_MS;
      const text =
        this.agent.describeDialog(screen) ?? (overdue && "The agent has not started work. Look at its pane.");
      if (text && text !== this.#need?.text) {
        this.job.record({ type: "need_raised", source: this.conversation.id, need: { kind: "dialog", text } });
      }
    }
  }

  async #afterEnd(terminal: TerminalState, end: TerminalEnd, prompt: string): Promise<void> {
    const { terminals, mailboxes } = this.parts;
    // It may have written its result just before it went.
    mailboxes.read(this.conversation);
    if (this.#turn.report || parkedAs(this.#need)) return terminals.close(terminal);
    if (end.type === "lost" || KILLED.includes(end.code)) return terminals.close(terminal, { lost: true });

    const output = terminals.output(terminal);
    if (this.agent.describeDialog && !terminal.ready) {
      await terminals.close(terminal);
      throw new Halt(
        `The agent "${this.conversation.agent}" exited with code ${end.code} before it began work. ` +
          `Its last words: ${oneLine(output).slice(-300) || "none"}\nIts log: ${terminal.log}`,
      );
    }
    const fault = mailboxes.faultOf(this.conversation);
    const report = end.code === 0 && !fault ? this.agent.readOutput?.(output, prompt) : null;
    if (report) this.#close(report.status, report.message);
    // An agent from an earlier turn may have been leaving as the feedback came. A new one gets it at no charge.
    else if (terminal.turn === this.#turn.number) {
      const what = fault ? `its result is unusable: ${fault}` : "reported no result.";
      const printed = output.trim() && !fault ? ` Its last output:\n\n${fenced(usefulEnd(output.slice(-1500)))}` : "";
      this.#close("failed", `The agent exited with code ${end.code} and ${what}${printed}`);
    }
    await terminals.close(terminal);
  }

  async #letExit(): Promise<void> {
    const terminal = this.#terminal;
    if (!terminal) return;
    const { clock } = this.parts.site.world;
    const giveUpAtMs = clock.nowMs() + EXIT_GRACE_MS;
    await this.job.until(() => this.parts.terminals.endOf(terminal) ?? clock.nowMs() >= giveUpAtMs);
    await this.parts.terminals.close(terminal);
  }

  #close(status: Report["status"], message = ""): void {
    this.job.record({ type: "turn_closed", conversation: this.conversation.id, report: { status, message } });
  }
}
