// The parts of the protocol's messages that whilly reads. Agents differ, so a bad field costs only itself.
import * as z from "zod";
import { optional } from "../lenient.ts";

const text = optional(z.string());
const each = <T extends z.ZodType>(item: T) =>
  optional(z.array(optional(item)).transform((items) => items.filter((one) => one !== undefined)));

export const tokenCount = z.number().min(0).catch(0);

export const usageSchema = z.object({
  inputTokens: tokenCount,
  outputTokens: tokenCount,
  cachedReadTokens: tokenCount,
  thoughtTokens: tokenCount,
});
export type AcpUsage = z.output<typeof usageSchema>;

const block = z.object({ text });

const toolCallSchema = z.object({
  toolCallId: z.string(),
  title: text,
  kind: text,
  status: text,
  rawInput: optional(z.record(z.string(), z.unknown())),
  locations: each(z.object({ path: z.string() })),
  content: each(z.object({ type: z.string(), path: text, content: optional(block) })),
});
export type ToolCall = z.output<typeof toolCallSchema>;

const updateSchema = z.discriminatedUnion("sessionUpdate", [
  z.object({
    sessionUpdate: z.enum(["agent_message_chunk", "agent_thought_chunk"]),
    content: block,
    _meta: optional(z.object({ usage: usageSchema })),
  }),
  toolCallSchema.extend({ sessionUpdate: z.enum(["tool_call", "tool_call_update"]) }),
  z.object({ sessionUpdate: z.literal("plan"), entries: each(z.object({ content: z.string(), status: text })) }),
  z.object({
    sessionUpdate: z.literal("usage_update"),
    cost: optional(z.object({ amount: z.number().min(0), currency: z.literal("USD") })),
  }),
]);
export type Update = z.output<typeof updateSchema>;

/** An update of any other kind is only a sign of life. */
export const notificationSchema = z.object({ sessionId: text, update: optional(updateSchema) }).catch({});

export const permissionSchema = z.object({
  toolCall: toolCallSchema,
  options: z.array(z.object({ optionId: z.string(), kind: z.string() })),
});

export const initializedSchema = z.object({
  protocolVersion: z.number(),
  agentCapabilities: optional(
    z.object({
      loadSession: optional(z.boolean()),
      sessionCapabilities: optional(z.object({ resume: optional(z.object({})) })),
    }),
  ),
});

export const sessionSchema = z.object({
  configOptions: each(z.object({ id: z.string(), category: text, currentValue: z.unknown().optional() })),
  models: optional(z.object({})),
});

export const newSessionSchema = sessionSchema.extend({ sessionId: z.string().min(1).max(200) });

export const answerSchema = z.object({
  stopReason: z.enum(["end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"]),
  usage: optional(usageSchema),
});
export type PromptAnswer = z.output<typeof answerSchema>;
