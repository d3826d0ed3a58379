import * as z from "zod";
import type { Given } from "./given.ts";

/** Among a plan's flags, the checks and the set-up that were detected before its first run and not declined. */
export const DETECTED = "detected";

export const DETECTABLE = ["setup", "checks"] as const;

const suggestions = z.array(z.object({ command: z.string(), file: z.string() })).catch([]);
const schema = z
  .object({
    setup: suggestions,
    checks: suggestions,
    ticksLand: z.literal(true).optional(),
    stack: z.literal(true).optional(),
  })
  .catch({ setup: [], checks: [] });

export type DetectedCommands = z.output<typeof schema>;

export const readDetected = (value: unknown): DetectedCommands => schema.parse(value);

export const isAnyDetected = ({ setup, checks, ticksLand, stack }: DetectedCommands): boolean =>
  ticksLand ?? stack ?? setup.length + checks.length > 0;

/** They give way to whatever the person configures later, even an empty list. */
export function fromDetected(value: unknown): Given[] {
  const detected = readDetected(value);
  const lists = DETECTABLE.filter((key) => detected[key].length > 0).map((key) => ({
    key,
    value: detected[key].map(({ command }) => command),
  }));
  const ticks = detected.ticksLand ? [{ key: "write_back" as const, value: "commit" }] : [];
  const stack = detected.stack ? [{ key: "stack" as const, value: true }] : [];
  return [...lists, ...ticks, ...stack].map(({ key, value }) => ({
    key,
    path: [],
    value,
    layer: "flag",
    origin: `the ${key} detected at the plan's first run`,
    fallback: true,
  }));
}
