import * as z from "zod";
import type { Given } from "./given.ts";

/** Among a plan's flags, the settings that were detected before its first run and not declined. */
export const DETECTED = "detected";

export const DETECTABLE = ["setup", "checks"] as const;

/** Whoever has given one of these has chosen the agents' permissions. */
export const CHOOSE_PERMISSIONS = ["permissions", "sandbox", "claude_safe", "opencode_safe"] as const;

const suggestions = z.array(z.object({ command: z.string(), file: z.string() }));
const schema = z
  .object({
    setup: suggestions.catch([]),
    checks: suggestions.catch([]),
    ticksLand: z.literal(true).optional(),
    stack: z.literal(true).optional(),
    permissions: z.enum(["auto", "edits"]).optional(),
    allow: suggestions.optional(),
  })
  .catch({ setup: [], checks: [] });

export type DetectedCommands = z.output<typeof schema>;

export const readDetected = (value: unknown): DetectedCommands => schema.parse(value);

export const isAnyDetected = ({ setup, checks, ...rest }: DetectedCommands): boolean =>
  setup.length + checks.length > 0 || Object.values(rest).some(Boolean);

/** They give way to whatever the person configures later, even an empty list. */
export function fromDetected(value: unknown): Given[] {
  const detected = readDetected(value);
  const lists = [...DETECTABLE, "allow" as const].flatMap((key) =>
    detected[key]?.length ? { key, value: detected[key].map(({ command }) => command) } : [],
  );
  const ticks = detected.ticksLand ? [{ key: "write_back" as const, value: "commit" }] : [];
  const stack = detected.stack ? [{ key: "stack" as const, value: true }] : [];
  const permissions = detected.permissions
    ? [{ key: "permissions" as const, value: detected.permissions, rivals: CHOOSE_PERMISSIONS }]
    : [];
  return [...lists, ...ticks, ...stack, ...permissions].map((one) => ({
    ...one,
    path: [],
    layer: "flag",
    origin: `the ${one.key} detected at the plan's first run`,
    fallback: true,
  }));
}
