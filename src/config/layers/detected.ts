import * as z from "zod";
import type { Given } from "./given.ts";

/** Among a plan's flags, the checks and the set-up that were detected before its first run and not declined. */
export const DETECTED = "detected";

export const DETECTABLE = ["setup", "checks"] as const;

const suggestions = z.array(z.object({ command: z.string(), file: z.string() })).catch([]);
const schema = z.object({ setup: suggestions, checks: suggestions }).catch({ setup: [], checks: [] });

export type DetectedCommands = z.output<typeof schema>;

export const readDetected = (value: unknown): DetectedCommands => schema.parse(value);

export const isAnyDetected = ({ setup, checks }: DetectedCommands): boolean => setup.length + checks.length > 0;

/** They give way to whatever the person configures later, even an empty list. */
export function fromDetected(value: unknown): Given[] {
  const detected = readDetected(value);
  return DETECTABLE.filter((key) => detected[key].length > 0).map((key) => ({
    key,
    path: [],
    value: detected[key].map(({ command }) => command),
    layer: "flag",
    origin: `the ${key} detected at the plan's first run`,
    fallback: true,
  }));
}
