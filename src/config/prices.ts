import type { Spend } from "../api/signal.ts";
import type { Usage } from "../core/task.ts";
import type { Settings } from "./schema.ts";

/** The agent's own price if it gave one, else the tokens at the settings' price for the model, else unknown. */
export function priced(spend: Spend, prices: Settings["prices"], chosenModel: string | null): Usage {
  const { input_tokens: input = 0, cached_tokens: cached = 0, output_tokens: output = 0 } = spend;
  const model = (spend.model ?? chosenModel ?? "").toLowerCase();
  // "openai/gpt-5" is priced by an entry for "gpt-5" too.
  const price = [model, model.replace(/^.*\//, "")]
    .map((name) => Object.entries(prices).find(([key]) => key.toLowerCase() === name)?.[1])
    .find(Boolean);
  const byTable =
    price && (input * price.input + cached * (price.cached_input ?? price.input) + output * price.output) / 1e6;
  return { costUsd: spend.cost_usd ?? byTable ?? null, inputTokens: input + cached, outputTokens: output };
}
