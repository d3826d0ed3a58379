import { Option } from "commander";
import { KEYS, SETTINGS, type SettingKey } from "../../config/keys/index.ts";
import { isList } from "../../config/keys/setting.ts";
import { repeatable } from "./entry.ts";

function optionsOf(key: SettingKey): Option[] {
  const setting = SETTINGS[key];
  if (!setting.flag) return [];
  const [spelling, help] = setting.flag;
  // Only named: a default of commander's own would pass for a flag, and beat every other layer.
  const usual = setting.default ? ` (default: ${setting.default})` : "";
  return [isList(setting) ? repeatable(spelling, help) : new Option(spelling, help + usual)];
}

export const settingOptions = (): Option[] => KEYS.flatMap(optionsOf);

/** The settings that say which tasks a backlog gives. */
export const readingOptions = (): Option[] => KEYS.filter((key) => SETTINGS[key].reading).flatMap(optionsOf);

/** The options that are settings, under the settings' own names. */
export const settingFlags = (options: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(
    KEYS.flatMap((key) =>
      optionsOf(key)
        .map((option) => option.attributeName())
        .flatMap((name) => (name in options ? [[key, options[name]]] : [])),
    ),
  );
