import type { Usage } from "../core/task.ts";
import type { Spend } from "../ports/signal.ts";
import type { Settings } from "./schema.ts";

/** Sums of prices are not exact: ten times 0.1 is a hair under 1. */
export const HAIR_USD = 1e-9;

/** "openai/gpt-5" is priced by an entry for "gpt-5" too. */
export const priceOf = (model: string, prices: Settings["prices"]) =>
  [model, model.replace(/^.*\//, "")]
    .map((name) => Object.entries(prices).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1])
    .find(Boolean);

/** Tokens were used, and what they cost is not known. */
export const isUnpriced = ({ costUsd, inputTokens, outputTokens }: Usage): boolean =>
  costUsd === null && inputTokens + outputTokens > 0;

export const whyUnpriced = (agent: string, model: string | null): string =>
  `${agent} cannot work under a budget, because the cost of ${model ? `the model ${model}` : "its model"} is unknown. ` +
  `Add its prices to whilly.toml, in US dollars for a million tokens: [prices."${model ?? "<model>"}"] with input and ` +
  "output. For a free model, give 0.";

/** The agent's own price if it gave one, else the tokens at the settings' price for the model, else unknown. */
export function priced(spend: Spend, prices: Settings["prices"], chosenModel: string | null): Usage {
  const { input_tokens: input = 0, cached_tokens: cached = 0, output_tokens: output = 0 } = spend;
  const price = priceOf(spend.model ?? chosenModel ?? "", prices);
  const byTable =
    price && (input * price.input + cached * (price.cached_input ?? price.input) + output * price.output) / 1e6;
  return { costUsd: spend.cost_usd ?? byTable ?? null, inputTokens: input + cached, outputTokens: output };
}
