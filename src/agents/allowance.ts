import * as z from "zod";
import type { Mailbox } from "../ports/agent.ts";
import type { Disk } from "../ports/world.ts";
import { jsonIn } from "../system/json.ts";

// The two files by which limits hold with no controller. The controller keeps the allowance up to date, and the bridge
// leaves the note when it stops its agent.

const amount = z.number().optional();

/** What is left of each limit that is set. `untilMs` is a time of day. */
const leftSchema = z.object({
  runUsd: amount,
  taskUsd: amount,
  stepUsd: amount,
  stepCalls: amount,
  stepMs: amount,
  attemptMs: amount,
  runMs: amount,
  untilMs: amount,
});

const allowanceSchema = z.object({
  left: leftSchema,
  /** Every agent that spends from the run's budget. `left` has counted its signals up to the offset, and no further. */
  spenders: z.array(
    z.object({ signals: z.string(), offset: z.number(), model: z.string().nullable(), sameTask: z.boolean() }),
  ),
  prices: z.record(z.string(), z.object({ input: z.number(), cached_input: amount, output: z.number() })),
  /** Some limit on money holds, even between two turns. */
  underBudget: z.boolean(),
  /** How long the run has taken so far. */
  runMs: z.number(),
  /** The controller's lock. */
  lock: z.string(),
});

const stopSchema = z.object({ reason: z.string().max(500), runMs: z.number() });

export type Left = z.output<typeof leftSchema>;
export type Allowance = z.output<typeof allowanceSchema>;
export type Stop = z.output<typeof stopSchema>;

export const parseAllowance = (text: string): Allowance | undefined => allowanceSchema.safeParse(jsonIn(text)).data;

export const readStop = (disk: Disk, { stopped }: Mailbox): Stop | undefined =>
  stopSchema.safeParse(jsonIn(disk.read(stopped) ?? "")).data;
