import * as z from "zod";
import { jsonIn } from "../../system/json.ts";
import { optional } from "../lenient.ts";

const text = z.string();
const amount = z.number().nonnegative().catch(0);

const errorSchema = z.object({
  name: text,
  data: z
    .object({
      message: optional(text),
      statusCode: optional(z.number()),
      isRetryable: optional(z.boolean()),
    })
    .catch({}),
});
export type ModelError = z.infer<typeof errorSchema>;

const retrySchema = z.object({
  type: z.literal("retry"),
  attempt: z.number(),
  message: text,
  /** When the next try is due, in milliseconds since the epoch. */
  next: z.number(),
  action: optional(z.object({ reason: text })),
});
export type Retry = z.infer<typeof retrySchema>;

const partOf = <T extends string, S extends z.ZodRawShape>(type: T, shape: S) =>
  z.object({ type: z.literal(type), id: text, messageID: text, ...shape });

const partSchema = z.discriminatedUnion("type", [
  partOf("text", {
    text,
    /** Written by OpenCode itself, such as the contents of a file that a message mentions. */
    synthetic: optional(z.boolean()),
    time: optional(z.object({ end: optional(z.number()) })),
  }),
  partOf("tool", {
    tool: text,
    state: z.object({ status: text, input: z.record(text, z.unknown()).catch({}) }),
  }),
  partOf("step-finish", {
    cost: amount,
    tokens: z.object({
      input: amount,
      output: amount,
      reasoning: amount,
      cache: z.object({ read: amount, write: amount }),
    }),
  }),
]);
export type Part = z.infer<typeof partSchema>;

const eventOf = <T extends string, S extends z.ZodRawShape>(type: T, shape: S) =>
  z.object({ type: z.literal(type), properties: z.object({ sessionID: text, ...shape }) });

const eventSchema = z.discriminatedUnion("type", [
  eventOf("session.created", { info: z.object({ parentID: optional(text), agent: optional(text) }) }),
  eventOf("session.status", { status: z.union([retrySchema, z.object({ type: z.enum(["busy", "idle"]) })]) }),
  eventOf("session.error", { error: errorSchema }),
  eventOf("message.updated", {
    info: z.object({
      id: text,
      role: text,
      providerID: optional(text),
      modelID: optional(text),
      finish: optional(text),
    }),
  }),
  eventOf("message.part.updated", { part: partSchema }),
  eventOf("message.part.delta", {}),
  eventOf("permission.asked", {
    id: text,
    permission: text,
    patterns: z.array(text).catch([]),
    metadata: z.object({ command: optional(text) }).catch({}),
  }),
  eventOf("question.asked", { id: text, questions: z.array(z.object({ question: text })) }),
  eventOf("permission.replied", { requestID: text }),
  eventOf("question.replied", { requestID: text }),
  eventOf("question.rejected", { requestID: text }),
]);
export type ServerEvent = z.infer<typeof eventSchema>;
export type ServerEventOf<T extends ServerEvent["type"]> = Extract<ServerEvent, { type: T }>["properties"];

const envelopeSchema = z.object({ payload: eventSchema });

/** One item of the server's event stream, if it is of a kind that whilly uses. */
export const readEvent = (data: string): ServerEvent | undefined =>
  envelopeSchema.safeParse(jsonIn(data)).data?.payload;
