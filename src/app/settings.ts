import { KEYS, SETTINGS, type SettingKey, spellingOf } from "../config/keys/index.ts";
import { isTable } from "../config/keys/setting.ts";
import { Secret } from "../config/secret.ts";
import { redactorFor } from "../config/secrets.ts";
import { type Loaded, loadSettings } from "../config/settings.ts";
import { rootOrHere } from "../git/discover.ts";
import { toWidth, widest } from "../system/width.ts";
import type { Client, Reply, WithFlags } from "./client.ts";

const ALIGNED_COLUMNS = 52;

export function showSettings(client: Client, options: WithFlags & { changed?: boolean }): Reply {
  const root = rootOrHere(client.folder);
  const loaded = loadSettings(root, options.flags);
  // A secret may also have been written into a command line.
  const redact = redactorFor(root, loaded.settings);
  const safe = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(safe) : (typeof value === "string" && redact(value)) || value;
  const rows = KEYS.flatMap((key) => rowsOf(key, loaded))
    .filter(({ layer }) => !options.changed || layer !== "default")
    .map((row) => ({ ...row, value: safe(row.value) }));
  const settings = Object.fromEntries(rows.map(({ name, ...row }) => [name, row]));
  const written = (value: unknown) => (value instanceof Secret ? value : JSON.stringify(value));
  const lines = rows.map(({ name, value, origin }) => ({
    setting: `${name} = ${value === null ? "(unset)" : written(value)}`,
    remark: origin,
  }));
  const column = Math.min(ALIGNED_COLUMNS, widest(lines.map(({ setting }) => setting)));
  const padded = (text: string) => toWidth(text, Math.max(column, widest([text])));
  const text = lines.map(({ setting, remark }) => `${padded(setting)}  # ${remark}`).join("\n");
  const { warnings } = loaded;
  return { data: { settings, warnings }, text: text || "Every setting is at its default.", notes: warnings };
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
    };
  });
}
