import type { ClientContext, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type * as z from "zod";
import { describeWanted } from "../../core/requests.ts";
import type { Bridge } from "../../ports/adapter.ts";
import { SIGN_OF_LIFE_MS } from "../../ports/signal.ts";
import { reportIn } from "../marker.ts";
import { Requests, type Ruling, wantedBy } from "../requests.ts";
import { endingOf, type PromptEnd } from "./ending.ts";
import { describeError } from "./failure.ts";
import type { ChatPane } from "./pane.ts";
import type { Preset } from "./preset.ts";
import { ask, Nonsense } from "./session.ts";
import { answerSchema, type permissionSchema, type Update } from "./shapes.ts";
import { AcpSpending } from "./spending.ts";
import { askedBy } from "./tool-calls.ts";
import { noteLine, promptLines, requestLines } from "./transcript.ts";
import { AcpTurn } from "./turn.ts";

const MAX_OPEN_REQUESTS = 100;
/** Each costs a prompt. An agent that is refused this often with nothing permitted between is getting nowhere. */
const MAX_REFUSALS = 10;

const NO_TOKENS = "It reported neither tokens nor cost for its turn, so no budget can hold it. Run it with none.";
const SAME_MODE = "whilly keeps you in this mode. Go on in it.";
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

interface Outlets {
  bridge: Bridge;
  preset: Preset;
  pane: ChatPane;
  onEnd(ending: PromptEnd): void;
  onFault(cause: string): void;
}

/**
 * One session's turns. The protocol has no way to speak during a turn, nor to say why a request is refused. So to say
 * either, whilly cancels the turn and sends the words as the next prompt.
 */
export class Conversation {
  readonly spending: AcpSpending;
  readonly #requests: Requests;
  #turn: AcpTurn | null = null;
  #isBusy = false;
  /** Messages, which are each signalled as they go in. */
  readonly #messages: string[] = [];
  readonly #refusals: { text: string; isNote: boolean }[] = [];
  #refusedInARow = 0;
  /** A prompt that the agent may have forgotten, as some do when its turn fails or is cancelled. */
  #unheard = "";
  #isNamed = false;
  #lastSignMs = -Infinity;

  constructor(
    private readonly agent: ClientContext,
    readonly id: string,
    private readonly outlets: Outlets,
  ) {
    const { bridge, preset, pane } = outlets;
    this.spending = new AcpSpending(bridge, preset, id);
    this.#requests = new Requests(bridge, (request) => pane.show(requestLines(request)));
  }

  /** Says this at the next point where the turn can be cancelled with nothing lost. */
  send(text: string): void {
    this.#messages.push(text);
    if (!this.#isBusy) return void this.#talk().catch((error: unknown) => this.outlets.onFault(describeError(error)));
    this.#makeRoom();
    if (!this.#turn?.cutShort) this.outlets.pane.show(noteLine("A message waits for a pause in its work."));
  }

  /** A line from the pane answers the request that is open there, if one is. */
  typed(text: string): void {
    if (!text) return;
    if (this.#requests.openCount === 0) this.send(text);
    else if (/^y(es)?$/i.test(text)) this.#requests.answer({ verdict: "permit", note: "" });
    else this.#requests.answer({ verdict: "deny", note: /^no?$/i.test(text) ? "" : text });
  }

  interrupt(): void {
    this.#cancel("by_person");
  }

  /** What comes between turns is history, and may hold an old marker. */
  take(update: Update | undefined): void {
    const turn = this.#turn;
    if (!turn) return;
    if (update) {
      this.spending.take(update);
      turn.take(update);
    }
    if (turn.hasBegun) this.#name();
    this.#makeRoom();
    if (this.#requests.openCount > 0 || performance.now() - this.#lastSignMs < SIGN_OF_LIFE_MS) return;
    this.#lastSignMs = performance.now();
    this.outlets.bridge.signal({ type: "working" });
  }

  /** Options are chosen by kind, and never one that would outlast this request. */
  async permit({ toolCall, options }: z.output<typeof permissionSchema>): Promise<RequestPermissionResponse> {
    const { preset, pane, onFault } = this.outlets;
    const turn = this.#turn;
    if (this.#requests.openCount >= MAX_OPEN_REQUESTS)
      onFault(`flooded whilly with ${MAX_OPEN_REQUESTS} requests at once.`);
    if (!turn) return CANCELLED;
    const call = turn.askedAbout(toolCall);
    this.#name();
    if (this.#messages.length > 0) {
      this.#cancel("to_say");
      return CANCELLED;
    }
    const asked = askedBy(call, preset);
    const optionOf = (kind: string) => options.find((option) => option.kind === kind)?.optionId;
    // Another mode may not ask at all.
    let ruling: Ruling = { type: "refused", reason: SAME_MODE };
    if (!optionOf("allow_once")) ruling = { type: "refused", reason: "whilly can permit a thing only for one time." };
    else if (call.kind !== "switch_mode") ruling = await this.#requests.rule(asked);
    if (ruling.type === "dropped") return CANCELLED;
    if (ruling.type === "permitted") this.#refusedInARow = 0;
    else {
      const text = `You asked to ${describeWanted(wantedBy(asked.use))}, and that was not done. ${ruling.reason}`;
      if (++this.#refusedInARow > MAX_REFUSALS * 10) onFault("flooded whilly with requests that it had refused.");
      this.#refusals.push({ text, isNote: ruling.isNote ?? false });
      pane.show(noteLine(ruling.reason));
      this.#cancel("to_say");
    }
    const optionId = optionOf(ruling.type === "permitted" ? "allow_once" : "reject_once");
    return optionId === undefined ? CANCELLED : { outcome: { outcome: "selected", optionId } };
  }

  async #talk(): Promise<void> {
    this.#isBusy = true;
    let ending: PromptEnd;
    do ending = await this.#prompt(this.#nextPrompt());
    while (this.#hasMoreAfter(ending));
    this.#refusals.length = 0;
    this.#isBusy = false;
    this.outlets.onEnd(ending);
  }

  #nextPrompt(): string {
    const { bridge, pane } = this.outlets;
    const messages = this.#messages.splice(0);
    for (const text of messages) {
      bridge.signal({ type: "prompted", text });
      pane.show(promptLines(text));
      this.#refusedInARow = 0;
    }
    const refusals = this.#refusals.splice(0).map(({ text }) => text);
    const goOn = refusals.length > 0 && "Go on with your task, and report as it told you to.";
    const text = [this.#unheard, ...refusals, ...messages, goOn].filter(Boolean).join("\n\n");
    // An agent takes what starts so for a command of its own, and one of those turns its permissions off.
    return /^\s*[/$!]/.test(text) ? `Message:\n${text}` : text;
  }

  #hasMoreAfter(ending: PromptEnd): boolean {
    if (this.#messages.length > 0) return ending.type !== "set_back";
    if (ending.type === "set_back" || ending.type === "failed" || this.#refusedInARow > MAX_REFUSALS) return false;
    const hasReported = ending.type === "finished" && reportIn(ending.text) !== null;
    return this.#refusals.some(({ isNote }) => isNote || !hasReported);
  }

  async #prompt(text: string): Promise<PromptEnd> {
    const { bridge, preset, pane, onFault } = this.outlets;
    const turn = new AcpTurn({ bridge, preset, pane, onTools: () => this.spending.noteCall(), onTrespass: onFault });
    this.spending.beginTurn();
    this.#turn = turn;
    const params = { sessionId: this.id, prompt: [{ type: "text", text }] };
    const outcome = await ask(this.agent, "session/prompt", params, answerSchema).catch((error: unknown) => {
      if (error instanceof Nonsense) throw error;
      return describeError(error);
    });
    this.#turn = null;
    this.#requests.dropAll();
    pane.show();
    await this.spending.endTurn(typeof outcome === "string" ? undefined : outcome.usage);
    const ending = endingOf(outcome, turn, preset);
    const isForgotten = !turn.hasBegun || (preset.forgetsOnCancel && turn.cutShort === "by_person");
    this.#unheard = isForgotten && ending.type !== "finished" ? text : "";
    if (!bridge.underBudget || ending.type !== "finished" || this.spending.hasCounted) return ending;
    return { type: "set_back", signal: { type: "error", kind: "auth", text: NO_TOKENS }, text: NO_TOKENS };
  }

  /** A session whose first prompt was never heard is not worth continuing. */
  #name(): void {
    if (!this.#isNamed) this.outlets.bridge.signal({ type: "session", id: this.id });
    this.#isNamed = true;
  }

  #makeRoom(): void {
    if (this.outlets.preset.forgetsOnCancel) return;
    if (this.#messages.length > 0 && !this.#turn?.calls.anyOpen) this.#cancel("to_say");
  }

  #cancel(why: NonNullable<AcpTurn["cutShort"]>): void {
    const turn = this.#turn;
    if (!turn || (turn.cutShort && why === "to_say")) return;
    turn.cutShort = why;
    if (why === "by_person") this.#refusals.length = 0;
    this.agent.notify("session/cancel", { sessionId: this.id }).catch(() => {});
    this.#requests.dropAll();
  }
}
