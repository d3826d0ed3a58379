import { isDeepStrictEqual } from "node:util";
import { reportIn } from "../../agents/marker.ts";
import { priced } from "../../config/prices.ts";
import { modelFor } from "../../config/settings.ts";
import { denialIn, requestIn } from "../../core/denials.ts";
import type { EventBody } from "../../core/events.ts";
import { lessonsIn } from "../../core/lessons.ts";
import { because, message, needFor, notice } from "../../core/messages/index.ts";
import { parkedAs, undelivered } from "../../core/queries.ts";
import { afterNudge, partsOf } from "../../core/report.ts";
import { type AgentRequest, denialText } from "../../core/requests.ts";
import type { ConversationState, TaskState, TerminalState } from "../../core/state.ts";
import type { Need, Report } from "../../core/task.ts";
import { clockTime, oneLine, shorten, squeezed } from "../../core/text.ts";
import { tripped } from "../../guard/guard.ts";
import type { ProgramAgent } from "../../ports/agent.ts";
import type { Signal, Spend } from "../../ports/signal.ts";
import { wallMsOf } from "../../system/clock.ts";
import type { Services } from "../../workspaces/services.ts";
import { sanitize } from "../attachments.ts";
import { answerByAllow, idOf, needOfRequest } from "./requests.ts";
import { isUnattended } from "./unattended.ts";

const MAX_ANSWER_CHARS = 500_000;
const MAX_NEED_CHARS = 1000;

const BACK_OFF = { firstMs: 1000, longestMs: 60_000, errorsInARow: 5, runMs: 60_000 };
/** How long a usage limit is waited out when the agent does not say. */
const UNKNOWN_RESET_MS = 15 * 60_000;

/** A quota is recorded each time it passes a multiple of this many points, and when it reaches `max_usage_percent`. */
const QUOTA_STEP = 5;
/** Reset times this close together are of one window. */
const SAME_RESET_MS = 5 * 60_000;

const LEAVES_DIALOG: Signal["type"][] = ["working", "prompted", "waiting", "finished", "limit", "error"];

const isInterrupt = (signal: Signal): boolean => signal.type === "waiting" && signal.kind === "question";

const NUDGE =
  "Your turn ended without a result. If the task is not finished, carry on with it. If you need an answer first, " +
  "ask again plainly. Otherwise report now, as the task told you to.";

/** Works out the events that one signal or result stands for, given where its conversation stands. It records none. */
export class SignalTranslator {
  constructor(
    private readonly services: Services,
    private readonly task: TaskState,
    private readonly conversation: ConversationState,
    private readonly terminal: TerminalState | undefined,
    private readonly watched: ProgramAgent["watched"],
  ) {}

  signal(signal: Signal): EventBody[] {
    const { terminal } = this;
    const asked = signal.type === "waiting" && signal.request;
    if (terminal && asked && terminal.answers.has(idOf(terminal, asked))) return [];
    if (!terminal?.unheard || !LEAVES_DIALOG.includes(signal.type)) return this.#eventsFor(signal);
    const heard = { type: "answer_heard" as const, terminal: terminal.id };
    // A denial that is typed interrupts the turn, after a last sign of life, and has told the model nothing.
    const interrupts = this.watched?.answerKeys && terminal.unheard.verdict === "deny";
    if (interrupts && signal.type === "working") return [];
    if (!interrupts || !isInterrupt(signal)) return [heard, ...this.#eventsFor(signal)];
    const text = denialText(terminal.unheard);
    const message = { id: this.services.world.newId(), kind: "continue" as const, text, to: this.conversation.id };
    return [heard, { type: "message_queued", message }];
  }

  #eventsFor(signal: Signal): EventBody[] {
    const { conversation, terminal } = this;
    switch (signal.type) {
      case "ready":
        if (!terminal || terminal.ready) return [];
        return [
          { type: "terminal_ready", terminal: terminal.id },
          ...(this.#need?.kind === "dialog" ? this.#setNeed() : []),
        ];
      case "session":
        return signal.id === conversation.session
          ? []
          : [{ type: "session_named", conversation: conversation.id, session: signal.id }];
      case "working":
        return this.#working();
      case "prompted":
        return [...this.#prompted(signal.text), ...this.#working()];
      case "waiting":
        if (signal.request && terminal) return this.#asks(terminal, signal.request);
        return this.#waiting(signal.kind ?? "question", signal.text || "The agent is waiting for you.");
      case "finished":
        return this.#finished(signal.text);
      case "usage":
        return this.usage(signal);
      case "quota":
        return this.#quota(signal.window ?? "", signal.used_percent, Date.parse(signal.resets_at ?? ""));
      case "limit":
        return this.limit(Date.parse(signal.resets_at ?? ""));
      case "error":
        return signal.kind === "auth" ? this.#unauthorised(signal.text) : this.#transient(signal.text);
      case "guarded":
        return [tripped({ rule: signal.rule, blocks: signal.blocked }, this.#clean(signal.text), "agent")];
      case "refused": {
        if (conversation.asked) return [];
        const what = shorten(oneLine(this.#clean(signal.text)), 200);

        return [
          notice("tool_refused", { task: this.task.task, what, unlisted: Boolean(signal.unlisted) }),
          ...(conversation.turn?.aside || this.task.execution?.refused
            ? []
            : [{ type: "tool_refused" as const, text: what }]),
        ];
      }
    }
  }

  report({ status, message }: Report): EventBody[] {
    // A quick agent may report before its launch, with the messages that it carried, is on record as done.
    const waiting = undelivered(this.task, this.conversation.id).filter(
      ({ id, stage }) => stage === "queued" && !this.terminal?.agent?.messages.includes(id),
    );
    // An agent that has yet to hear why its work came back is reporting on something older.
    if (!this.#open || (this.#interactive && waiting.some(({ kind }) => kind === "feedback"))) return [];
    // The turn stays open after these two: the person may clear the way, and the work then goes on.
    const parks = !this.conversation.turn?.unparked;
    const denied = parks && (status === "blocked" || status === "failed") && this.#denialIn(message);
    if (denied) return this.#setNeed(denied);
    if (parks && status === "blocked")
      return this.#setNeed(message ? this.#said("blocked", message) : needFor("blocked", "reported_blocked"));
    if (parks && status === "human_loop")
      return this.#setNeed(message ? this.#said("decision", message) : needFor("decision", "reported_decision"));
    // An agent that cannot be typed to gets its steers with one more launch, before its work is judged.
    if (this.terminal && !this.#interactive && waiting.some(({ kind }) => kind === "steer")) return [];
    // A person who says "failed" does not want to be asked again.
    const final = this.task.execution?.byPerson || this.conversation.person;
    const { asked, turn } = this.conversation;
    const { rest, lessons } = asked
      ? { rest: this.#clean(message, MAX_ANSWER_CHARS), lessons: [] }
      : lessonsIn(this.#clean(message));
    const before = status === "failed" ? "" : (turn?.saidBefore ?? "");
    // A structured answer is read from the message, and is the agent's last word.
    const parts =
      asked || rest.includes("```json") ? { ...(!asked && partsOf(rest)), message: rest } : afterNudge(before, rest);
    const fresh = lessons.filter(({ lesson }) => !this.services.journal.state.lessons.has(lesson));
    return [
      ...fresh.map((lesson) => ({ type: "lesson_proposed" as const, ...lesson })),
      { type: "turn_closed", conversation: this.conversation.id, report: { status, ...parts, final } },
    ];
  }

  usage(spend: Spend): EventBody[] {
    const { agent, id: conversation, seat } = this.conversation;
    const chosen = (seat && this.conversation.model) || modelFor(this.services.settings, this.task.spec, agent);
    const model = spend.model ? shorten(oneLine(spend.model), 100) : chosen;
    const usage = priced(spend, this.services.settings.prices, chosen);
    return [{ type: "usage_reported", usage, agent, model, conversation, calls: spend.calls ?? 1 }];
  }

  limit(resetsAtMs: number, { reserve = false } = {}): EventBody[] {
    const nowMs = wallMsOf(this.services.world.clock);
    const untilMs = Number.isNaN(resetsAtMs) ? nowMs + UNKNOWN_RESET_MS : Math.max(resetsAtMs, nowMs + this.#backOffMs);
    const limit = { agent: this.conversation.agent, until: clockTime(untilMs, nowMs), reserve };
    const setback = { kind: "limit" as const, untilMs, ...(reserve && { reserve }) };
    return [
      { type: "agent_set_back", conversation: this.conversation.id, setback },
      ...(this.#open ? this.#setNeed(needFor("limit", "awaits_reset", limit)) : []),
    ];
  }

  get #need(): Need | undefined {
    return this.task.execution?.needs.get(this.conversation.id);
  }

  get #open(): boolean {
    return this.task.execution !== null && this.conversation.turn?.report === null;
  }

  get #interactive(): boolean {
    return this.terminal?.agent?.interactive ?? false;
  }

  get #backOffMs(): number {
    return Math.min(BACK_OFF.longestMs, BACK_OFF.firstMs * 2 ** (this.task.execution?.setbacks ?? 0));
  }

  #working(): EventBody[] {
    const { id: conversation, setback } = this.conversation;
    return [...(setback ? [{ type: "setback_ended" as const, conversation, byItself: true }] : []), ...this.#setNeed()];
  }

  #prompted(text: string): EventBody[] {
    if (!this.terminal) return [];
    if (!this.terminal.prompted) return [{ type: "terminal_prompted", terminal: this.terminal.id }];
    // An agent may wrap or re-space a paste, so ours are known by their first characters, anywhere in it.

    const heard = this.#clean(text);
    const ours = [...this.task.messages.values()]
      .filter(
        ({ stage, to = this.conversation.id }) =>
          (stage === "sending" || stage === "sent") && to === this.conversation.id,
      )
      .find((message) => squeezed(heard).includes(squeezed(message.text).slice(0, 80)));
    return [
      ours
        ? { type: "message_moved", message: ours.id, stage: "heard" }
        : { type: "steered", text: heard, via: "pane" },
    ];
  }

  #asks(terminal: TerminalState, asked: AgentRequest): EventBody[] {
    // One request takes the place of another, even where that has parked the task.
    if (parkedAs(this.#need) && this.#need?.kind !== "permission") return [];
    const need = needOfRequest(this.services, this.task, terminal, asked);
    const parks = this.#open && isUnattended(this.services, this.conversation) && { parked: true };
    return answerByAllow(this.services, terminal, need, Boolean(this.watched)) ?? this.#setNeed({ ...need, ...parks });
  }

  #waiting(kind: "question" | "choice" | "permission", text: string): EventBody[] {
    if (parkedAs(this.#need)) return [];
    const parks = this.#open && isUnattended(this.services, this.conversation) && { parked: true };
    if (kind === "permission") return this.#setNeed({ ...this.#said(kind, text), ...parks });
    if (kind === "choice") return this.#setNeed({ ...this.#said("question", text), modal: true, ...parks });
    // Between turns an idle agent is just as it should be.
    return this.#setNeed(this.#open ? { ...this.#said(kind, text), ...parks } : undefined);
  }

  #finished(text: string): EventBody[] {
    if (!this.#open) return this.#setNeed();
    const report = reportIn(text);
    if (report) return this.report(report);
    const { asked, attended } = this.conversation;
    if (asked && attended) return this.#setNeed(needFor("question", "awaits_answer"));
    // What it said is its answer, or its person is there to read it.
    if (asked || attended) return this.report({ status: "complete", message: text });
    if (undelivered(this.task, this.conversation.id).some(({ stage }) => stage === "queued")) return this.#setNeed();
    if (!this.conversation.turn?.nudged) {
      return [
        ...this.#setNeed(),
        {
          type: "message_queued",
          message: {
            id: this.services.world.newId(),
            kind: "nudge",
            text: NUDGE,
            after: lessonsIn(this.#clean(text)).rest,
            to: this.conversation.id,
          },
        },
      ];
    }
    const question = text
      .trim()
      .split(/\n\s*\n/)
      .at(-1);
    const need = question ? this.#said("question", question) : needFor("question", "no_result");
    const parks = !this.#interactive || isUnattended(this.services, this.conversation);
    return this.#setNeed({ ...need, ...(parks && { parked: true }) });
  }

  #quota(window: string, percent: number, toldResetMs: number): EventBody[] {
    const { agent } = this.conversation;
    const nowMs = wallMsOf(this.services.world.clock);
    const resetsAtMs = Number.isNaN(toldResetMs) ? nowMs + UNKNOWN_RESET_MS : toldResetMs;
    const known = this.services.journal.state.quotas.get(agent)?.get(window);
    const isSame =
      known &&
      known.resetsAtMs > nowMs &&
      (Number.isNaN(toldResetMs) || Math.abs(resetsAtMs - known.resetsAtMs) < SAME_RESET_MS);
    const rank = (used: number) =>
      Math.floor(used / QUOTA_STEP) + Number(used >= this.services.settings.max_usage_percent);
    // Within a window use only grows, so a lower figure is another pane's late one.
    if (resetsAtMs <= nowMs || (isSame && rank(percent) <= rank(known.percent))) return [];
    return [{ type: "quota_reported", agent, window, quota: { percent, resetsAtMs } }];
  }

  #unauthorised(said: string): EventBody[] {
    const { id: conversation, agent } = this.conversation;
    const fix = this.watched?.loginFix ?? "Mend its key or login.";
    const login = message("awaits_login", { agent, said: shorten(oneLine(this.#clean(said)), 300), fix });
    if (!this.#open) return [];
    return [
      { type: "agent_set_back", conversation, setback: { kind: "auth" } },
      ...this.#setNeed({ kind: "auth", ...login }),
      ...(this.services.journal.state.paused?.cause === "auth"
        ? []
        : [{ type: "run_paused" as const, cause: "auth" as const, ...because(login) }]),
    ];
  }

  #transient(said: string): EventBody[] {
    if (!this.#open || this.conversation.setback) return [];
    const nowMs = this.services.world.clock.nowMs();
    const setback = { kind: "transient" as const, untilMs: nowMs + this.#backOffMs };
    const error = {
      task: this.task.task,
      said: shorten(oneLine(this.#clean(said)), 200),
      seconds: this.#backOffMs / 1000,
    };
    const tooMany = this.services.journal.state.errorStreak + 1 >= BACK_OFF.errorsInARow;
    return [
      { type: "agent_set_back", conversation: this.conversation.id, setback },
      ...this.#setNeed(),
      notice("api_error", error),
      ...(tooMany ? [{ type: "run_backed_off" as const, untilMs: nowMs + BACK_OFF.runMs }] : []),
    ];
  }

  /** The need of an agent that gives up over something that its sandbox has refused it. */
  #denialIn(report: string): Need | null {
    const { sandbox } = this.services.world;
    if (!sandbox || !this.terminal || this.conversation.asked) return null;
    const denial = denialIn(report, sandbox.refusedTo(this.terminal.id));
    if (!denial?.isCertain) return null;
    const said = shorten(this.#clean(report), MAX_NEED_CHARS);
    const why = message("sandbox_denied", { check: "", own: true, task: this.task.task, said, ...denial });
    return { kind: "blocked", ...why, ...requestIn(why) };
  }

  #said(kind: Need["kind"], text: string): Need {
    return needFor(kind, "agent_says", { text: shorten(this.#clean(text), MAX_NEED_CHARS) });
  }

  #setNeed(need?: Need): EventBody[] {
    const source = this.conversation.id;

    if (!this.task.execution || isDeepStrictEqual(this.#need, need)) return [];
    return [need ? { type: "need_raised", source, need } : { type: "need_cleared", source }];
  }

  #clean(text: string, most?: number): string {
    return sanitize(this.services, text, most);
  }
}
