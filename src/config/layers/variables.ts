import { nearest } from "../../core/nearest.ts";
import { KEYS, SETTINGS, type SettingKey, variableOf } from "../keys/index.ts";
import { isTable } from "../keys/setting.ts";
import { type Given, type LayerValues, meant, notASetting } from "./given.ts";

interface Variable {
  name: string;
  value: string;
  /** Its first line, if it comes from `.env`. */
  line?: number;
}

const PREFIX = "WHILLY_";

/** Every variable that gives a setting. Of those for one setting, the last wins. */
const KEY_OF = new Map<string, SettingKey>(
  KEYS.filter((key) => !isTable(SETTINGS[key])).flatMap((key) => {
    const { fallbacks = [], names = [] } = SETTINGS[key];
    return [...fallbacks, ...names, variableOf(key)].map((name) => [name, key] as const);
  }),
);
const RANKED = [...KEY_OF.keys()];
const STEMS = RANKED.flatMap((name) => (name.startsWith(PREFIX) ? name.slice(PREFIX.length).toLowerCase() : []));

/** Whether this variable is whilly's to read from `.env`. */
export const isOurs = (name: string): boolean => name.startsWith(PREFIX) || KEY_OF.has(name);

export const keyOfVariable = (name: string): SettingKey | undefined => KEY_OF.get(name);

export const fromEnvironment = (env: NodeJS.ProcessEnv): LayerValues =>
  fromVariables(
    Object.entries(env).map(([name, value = ""]) => ({ name, value })),
    "environment",
  );

export function fromVariables(variables: Variable[], layer: "dotenv" | "environment"): LayerValues {
  const given: Given[] = [];
  const warnings: string[] = [];
  const ranked = variables
    .filter(({ name }) => isOurs(name) && !/^WHILLY_PORT(_\d+)?$/.test(name))
    .sort((a, b) => RANKED.indexOf(a.name) - RANKED.indexOf(b.name));
  for (const { name, value, line } of ranked) {
    const origin = layer === "dotenv" ? `.env:${line}: ${name}` : name;
    const key = KEY_OF.get(name);
    if (!key) {
      const stem = name.slice(PREFIX.length).toLowerCase();
      // The environment also holds what whilly sets for agents, and whatever the user's own scripts keep there.
      const near = layer === "dotenv" ? meant(stem, STEMS) : nearest(stem, STEMS);
      if (KEYS.some((known) => known === stem)) warnings.push(`${origin} is ignored. Give it in whilly.toml.`);
      else if (near || layer === "dotenv") warnings.push(notASetting(origin, near && PREFIX + near.toUpperCase()));
      continue;
    }
    const setting = SETTINGS[key];
    const own = name.startsWith(PREFIX);
    // An empty one switches off what is on by default, as in Python Whilly. It must never lift a safeguard.
    if (!value.trim() && !(own && typeof setting.default === "boolean")) continue;
    const fallback = setting.fallbacks?.includes(name);
    given.push({
      key,
      path: [],
      value,
      layer,
      origin,
      line,
      fallback,
      shared: fallback || (!own && layer === "dotenv"),
    });
  }
  return { given, warnings };
}
