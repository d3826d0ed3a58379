import type { Signal } from "../../ports/signal.ts";
import { setbackIn } from "./failure.ts";
import type { Preset } from "./preset.ts";
import type { PromptAnswer } from "./shapes.ts";
import type { AcpTurn } from "./turn.ts";

export type PromptEnd =
  | { type: "finished"; text: string }
  | { type: "set_back"; signal: Signal; text: string }
  | { type: "failed"; text: string }
  | { type: "interrupted" };

/** What a turn came to. `outcome` is the prompt's answer, or the words of its error. */
export function endingOf(outcome: PromptAnswer | string, turn: AcpTurn, { isSilentOnError }: Preset): PromptEnd {
  const error = typeof outcome === "string" ? outcome : turn.error;
  if (error !== null) {
    const signal = setbackIn(error);
    if (signal) return { type: "set_back", signal, text: error };
    // Some agents answer a cancel with an error.
    return turn.cutShort ? { type: "interrupted" } : { type: "failed", text: error };
  }
  const { stopReason } = outcome as PromptAnswer;
  if (stopReason === "cancelled") return { type: "interrupted" };
  if (stopReason === "refusal") return { type: "failed", text: `Its model refused to go on. ${turn.message}`.trim() };
  // A marker in a message that was cut off is no result.
  if (stopReason !== "end_turn") return { type: "finished", text: `Its turn was cut off (${stopReason}).` };
  if (isSilentOnError && !turn.hasBegun && !turn.cutShort) {
    const text = "It ended its turn without a word, as it does when its key is refused.";
    return { type: "set_back", signal: { type: "error", kind: "auth", text }, text };
  }
  return { type: "finished", text: turn.message.trim() };
}
