import { KEYS, SETTINGS, type SettingKey, spellingOf } from "../../config/keys/index.ts";
import { isTable } from "../../config/keys/setting.ts";
import { Secret } from "../../config/secret.ts";
import { redactorFor } from "../../config/secrets.ts";
import { type Loaded, loadSettings } from "../../config/settings.ts";
import { rootOrHere } from "../../git/discover.ts";
import { toWidth, widest } from "../../system/width.ts";
import { note, say, sayJson } from "../../terminal/output.ts";
import { settingFlags } from "../menu/flags.ts";

const ALIGNED_COLUMNS = 52;

export function show(options: { json?: boolean; changed?: boolean }): void {
  const root = rootOrHere(process.cwd());
  const loaded = loadSettings(root, settingFlags(options));
  // A secret may also have been written into a command line.
  const redact = redactorFor(root, loaded.settings);
  const safe = (value: unknown): unknown =>
    typeof value === "string" ? redact(value) : Array.isArray(value) ? value.map(safe) : value;
  const rows = KEYS.flatMap((key) => rowsOf(key, loaded))
    .filter(({ layer }) => !options.changed || layer !== "default")
    .map((row) => ({ ...row, value: safe(row.value) }));
  if (options.json) {
    const settings = Object.fromEntries(rows.map(({ name, ...row }) => [name, row]));
    sayJson({ settings, warnings: loaded.warnings });
    return;
  }
  const lines = rows.map(({ name, value, origin, has_effect }) => ({
    setting: `${name} = ${value instanceof Secret ? value : value === null ? "(unset)" : JSON.stringify(value)}`,
    remark: `${origin}${has_effect ? "" : "; no effect"}`,
  }));
  const column = Math.min(ALIGNED_COLUMNS, widest(lines.map(({ setting }) => setting)));
  const padded = (text: string) => toWidth(text, Math.max(column, widest([text])));
  const text = lines.map(({ setting, remark }) => `${padded(setting)}  # ${remark}`).join("\n");
  say(text || "Every setting is at its default.");
  for (const warning of loaded.warnings) note(warning);
}

/** One row, or for a table, one for each value in it. */
function rowsOf(key: SettingKey, { settings, given }: Loaded) {
  const leaves = (value: unknown, path: string[]): { path: string[]; value: unknown }[] => {
    const inner =
      isTable(SETTINGS[key]) && value instanceof Object && !Array.isArray(value) ? Object.entries(value) : [];
    return inner.length > 0 ? inner.flatMap(([name, item]) => leaves(item, [...path, name])) : [{ path, value }];
  };
  return leaves(settings[key] ?? null, []).map(({ path, value }) => {
    // A Jira field's value is given whole, even if it is a table.
    const place = SETTINGS[key].kind === "fields" ? path.slice(0, 1) : path;
    const source = given.find((one) => one.key === key && one.path.join("\n") === place.join("\n"));
    return {
      name: [spellingOf(key), ...path.map((name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name)))].join("."),
      value,
      layer: source?.layer ?? "default",
      origin: source?.origin ?? "default",
      has_effect: !SETTINGS[key].idle,
    };
  });
}
