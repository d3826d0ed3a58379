import { randomUUID } from "node:crypto";
import * as z from "zod";
import { type AgentRequest, denialText, type Wanted } from "../../core/requests.ts";
import type { Bridge } from "../../ports/adapter.ts";
import { permissionAnswer } from "../hook-server.ts";
import { isMcp } from "../tool-list.ts";
import { asksFor } from "../waits.ts";
import type { ClaudeHook } from "./hooks.ts";
import type { ClaudeTurn } from "./turn.ts";

const wholeInput = z.object({ tool_input: z.unknown() });

/**
 * The requests whose dialogs are open. Claude Code shows a dialog while its `PermissionRequest` hook still runs, and
 * takes whichever answers first. So each hook is kept waiting for an answer from outside the pane.
 */
export class ClaudeRequests {
  /** Each with the way to let its hook go. The first is the one on the screen. */
  readonly #open = new Map<AgentRequest, (output: object | null) => void>();

  constructor(
    private readonly bridge: Bridge,
    private readonly turn: ClaudeTurn,
  ) {}

  /** Resolves to the hook's output. `json` is its whole input. */
  hold(hook: ClaudeHook, json: unknown): Promise<object | null> {
    const request = { id: randomUUID(), ...wantedBy(hook, json) };
    return new Promise((resolve) => {
      const forget = this.bridge.onAnswer(request, (answer) => {
        const isPermit = answer.verdict === "permit";
        this.#open.get(request)?.(
          permissionAnswer(isPermit ? { behavior: "allow" } : { behavior: "deny", message: denialText(answer) }),
        );
        this.#showFirst();
      });
      this.#open.set(request, (output) => {
        this.#open.delete(request);
        forget();
        resolve(output);
      });
      this.#showFirst();
    });
  }

  /** No dialog is open any longer. */
  dropAll(): void {
    for (const release of this.#open.values()) release(null);
  }

  #showFirst(): void {
    const [first] = this.#open.keys();
    if (first) this.turn.asks(asksFor(first));
    else this.turn.answered();
  }
}

function wantedBy({ tool_name: tool, tool_input: input }: ClaudeHook, json: unknown): Wanted {
  if (tool === "Bash" && input?.command) return { command: input.command };
  const named = !isMcp(tool) && (input?.command ?? input?.file_path ?? input?.notebook_path ?? input?.url);
  return { tool, subject: named || JSON.stringify(wholeInput.safeParse(json).data?.tool_input ?? {}) };
}
