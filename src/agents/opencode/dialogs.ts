import { denialText, type Wanted } from "../../core/requests.ts";
import { dangerTo, guardLine } from "../../guard/shell-guard.ts";
import type { Bridge } from "../../ports/adapter.ts";
import type { Signal } from "../../ports/signal.ts";
import { canAsk, nobodyApproves, tellRefused } from "../refusal.ts";
import { asksFor } from "../waits.ts";
import type { OpenCodeClient } from "./client.ts";
import type { ServerEvent, ServerEventOf } from "./events.ts";
import type { ToolGate } from "./tools.ts";
import type { UsualRules } from "./usual-rules.ts";

const DENIED = "The user's own OpenCode settings deny this command. Carry on without it if you can.";
const NO_ANSWER = "Nobody is here to answer. Decide for yourself, or end your turn with the question.";

type Wait = Extract<Signal, { type: "waiting" }>;

/** OpenCode's requests for a permission or a choice: answered here if nobody is to be asked, else signalled. */
export class Dialogs {
  private readonly open = new Map<string, { session: string; wait: Wait; forget?(): void }>();

  constructor(
    private readonly bridge: Bridge,
    private readonly client: OpenCodeClient,
    private readonly gate: ToolGate | null,
    private readonly usual: UsualRules,
  ) {}

  get anyOpen(): boolean {
    return this.open.size > 0;
  }

  /** Gives the text as the answer to an open question, behind which a message would wait. Returns whether one was. */
  async answerWith(text: string): Promise<boolean> {
    const [id] = [...this.open].find(([, { wait }]) => wait.kind === "choice") ?? [];
    if (!id) return false;
    this.bridge.signal({ type: "prompted", text });
    await this.client.answer(id, [[text]]);
    return true;
  }

  take({ type, properties }: ServerEvent): void {
    if (type === "permission.asked") this.onPermission(properties);
    else if (type === "question.asked") this.onQuestion(properties);
    else if ("requestID" in properties) this.onReply(properties.requestID);
    else if (type === "session.status" && properties.status.type === "idle") {
      // An abort closes a dialog with no reply.
      for (const [id, { session }] of this.open) if (session === properties.sessionID) this.close(id);
    }
  }

  private onPermission(request: ServerEventOf<"permission.asked">): void {
    const { id, sessionID, permission, patterns, metadata } = request;
    const subject = metadata.command ?? patterns.join(", ");
    const text = permission === "bash" ? subject : `${permission} ${subject}`;
    const verdict = this.gate?.verdictOn(request);
    const action = this.usual.actionOn(request);
    const blocked = this.guard(request);
    if (blocked) {
      reply(this.client.refuse(id, blocked));
    } else if (this.gate && verdict === "unlisted") {
      tellRefused(this.bridge, text, { unlisted: true });
      reply(this.client.refuse(id, this.gate.refusal));
    } else if (action === "deny") {
      reply(this.client.refuse(id, DENIED));
    } else if (verdict === "allowed" || action === "allow" || this.bridge.permissions === "all") {
      reply(this.client.permit(id));
    } else if (canAsk(this.bridge)) {
      const asked = { id, ...wantedBy(request) };
      const forget = this.bridge.onAnswer(asked, (answer) =>
        reply(answer.verdict === "permit" ? this.client.permit(id) : this.client.refuse(id, denialText(answer))),
      );
      this.wait(id, sessionID, asksFor(asked), forget);
    } else {
      tellRefused(this.bridge, text);
      reply(this.client.refuse(id, nobodyApproves(this.bridge)));
    }
  }

  /** A line that reaches outside the worktree is first asked about for that. It is blocked then, but warned of once. */
  private guard({ permission, metadata: { command = "" } }: ServerEventOf<"permission.asked">): string | null {
    const isDue = permission === "bash" || dangerTo(this.bridge, command)?.blocks;
    return isDue ? guardLine(this.bridge, command) : null;
  }

  private onQuestion({ id, sessionID, questions }: ServerEventOf<"question.asked">): void {
    if (this.bridge.interactive) {
      const text = questions.map(({ question }) => question).join(" ");
      this.wait(id, sessionID, { type: "waiting", kind: "choice", text });
    } else {
      const answers = questions.map(() => [NO_ANSWER]);
      reply(this.client.answer(id, answers));
    }
  }

  private wait(id: string, session: string, wait: Wait, forget?: () => void): void {
    if (!this.anyOpen) this.bridge.signal(wait);
    this.open.set(id, { session, wait, forget });
  }

  private close(id: string): boolean {
    this.open.get(id)?.forget?.();
    return this.open.delete(id);
  }

  private onReply(id: string): void {
    if (this.close(id)) this.bridge.signal([...this.open.values()][0]?.wait ?? { type: "working" });
  }
}

/** A line that reaches outside the worktree is asked about for that too, and the folders are then part of the request. */
function wantedBy({ permission, patterns, metadata: { command } }: ServerEventOf<"permission.asked">): Wanted {
  if (permission === "bash" && command) return { command };
  return { tool: permission, subject: `${patterns.join(", ")}${command ? `, for: ${command}` : ""}` };
}

/** A request may be gone by now: refusing one refuses all that are open in its session. */
const reply = (sent: Promise<unknown>) => void sent.catch(() => {});
