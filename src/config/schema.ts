import * as z from "zod";
import { type Entries, KEYS, SETTINGS, type SettingKey } from "./keys/index.ts";
import { LIMITS } from "./keys/limits.ts";
import { isList, isTable, type Setting } from "./keys/setting.ts";
import { type PARSERS, parserOf } from "./values.ts";

type ValueOf<Kind> = Kind extends keyof typeof PARSERS
  ? z.output<(typeof PARSERS)[Kind]>
  : Kind extends readonly (infer Word)[]
    ? Word
    : never;

type AlwaysSet =
  { default: unknown } | { kind: "commands" | "checks" | "ids" | "hosts" | "agents" | "prices" | "columns" | "fields" };

export type Settings = {
  [Key in SettingKey]: ValueOf<Entries[Key]["kind"]> | (Entries[Key] extends AlwaysSet ? never : undefined);
};

export type CommandAgentSettings = Settings["agents"][string];
export type { SettingKey };

function fieldOf(setting: Setting): z.ZodType {
  const parser = parserOf(setting);
  if (setting.default !== undefined) return parser.default(isList(setting) ? [setting.default] : setting.default);
  if (isList(setting)) return parser.default(() => []);
  if (isTable(setting)) return parser.default(() => ({}));
  // Empty text unsets what an earlier layer gave.
  return z.preprocess((value) => (typeof value === "string" && !value.trim() ? undefined : value), parser.optional());
}

type SettingsShape = { [Key in SettingKey]: z.ZodType<Settings[Key]> };

export const settingsSchema = z.object(
  Object.fromEntries(KEYS.map((key) => [key, fieldOf(SETTINGS[key])])) as SettingsShape,
);

export const DEFAULT_GUARDS: Pick<Settings, "max_cpu_percent" | "max_memory_percent" | "min_free_space_gb"> = {
  max_cpu_percent: LIMITS.max_cpu_percent.default,
  max_memory_percent: LIMITS.max_memory_percent.default,
  min_free_space_gb: LIMITS.min_free_space_gb.default,
};
