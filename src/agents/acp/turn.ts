import type { Bridge } from "../../ports/adapter.ts";
import type { ChatPane } from "./pane.ts";
import type { Preset } from "./preset.ts";
import type { ToolCall, Update } from "./shapes.ts";
import { askedBy, hasEnded, type KnownCall, ToolCalls, trespassIn } from "./tool-calls.ts";
import { callLine, noteLine, outcomeLines, planLines } from "./transcript.ts";

const MAX_MESSAGE_CHARS = 1_000_000;

interface Outlets {
  bridge: Bridge;
  preset: Preset;
  pane: ChatPane;
  /** The model has begun to use tools, after a time with none in use. */
  onTools(): void;
  onTrespass(cause: string): void;
}

/** What the agent says and does between one prompt and its answer. */
export class AcpTurn {
  readonly calls = new ToolCalls();
  /** Its text since it last used a tool. */
  message = "";
  /** The program's own report of an error, if the model has said nothing since. */
  error: string | null = null;
  /** The model has said or done something, so it has heard the prompt. */
  hasBegun = false;
  /** Why whilly has cancelled it. */
  cutShort: "to_say" | "by_person" | null = null;
  #startsAnew = false;
  #thought = "";

  constructor(private readonly outlets: Outlets) {}

  take(update: Update): void {
    const { pane } = this.outlets;
    if (update.sessionUpdate === "agent_thought_chunk") this.#think(update.content.text ?? "");
    if (update.sessionUpdate === "agent_message_chunk") this.#say(update.content.text ?? "");
    if (update.sessionUpdate === "plan") pane.show(planLines(update));
    if ("toolCallId" in update) this.#use(update);
  }

  /** The call that a request is about. */
  askedAbout(news: ToolCall): KnownCall {
    return this.#use({ ...news, status: "pending", wasAsked: true });
  }

  /** Only the first line of each stretch of thought is shown. */
  #think(text: string): void {
    if (this.#thought.includes("\n") || this.#thought.length > 300) return;
    this.#thought = (this.#thought + text).trimStart();
    if (this.#thought.includes("\n") || this.#thought.length > 300 || text.length > 60) {
      this.outlets.pane.show(noteLine(this.#thought.split("\n")[0] ?? ""));
      this.#thought += "\n";
    }
  }

  #say(text: string): void {
    const { pane, preset } = this.outlets;
    const isError = preset.says?.error.test(text);
    if (isError) this.error = text.slice(0, 1000);
    if (isError || preset.says?.note.test(text)) pane.show(noteLine(text));
    else if (text) {
      this.message = ((this.#startsAnew ? "" : this.message) + text).slice(-MAX_MESSAGE_CHARS);
      this.#startsAnew = false;
      this.#advance();
      pane.stream(text);
    }
  }

  #use(news: KnownCall): KnownCall {
    const { bridge, preset, pane, onTools, onTrespass } = this.outlets;
    const wasIdle = !this.calls.anyOpen;
    const call = this.calls.take(news);
    if (!call.wasShown && (call.title || call.kind)) {
      call.wasShown = true;
      this.message = "";
      this.#advance();
      pane.show(callLine(call, askedBy(call, preset)));
      if (wasIdle) onTools();
    }
    if (!hasEnded(news)) return call;
    // What was said meanwhile was a subagent's.
    this.#startsAnew = true;
    if (call.status === "completed" || !this.cutShort) pane.show(outcomeLines(call));
    const trespass = call.status === "completed" && !call.wasAsked && trespassIn(call, bridge, preset);
    if (trespass) onTrespass(trespass);
    return call;
  }

  #advance(): void {
    this.hasBegun = true;
    this.error = null;
    this.#thought = "";
  }
}
