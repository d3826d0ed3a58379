import { Option } from "commander";
import { KEYS, SETTINGS, type SettingKey } from "../config/keys/index.ts";
import { isList } from "../config/keys/setting.ts";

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

export const planOption = (): Option => new Option("--plan <name>", "a plan other than the latest");

export const repeatable = (flags: string, description: string): Option =>
  new Option(flags, `${description}; repeatable`).argParser((value, earlier: string[] = []) => [...earlier, value]);

export const runOptions = (): Option[] => [
  new Option("--headless", "run in the foreground and print JSON lines (default with no terminal)").conflicts("detach"),
  new Option("--detach", "start the run and return"),
  new Option("--wait", "with --headless, stay when all that is left waits on a person"),
  new Option("-y, --yes", "skip the screen before a first run, and use the checks and set-up that it would detect"),
  ...settingOptions(),
];

/** Those of every import. A run's are for the run that may follow, and would bury the rest in the help. */
export const importOptions = (): Option[] => [
  new Option("--out <file>", "the backlog to write, or to refresh"),
  new Option("--dry-run", "say what would change, and change nothing"),
  ...runOptions().map((option) => option.hideHelp()),
];

const isForAsking = ({ long = "" }: Option): boolean => ["--agent", "--model", "--budget-usd"].includes(long);

const fresh = () => new Option("--fresh", "ask again, although this has been answered");

/** For a command that asks an agent about a backlog. */
export const askingOptions = (): Option[] => [
  fresh(),
  planOption(),
  ...settingOptions().filter(isForAsking),
  ...readingOptions(),
];

/** For one that leads to a backlog. A run's options are for the run that may follow. */
export const leadingOptions = (): Option[] => [
  new Option("--go", "run the tasks at once"),
  fresh(),
  ...runOptions().map((option) => option.hideHelp(!isForAsking(option))),
];
