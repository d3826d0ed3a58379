import { nearest } from "../../core/nearest.ts";
import { isKey, KEYS, SETTINGS, type SettingKey } from "../keys/index.ts";

/** The last wins. */
export const LAYERS = [
  "default",
  "user",
  "profile",
  "repository",
  "pipeline",
  "dotenv",
  "environment",
  "flag",
] as const;
export type Layer = (typeof LAYERS)[number];

/** One value, as one layer gives it. */
export interface Given {
  key: SettingKey;
  /** Within a table, the keys that lead to it. */
  path: string[];
  value: unknown;
  layer: Layer;
  /** The file and line, the variable or the flag, with the key as it was spelt. */
  origin: string;
  line?: number;
  /** It counts only if nothing else gives the setting. */
  fallback?: boolean;
  /** Nor does it count if one of these settings is given. */
  rivals?: readonly SettingKey[];
  /** It may be meant for another program, so a bad value is passed over. */
  shared?: boolean;
  /** Its layer no longer gives it, and it holds because the backlog is unfinished. */
  carried?: boolean;
}

export interface LayerValues {
  given: Given[];
  warnings: string[];
}

/** In a TOML file, a setting also goes by its variables' names, such as `gh_token`. */
const ALIASES = new Map(
  KEYS.flatMap((key) =>
    [...(SETTINGS[key].names ?? []), ...(SETTINGS[key].fallbacks ?? [])].map(
      (name) => [name.replace(/^WHILLY_/, "").toLowerCase(), key] as const,
    ),
  ),
);

export const keyNamed = (word: string): SettingKey | undefined => (isKey(word) ? word : ALIASES.get(word));

/** The choice that this is a slip for, or else the only one that it begins or ends. */
export function meant(word: string, choices: readonly string[]): string | undefined {
  const within = (short: string, long: string) => long.startsWith(`${short}_`) || long.endsWith(`_${short}`);
  const related = choices.filter((choice) => within(word, choice) || (word.length > 4 && choice.startsWith(word)));
  const extended = choices.filter((choice) => word.startsWith(`${choice}_`)).sort((a, b) => b.length - a.length);
  const likeliest = MISTAKEN_FOR[word];
  return (
    (likeliest && choices.includes(likeliest) ? likeliest : nearest(word, choices)) ??
    (related.length === 1 ? related[0] : extended[0])
  );
}

export const notASetting = (origin: string, suggestion: string | undefined): string =>
  `${origin} is not a setting of this version, and is ignored.${suggestion ? ` Did you mean ${suggestion}?` : ""}`;

/** Python Whilly has these, and a person who gives one wants something else than the nearest name. */
const MISTAKEN_FOR: Record<string, string | undefined> = { agent: "agent_backend", verify: "checks" };
