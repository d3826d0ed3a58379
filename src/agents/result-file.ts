import * as z from "zod";
import { UserError } from "../core/errors.ts";
import { REPORT_STATUSES, type Report } from "../core/task.ts";
import { normalKey } from "../core/text.ts";
import type { Spend } from "../ports/signal.ts";
import { parseJson, withNormalKeys } from "../system/json.ts";
import { numeric } from "./lenient.ts";

const STATUS_FIX = `should be one of ${REPORT_STATUSES.join(", ")}`;
const amount = numeric(
  z.number({ error: "should be a number" }).min(0, { error: "should not be negative" }).optional(),
);

const usageSchema = z
  .object(
    { cost_usd: amount, input_tokens: amount, cache_read_tokens: amount, output_tokens: amount, num_turns: amount },
    { error: "should be an object" },
  )
  .transform(
    ({ cache_read_tokens, num_turns, ...usage }): Spend => ({
      ...usage,
      cached_tokens: cache_read_tokens,
      calls: num_turns,
    }),
  );

const reportStatusSchema = z
  .string({ error: STATUS_FIX })
  .transform(normalKey)
  .pipe(z.enum(REPORT_STATUSES, { error: ({ input }) => `is "${input}", but ${STATUS_FIX}` }));

const message = z.string({ error: "should be text" }).optional();

/** A structured answer travels in the message, as it does from every agent. */
const asBlock = (answer: object): string => `\`\`\`json\n${JSON.stringify(answer)}\n\`\`\``;

const resultSchema = z.preprocess(
  withNormalKeys,
  z.object(
    {
      status: reportStatusSchema,
      message: z
        .union([z.string(), z.record(z.string(), z.unknown()).transform(asBlock)], { error: "should be text" })
        .optional(),
      result_text: message,
      outputs: z.record(z.string(), z.unknown(), { error: "should be an object" }).transform(asBlock).optional(),
      usage: z.preprocess(withNormalKeys, usageSchema.optional()),
    },
    { error: 'should be an object, such as {"status": "complete", "message": "…"}' },
  ),
);

/** Reads a result in the handoff format. Throws a `UserError` that says what is wrong with it. */
export function parseResult(text: string, file: string): { report: Report; usage: Spend | undefined } {
  const { data, error } = resultSchema.safeParse(parseJson(text, file).value);
  if (data) {
    const said = [data.message ?? data.result_text, data.outputs].filter(Boolean).join("\n\n");
    return { report: { status: data.status, message: said }, usage: data.usage };
  }
  const key = error.issues[0]?.path.join(".");
  throw new UserError(`${file}: ${key ? `"${key}"` : "the result"} ${error.issues[0]?.message}.`);
}

export const RESULT_EXAMPLE = '{"status": "complete", "message": "what you did, for the tasks that build on it"}';
