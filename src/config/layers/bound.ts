import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { PlanState } from "../../core/state.ts";
import type { SettingKey } from "../keys/index.ts";
import { type Given, LAYERS } from "./given.ts";

/** Among a plan's flags: the limits and checks of its last run, each with the layer that gave it. */
export const BOUND = "bound";

/** Beside those: a hash of the settings file as it was committed then. */
export const BOUND_OVER = "bound_over";

/** Among a run's flags: the name of the plan that it goes on with, whatever branch the checkout is on. */
export const RESUMED = "resumed";

const KEYS = [
  ...(["budget_usd", "task_budget_usd", "prices", "max_usage_percent"] as const),
  ...(["timeout", "max_iterations", "max_task_retries", "process_timeout_minutes", "verify_timeout"] as const),
  ...([
    "checks",
    "merge_checks",
    "verify_commands",
    "setup",
    "profile",
    "review",
    "review_before",
    "protected",
  ] as const),
] satisfies SettingKey[];

const schema = z
  .array(z.object({ key: z.enum(KEYS), path: z.array(z.string()), value: z.unknown(), layer: z.enum(LAYERS) }))
  .catch([]);

const samePlace = (a: Pick<Given, "key" | "path">, b: Pick<Given, "key" | "path">): boolean =>
  a.key === b.key && isDeepStrictEqual(a.path, b.path);

export const boundAmong = (given: Given[]): z.output<typeof schema> =>
  schema.parse(given.filter(({ key, fallback }) => !fallback && KEYS.some((bound) => bound === key)));

/**
 * Those of the last run's values that a layer has merely stopped giving, as in another shell. A new value for the
 * setting, in any layer, ends them.
 */
export function stillBound(flag: unknown, now: Given[]): Given[] {
  const bound = schema.parse(flag);
  const isKnown = (given: Given) =>
    bound.some(
      (old) => samePlace(old, given) && old.layer === given.layer && isDeepStrictEqual(old.value, given.value),
    );
  return bound
    .filter((old) => {
      const rivals = now.filter((given) => samePlace(old, given) && !given.fallback);
      return rivals.every((given) => isKnown(given) && given.layer !== old.layer);
    })
    .map((old) => ({ ...old, origin: `the ${old.key} of the backlog's last run`, carried: true }));
}

/** The flags that a new run of these plans starts from. A finished plan binds nothing. */
export const boundFlags = (plans: PlanState[]): { [BOUND]: unknown[] } => ({
  [BOUND]: plans.flatMap(({ finished, flags }) => (finished ? [] : schema.parse(flags[BOUND]))),
});

/** For a settings file that git has put back: what it gave before and gives no more, raised to outrank it. */
export function beforePutBack(flag: unknown, now: unknown): z.output<typeof schema> {
  const given = schema.parse(now);
  return schema
    .parse(flag)
    .filter((old) => old.layer === "repository" && !given.some((it) => isDeepStrictEqual(it, old)))
    .map((old) => ({ ...old, layer: "pipeline" }));
}
