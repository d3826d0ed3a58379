import { readStop } from "../../agents/allowance.ts";
import { mailboxIn } from "../../agents/mailbox.ts";
import { priceOf, whyUnpriced } from "../../config/prices.ts";
import type { Settings } from "../../config/schema.ts";
import { assertDefined, Halt } from "../../core/errors.ts";
import { usefulEnd } from "../../core/excerpt.ts";
import { needFor, notice } from "../../core/messages/index.ts";
import { parkedAs, taskOf, undelivered } from "../../core/queries.ts";
import type { ConversationState, TaskState, TerminalState, Turn } from "../../core/state.ts";
import type { Need, Report, Setback } from "../../core/task.ts";
import { fenced, oneLine } from "../../core/text.ts";
import type { Briefing, ProgramAgent } from "../../ports/agent.ts";
import type { TerminalEnd } from "../../ports/host.ts";
import type { Job } from "../../ports/job.ts";
import type { TurnRequest } from "../../ports/step.ts";
import type { WorkingDirectory } from "../../ports/workspace.ts";
import { wallMsOf } from "../../system/clock.ts";
import type { Services } from "../../workspaces/services.ts";
import type { Terminals } from "../../workspaces/terminals.ts";
import type { Workspaces } from "../../workspaces/workspaces.ts";
import type { Limiter } from "../limiter.ts";
import type { Allowances } from "./allowances.ts";
import type { Mailboxes } from "./mailboxes.ts";
import { wholeText } from "./message-delivery.ts";
import { StallWatcher } from "./stall-watcher.ts";
import { BEHIND_DIALOG, isAnsweredByRelaunch, isBehindAnother, isUnattended } from "./unattended.ts";

/** How long an agent that is not interactive gets to exit after its result. */
const EXIT_GRACE_MS = 3000;
/** The call that reaches `max_usage_percent` may be the one that brings the result, which is reported a little later. */
const RESERVE_GRACE_MS = 4000;
/** Relaunches within one turn. They are free, so they need a bound of their own. */
const MAX_LOSSES = 3;
/** What a shell reports for SIGHUP, SIGABRT, SIGKILL, SIGSEGV and SIGTERM. */
const KILLED = [129, 134, 137, 139, 143];

const GO_ON = "You were interrupted. Go on with your task from where you stopped, and report as it told you to.";

const FIRST_MESSAGE = needFor("question", "awaits_first_message");

export interface TurnContext {
  services: Services;
  terminals: Terminals;
  mailboxes: Mailboxes;
  limiter: Limiter;
  allowances: Allowances;
  workspaces: Workspaces;
}

export type TurnMove = () => unknown;

/** One turn of an agent in a terminal. Each move is chosen afresh from the journal, so a restart needs no other path. */
export class ProgramTurn {
  readonly #turn: Turn;
  readonly #task: TaskState;
  /** What the turn needed when this run took the turn up. */
  readonly #earlierNeed: Need | undefined;
  #stallWatcher: StallWatcher | null = null;
  #eatingSinceMs: number | null = null;

  constructor(
    private readonly context: TurnContext,
    private readonly job: Job,
    private readonly agent: ProgramAgent,
    private readonly conversation: ConversationState,
    private readonly workspace: WorkingDirectory,
    private readonly request: TurnRequest & { briefing(): Briefing },
  ) {
    this.#turn = assertDefined(conversation.turn);
    this.#task = assertDefined(taskOf(context.services.journal.state, conversation));
    this.#earlierNeed = this.#need;
    context.allowances.holdTo(conversation, request.role.limits);
  }

  /** Returns the turn's result, or null if another agent is to take the turn over. */
  async run(): Promise<Report | null> {
    for (;;) {
      await this.job.until(() => this.#turn.report ?? (this.#yields || this.#nextMove()));
      if (this.#turn.report) break;
      if (this.#yields) return null;
      // Chosen again, because another job may have moved since the wait ended.
      await this.#nextMove()?.();
    }
    await this.#letExit();
    return this.#turn.report;
  }

  get #terminal(): TerminalState | undefined {
    return this.context.terminals.find(this.conversation, this.conversation.id);
  }

  get #undelivered() {
    return undelivered(this.#task, this.conversation.id);
  }

  get #need() {
    return this.context.mailboxes.needOf(this.conversation);
  }

  get #answered(): boolean {
    return this.#undelivered.some(({ kind }) => kind === "steer");
  }

  get #yields(): boolean {
    const { limiter } = this.context;
    const { agent, setback } = this.conversation;
    if (setback?.kind !== "limit") return false;
    const other = limiter.agentFor(this.#task, this.request.role);
    return other !== agent && !limiter.limitOf(other, this.#task) && limiter.limitOf(agent, this.#task) !== null;
  }

  #nextMove(): TurnMove | null {
    const { terminals, limiter } = this.context;
    const terminal = this.#terminal;
    const end = terminal && terminals.endOf(terminal);
    if (terminal && end) return () => this.#afterEnd(terminal, end);
    if (terminal && this.context.workspaces.isLeftBehind(terminal)) return () => terminals.close(terminal);
    const verdict = limiter.verdictOn(this.#task, this.#turn, this.request.role.limits);
    if (verdict) return () => this.#cutOff(verdict);
    const unpriced = this.#whyUnpriced;
    if (unpriced) return () => this.#halt(unpriced);
    const { setback } = this.conversation;
    if (setback && !this.#isOver(setback)) return null;
    if (setback && (!terminal || terminal.agent?.interactive)) return () => this.#carryOn();
    // An agent that cannot be told to go on keeps its setback until it exits, or that exit would cost an attempt.
    if (setback && this.#need?.kind === setback.kind) {
      return () => this.job.record({ type: "need_cleared", source: this.conversation.id });
    }
    if (!terminal) return this.#launchMove();
    const relaunches = isAnsweredByRelaunch(this.#need, terminal.agent?.interactive ?? false, this.agent);
    if ((relaunches && this.#answered) || this.#eatsReserve()) return () => terminals.close(terminal);
    // Its silence is its worker's, and no stall.
    if (terminal.machine && this.context.services.world.fleet?.isSilent(terminal.machine)) {
      this.#stallWatcher = null;
      return null;
    }
    if (this.#stallWatcher?.terminal !== terminal)
      this.#stallWatcher = new StallWatcher(this.context, this.job, this.agent, this.conversation, terminal);
    return this.#stallWatcher.nextMove();
  }

  /** Why a built-in agent may not go on: it is under a budget, and what it spends cannot be counted. */
  get #whyUnpriced(): string | null {
    const { services, mailboxes } = this.context;
    const { budget_usd, task_budget_usd, prices } = services.settings;
    const { agent, limited } = this.conversation;
    if (!this.agent.watched || (budget_usd === 0 && task_budget_usd === 0 && !limited)) return null;
    const used = mailboxes.unpriced.get(agent);
    if (used !== undefined) return whyUnpriced(agent, used);
    if (this.agent.watched.tellsCost || this.#terminal) return null;
    const { model } = this.request.briefing();
    const hasPrice = model ? priceOf(model, prices) : Object.keys(prices).length > 0;
    return hasPrice ? null : whyUnpriced(agent, model);
  }

  async #halt(reason: string): Promise<void> {
    const terminal = this.#terminal;
    if (terminal) await this.context.terminals.close(terminal);
    throw new Halt(`${reason} Then run: whilly resume`);
  }

  /** Whether its agent is to be ended for `max_usage_percent`. Its next launch then waits, as at any limit. */
  #eatsReserve(): boolean {
    const { limiter, services } = this.context;
    const nowMs = services.world.clock.nowMs();
    const spends = !this.#need || this.#need.kind === "stalled" || this.#answered;
    const eats = spends && limiter.reservedUntil(this.conversation.agent, this.#task) !== null;
    this.#eatingSinceMs = eats ? (this.#eatingSinceMs ?? nowMs) : null;
    return nowMs - (this.#eatingSinceMs ?? nowMs) >= RESERVE_GRACE_MS;
  }

  #launchMove(): TurnMove | null {
    const { services, limiter, mailboxes } = this.context;
    const { id: source, agent } = this.conversation;
    if (parkedAs(this.#need) && !this.#answered && !this.#triesAgain) return null;
    const { losses } = this.#turn;
    if (losses > MAX_LOSSES)
      return () => this.#cutOff({ message: `The agent was killed, stalled or lost its pane ${losses} times.` });
    const limit = limiter.limitOf(agent, this.#task);
    if (limit) return () => this.job.record(...mailboxes.translator(this.conversation).limit(limit.untilMs, limit));
    if (limiter.launchHold) return null;
    if (this.#anotherIsStarting) {
      const parks = !this.#need && isUnattended(services, this.conversation) && mailboxes.isAtDialog(agent);
      return parks ? () => this.job.record({ type: "need_raised", source, need: BEHIND_DIALOG }) : null;
    }
    if (!limiter.isCrowded) return () => this.#launch();
    const idle = limiter.idleAgent;
    return idle ? () => this.context.terminals.close(idle) : null;
  }

  /** A dialog can be answered only in a pane, so one that an earlier run closed is let come up again. */
  get #triesAgain(): boolean {
    const need = this.#need;
    if (need?.kind !== "dialog" && need?.kind !== "permission") return false;
    return need === this.#earlierNeed || isBehindAnother(need);
  }

  /** Until one launch is past the start-up dialogs the others wait, so that the person is asked only once. */
  get #anotherIsStarting(): boolean {
    const { services, terminals, mailboxes } = this.context;
    const { agent } = this.conversation;
    if (!this.agent.watched || mailboxes.provenReady.has(agent)) return false;
    const same = terminals.all.filter(({ owner }) => services.journal.state.conversations.get(owner)?.agent === agent);
    return same.length > 0 && !same.some(({ ready }) => ready);
  }

  #isOver(setback: Setback): boolean {
    const { limiter, services } = this.context;
    if (setback.kind === "limit" && setback.reserve) return !limiter.reservedUntil(this.conversation.agent, this.#task);
    // A limit ends at a time of day, and a back-off after a duration.
    const nowMs = setback.kind === "limit" ? wallMsOf(services.world.clock) : services.world.clock.nowMs();
    return !limiter.launchHold && (setback.kind === "auth" || nowMs >= setback.untilMs);
  }

  #carryOn(): void {
    const { id } = this.conversation;
    const message = { id: this.context.services.world.newId(), kind: "continue" as const, text: GO_ON, to: id };
    const needsTelling = this.#terminal?.agent?.interactive && this.#undelivered.length === 0;
    this.job.record(
      { type: "setback_ended", conversation: id },
      { type: "need_cleared", source: id },
      ...(needsTelling ? [{ type: "message_queued" as const, message }] : []),
    );
  }

  async #launch(): Promise<void> {
    const { services, terminals, workspaces } = this.context;
    const { id } = this.conversation;
    this.agent.checkRole?.(this.request.role);
    const place = await workspaces.readyForAgent(this.job, this.workspace.path);
    if (place === "moved") return;
    const messages = this.#undelivered;
    const briefing = this.request.briefing();
    const { mailbox } = briefing;
    // An answer to an earlier launch is none to this one.
    services.world.disk.remove(mailbox.answers);
    services.world.disk.makeFolder(mailbox.answers);
    const reads = (briefing.permissions ?? services.settings.permissions) === "read";
    const command = (place && this.agent.portable?.(briefing)) || { argv: await this.agent.command(briefing) };
    if (this.#launchMove() === null || this.context.limiter.isCrowded) return;
    const goOn = briefing.prompt ? [GO_ON, this.request.feedback] : [];
    const followUp = messages.length > 0 ? messages.map((message) => wholeText(services, message)) : goOn;
    services.world.disk.write(mailbox.prompt, briefing.prompt);
    services.world.disk.write(mailbox.followUp, followUp.filter(Boolean).join("\n\n"));
    if (this.agent.watched) this.context.allowances.grant(this.conversation);
    if (this.#need) this.job.record({ type: "need_cleared", source: id });
    if (!briefing.prompt) this.job.record({ type: "need_raised", source: id, need: FIRST_MESSAGE });
    await terminals.open(this.job, {
      owner: id,
      role: "agent",
      about: this.#task.spec.title,
      agent: {
        turn: this.#turn.number,
        interactive: this.agent.interactive,
        messages: messages.map((message) => message.id),
        ...(!briefing.prompt && { blank: true }),
        ...(reads && { reads }),
      },
      argv: command.argv,
      elsewhere: place ? { lease: place.lease, agent: { mailbox: mailbox.folder, command } } : undefined,
      needs: services.world.sandbox && { agent: { mailbox: mailbox.folder, reach: this.agent.reach?.() ?? {} } },
      cwd: this.workspace.path,
      env: {
        ...(place?.env ?? this.workspace.env()),
        ...loggingEnv(services.settings),
        ...(briefing.model && { WHILLY_AGENT_MODEL: briefing.model }),
        ...(briefing.permissions && { WHILLY_AGENT_PERMISSIONS: briefing.permissions }),
        ...(briefing.tools && { WHILLY_AGENT_TOOLS: JSON.stringify(briefing.tools) }),
        ...(briefing.unattended && { WHILLY_AGENT_UNATTENDED: "1" }),
        WHILLY_PROMPT_FILE: mailbox.prompt,
        WHILLY_RESULT_FILE: mailbox.result,
        WHILLY_SIGNAL_FILE: mailbox.signals,
        WHILLY_ANSWER_DIR: mailbox.answers,
      },
    });
  }

  async #afterEnd(terminal: TerminalState, end: TerminalEnd): Promise<void> {
    const { services, terminals, mailboxes } = this.context;
    // It may have written its result just before it went.
    mailboxes.read(this.conversation);
    if (this.#turn.report || parkedAs(this.#need) || this.conversation.setback) return terminals.close(terminal);
    const stop = readStop(services.world.disk, mailboxIn(this.conversation.folder));
    if (stop) {
      this.job.record(notice("agent_stopped_itself", { task: this.#task.task, reason: stop.reason }));
      return terminals.close(terminal);
    }
    if (end.type === "lost" || KILLED.includes(end.code)) return terminals.close(terminal, { lost: true });

    const output = terminals.output(terminal);
    if (this.agent.watched && !terminal.ready) {
      await terminals.close(terminal);
      throw new Halt(
        `The agent "${this.conversation.agent}" exited with code ${end.code} before it began work. ` +
          `Its last words: ${oneLine(output).slice(-300) || "none"}\nIts log: ${terminal.log}`,
      );
    }
    const fault = mailboxes.faultOf(this.conversation);
    const report = end.code === 0 && !fault ? this.agent.readOutput?.(output, this.request.briefing().prompt) : null;
    if (report) this.job.record(...mailboxes.translator(this.conversation).report(report));
    // With something still to hear, or from an earlier turn, it has not had its try. A new launch is free.
    const hadItsTry = this.#undelivered.length === 0 && terminal.agent?.turn === this.#turn.number;
    if (!this.#turn.report && hadItsTry) {
      const what = fault ? `its result is unusable: ${fault}` : "reported no result.";
      const printed = output.trim() && !fault ? ` Its last output:\n\n${fenced(usefulEnd(output.slice(-1500)))}` : "";
      this.#fail({ message: `The agent exited with code ${end.code} and ${what}${printed}` });
    }
    await terminals.close(terminal);
  }

  /** The agent goes first: after a crash between the two, the same verdict is reached again. */
  async #cutOff(verdict: Omit<Report, "status">): Promise<void> {
    const terminal = this.#terminal;
    if (terminal) await this.context.terminals.close(terminal);
    if (!this.#turn.report) this.#fail(verdict);
  }

  #fail(verdict: Omit<Report, "status">): void {
    this.job.record({
      type: "turn_closed",
      conversation: this.conversation.id,
      report: { status: "failed", ...verdict, cutOff: true },
    });
  }

  async #letExit(): Promise<void> {
    const terminal = this.#terminal;
    if (!terminal || terminal.agent?.interactive) return;
    const { clock } = this.context.services.world;
    const giveUpAtMs = clock.nowMs() + EXIT_GRACE_MS;
    await this.job.until(
      () => !this.#terminal || this.context.terminals.endOf(terminal) || clock.nowMs() >= giveUpAtMs,
    );
    await this.context.terminals.close(terminal);
  }
}

/** Anthropic's SDK reads this variable, and with it Claude Code. */
function loggingEnv({ verbose, trace_http }: Settings): Record<string, string> {
  return verbose || trace_http ? { ANTHROPIC_LOG: trace_http ? "debug" : "info" } : {};
}
