import type { Bridge } from "../../ports/adapter.ts";
import type { Spend } from "../../ports/signal.ts";
import type { Part, ServerEvent } from "./events.ts";

/** Signals each model call as it ends. Nothing is read from a session's history, so a resume counts nothing twice. */
export function countSpending(bridge: Pick<Bridge, "signal">): (event: ServerEvent) => void {
  const busy = new Set<string>();
  const counted = new Set<string>();
  const models = new Map<string, string>();
  return ({ type, properties }) => {
    if (type === "session.status" && properties.status.type === "busy") busy.add(properties.sessionID);
    if (type === "message.updated" && properties.info.modelID) {
      models.set(properties.info.id, `${properties.info.providerID}/${properties.info.modelID}`);
    }
    // A fork announces its copies of old calls before it has ever been busy.
    if (type !== "message.part.updated" || !busy.has(properties.sessionID)) return;
    const { part } = properties;
    if (part.type !== "step-finish" || counted.has(part.id)) return;
    counted.add(part.id);
    bridge.signal({ type: "usage", ...spendOf(part), model: models.get(part.messageID) });
  };
}

const spendOf = ({ cost, tokens }: Extract<Part, { type: "step-finish" }>): Spend => ({
  // OpenCode reports 0 for a model whose price it does not know.
  ...(cost > 0 ? { cost_usd: cost } : {}),
  input_tokens: tokens.input + tokens.cache.write,
  cached_tokens: tokens.cache.read,
  output_tokens: tokens.output + tokens.reasoning,
});
