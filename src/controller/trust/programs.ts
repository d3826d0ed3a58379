import { isAbsolute, resolve } from "node:path";
import { flagOf } from "../../config/keys/index.ts";
import type { Given } from "../../config/layers/given.ts";
import { merge, winners } from "../../config/layers/merge.ts";
import { fromTomlFile } from "../../config/layers/toml-file.ts";
import { isInside, userSettingsFile } from "../../config/places.ts";
import type { Settings } from "../../config/schema.ts";
import type { Loaded } from "../../config/settings.ts";
import { shellWord } from "../../core/text.ts";

/** The settings whose code whilly runs outside any task. Set-up, checks and `[agents.*]` run only for a plan. */
const PROGRAM_KEYS = [
  "plugins",
  "claude_bin",
  "codex_bin",
  "opencode_bin",
  "gh_bin",
  "notify_command",
  "sandbox_command",
] as const;
type ProgramKey = (typeof PROGRAM_KEYS)[number];

/** A plugin or a program that the repository has chosen. */
export interface Program {
  key: ProgramKey;
  value: string;
  /** The file and line that name it. */
  origin: string;
}

/** A plan's flags are read back from the journal, so a flag that nobody can type was put there by someone else. */
export const isFromPerson = ({ key, layer }: Given): boolean =>
  layer === "user" || layer === "environment" || (layer === "flag" && flagOf(key) !== undefined);

export const placeOf = ({ origin, layer }: Given): string =>
  layer === "flag" ? "the journal" : origin.replace(/(:\d+): .*/s, "$1");

/** The settings with the person's own programs in place of the repository's, and the programs that are left out. */
export function withoutPrograms(root: string, { settings, given }: Loaded): { settings: Settings; leftOut: Program[] } {
  const file = userSettingsFile();
  const ofUser = merge(winners(fromTomlFile(file, file, "user").given.filter(({ key }) => isProgramKey(key))));
  const defaults = merge([]);
  const permitted = { ...settings };
  const leftOut: Program[] = [];
  for (const source of given) {
    const { key } = source;
    if (!isProgramKey(key) || (isFromPerson(source) && source.layer !== "user")) continue;
    const own = valuesOf(ofUser, key).filter((value) => !leadsInto(root, key, value));
    const kept = own.length > 0 ? own : valuesOf(defaults, key);
    const others = valuesOf(settings, key).filter((value) => !kept.includes(value));
    if (others.length === 0) continue;
    leftOut.push(...others.map((value) => ({ key, value, origin: placeOf(source) })));
    Object.assign(permitted, { [key]: key === "plugins" ? kept : (own.length > 0 ? ofUser : defaults)[key] });
  }
  return { settings: permitted, leftOut };
}

const isProgramKey = (key: string): key is ProgramKey => PROGRAM_KEYS.some((known) => known === key);

/** The words of `sandbox_command` are one program. */
const valuesOf = (settings: Settings, key: ProgramKey): string[] =>
  [(key === "sandbox_command" ? settings[key].map(shellWord).join(" ") : settings[key]) || []].flat();

/** The user's file serves every repository, so a relative path or a package in it names this repository's code. */
function leadsInto(root: string, key: ProgramKey, value: string): boolean {
  const isLookedUpInRoot = key === "plugins" || (key.endsWith("_bin") && value.includes("/"));
  return isLookedUpInRoot && !isAbsolute(value) && isInside(root, resolve(root, value));
}
