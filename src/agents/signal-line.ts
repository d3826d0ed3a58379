import * as z from "zod";
import type { Signal } from "../ports/signal.ts";
import { jsonIn } from "../system/json.ts";
import { requestSchema } from "./answers.ts";
import { numeric, optional } from "./lenient.ts";

const text = z.string().catch("");
const amount = optional(numeric(z.number().min(0)));

const signalSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("working") }),
  z.object({ type: z.literal("session"), id: z.string().min(1).max(200) }),
  z.object({ type: z.literal("prompted"), text }),
  z.object({ type: z.literal("finished"), text }),
  z.object({ type: z.literal("refused"), text, unlisted: optional(z.boolean()) }),
  z.object({ type: z.literal("guarded"), text, rule: z.string().regex(/^[\w:-]{1,100}$/), blocked: z.boolean() }),
  z.object({
    type: z.literal("waiting"),
    text,
    kind: optional(z.enum(["question", "choice", "permission"])),
    request: optional(requestSchema),
  }),
  z.object({ type: z.literal("limit"), resets_at: optional(z.string()) }),
  z.object({
    type: z.literal("quota"),
    used_percent: numeric(z.number().min(0)),
    window: optional(z.string().regex(/^[\w .:-]{1,100}$/)),
    resets_at: optional(z.string()),
  }),
  z.object({ type: z.literal("error"), text, kind: z.enum(["auth", "transient"]) }),
  z.object({
    type: z.literal("usage"),
    cost_usd: amount,
    input_tokens: amount,
    cached_tokens: amount,
    output_tokens: amount,
    calls: amount,
    model: optional(z.string()),
  }),
]);

/** Null for a line that is no signal. One bad field does not cost the rest of its line. */
export function parseSignal(line: string): Signal | null {
  // To throw for each line of junk would be slow.
  if (!line.trimEnd().endsWith("}")) return null;
  return signalSchema.safeParse(jsonIn(line.replace(/^\uFEFF/, ""))).data ?? null;
}
