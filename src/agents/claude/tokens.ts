import * as z from "zod";

const KINDS = ["input_tokens", "cached_tokens", "output_tokens"] as const;
export type Tokens = Record<(typeof KINDS)[number], number>;

export const NO_TOKENS: Tokens = { input_tokens: 0, cached_tokens: 0, output_tokens: 0 };

const combine = (how: (a: number, b: number) => number) => (a: Tokens, b: Tokens) =>
  Object.fromEntries(KINDS.map((kind) => [kind, how(a[kind], b[kind])])) as Tokens;

export const plus = combine((a, b) => a + b);
export const beyond = combine((a, b) => Math.max(0, a - b));
export const larger = combine(Math.max);

const count = z.number().catch(0);

/** One model call's. */
export const callTokens = z
  .object({
    input_tokens: count,
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    output_tokens: count,
  })
  .transform(
    (usage): Tokens => ({
      input_tokens: usage.input_tokens + usage.cache_creation_input_tokens,
      cached_tokens: usage.cache_read_input_tokens,
      output_tokens: usage.output_tokens,
    }),
  );

/** A whole session's, from Claude Code's table by model. */
export const sessionTokens = z
  .record(
    z.string(),
    z.object({ inputTokens: count, cacheCreationInputTokens: count, cacheReadInputTokens: count, outputTokens: count }),
  )
  .transform((models) =>
    Object.values(models)
      .map((usage) => ({
        input_tokens: usage.inputTokens + usage.cacheCreationInputTokens,
        cached_tokens: usage.cacheReadInputTokens,
        output_tokens: usage.outputTokens,
      }))
      .reduce(plus, NO_TOKENS),
  );
