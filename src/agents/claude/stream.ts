import * as z from "zod";
import { optional } from "../lenient.ts";
import { quota, toolInput, toolUse } from "./shapes.ts";
import { sessionTokens } from "./tokens.ts";

// The JSON lines that headless Claude Code reads and prints.

export const STREAM_FLAGS = [
  "--print",
  "--verbose",
  "--input-format=stream-json",
  "--output-format=stream-json",
  "--include-partial-messages",
];

const asLine = (json: object) => `${JSON.stringify(json)}\n`;

export const userMessage = (content: string) => asLine({ type: "user", message: { role: "user", content } });

/** Answered locally. `get_usage` is exact, but for a subscriber it also queries the account's rate-limited meter. */
export const costRequest = (id: number) =>
  asLine({ type: "control_request", request_id: `cost-${id}`, request: { subtype: "get_session_cost" } });

/** The answer is text for a person, and its amount is rounded, to the cent from 50 cents up. */
export function costIn(answer: string): number | null {
  const amount = /cost:\s*\$(\d+\.\d+)/i.exec(answer)?.[1];
  return amount ? Number(amount) : null;
}

const block = z.object({
  type: z.string(),
  text: optional(z.string()),
  id: optional(z.string()),
  name: optional(z.string()),
  input: toolInput,
});

const lineSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    model: optional(z.string()),
    subtype: z.string(),
    session_id: z.string().catch(""),
    error: optional(z.string()),
    tasks: optional(z.array(z.object({ task_type: optional(z.string()) }))),
  }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({ content: z.array(block) }),
    parent_tool_use_id: optional(z.string()),
    error: optional(z.string()),
  }),
  z.object({ type: z.literal("user") }),
  z.object({ type: z.literal("stream_event"), event: z.object({ type: z.string() }) }),
  z.object({ type: z.literal("rate_limit_event"), rate_limit_info: quota }),
  z.object({
    type: z.literal("control_response"),
    response: z.object({ response: z.object({ text: z.string() }) }),
  }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean().catch(false),
    result: z.string().trim().catch(""),
    errors: z.array(z.string()).catch([]),
    total_cost_usd: optional(z.number()),
    modelUsage: optional(sessionTokens),
    queued_turn_count: z.number().catch(0),
    permission_denials: z.array(toolUse).catch([]),
  }),
]);

export type StreamLine = z.infer<typeof lineSchema>;
export type Result = Extract<StreamLine, { type: "result" }>;

export const readLine = (json: unknown): StreamLine | undefined => lineSchema.safeParse(json).data;
