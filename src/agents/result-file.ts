import * as z from "zod";
import type { Spend } from "../api/signal.ts";
import { UserError } from "../core/errors.ts";
import { REPORT_STATUSES, type Report } from "../core/task.ts";
import { normalKey, parseJson, withNormalKeys } from "../system/json.ts";
import { numeric } from "./lenient.ts";

const STATUS_FIX = `should be one of ${REPORT_STATUSES.join(", ")}`;
const amount = numeric(
  z.number({ error: "should be a number" }).min(0, { error: "should not be negative" }).optional(),
);

const usageSchema = z
  .object(
    { cost_usd: amount, input_tokens: amount, cache_read_tokens: amount, output_tokens: amount },
    { error: "should be an object" },
  )
  .transform(({ cache_read_tokens, ...usage }): Spend => ({ ...usage, cached_tokens: cache_read_tokens }));

const reportStatusSchema = z
  .string({ error: STATUS_FIX })
  .transform(normalKey)
  .pipe(z.enum(REPORT_STATUSES, { error: ({ input }) => `is "${input}", but ${STATUS_FIX}` }));

const message = z.string({ error: "should be text" }).optional();

const resultSchema = z.preprocess(
  withNormalKeys,
  z.object(
    {
      status: reportStatusSchema,
      message,
      result_text: message,
      usage: z.preprocess(withNormalKeys, usageSchema.optional()),
    },
    { error: 'should be an object, such as {"status": "complete", "message": "…"}' },
  ),
);

/** Reads a result in the handoff format. Throws a `UserError` that says what is wrong with it. */
export function parseResult(text: string, file: string): { report: Report; usage: Spend | undefined } {
  const { data, error } = resultSchema.safeParse(parseJson(text, file).value);
  if (data)
    return { report: { status: data.status, message: data.message ?? data.result_text ?? "" }, usage: data.usage };
  const key = error.issues[0]?.path.join(".");
  throw new UserError(`${file}: ${key ? `"${key}"` : "the result"} ${error.issues[0]?.message}.`);
}

export const RESULT_EXAMPLE = '{"status": "complete", "message": "what you did, for the tasks that build on it"}';
