import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHOOSE_PERMISSIONS, DETECTABLE, type DetectedCommands } from "../config/layers/detected.ts";
import { fromToml } from "../config/layers/toml-file.ts";
import { SETTINGS_FILE } from "../config/places.ts";
import { parseToml } from "../config/toml.ts";
import { orIfBadInput, UserError } from "../core/errors.ts";
import { disk } from "../system/disk.ts";
import { readTextFile, replaceTextFile } from "../system/text-file.ts";
import { commandList, PERMISSIONS, STACK, TICKS_LAND } from "./starter.ts";

/** Adds them to `whilly.toml`, and changes no byte that is there. */
export function saveDetected(root: string, detected: DetectedCommands): void {
  const path = join(root, SETTINGS_FILE);
  const file = existsSync(path) ? readTextFile(path, SETTINGS_FILE) : null;
  const old = file?.text ?? "";
  // The person may have written some of their own since the screen opened.
  const { given } = fromToml(old, SETTINGS_FILE, "repository");
  const { permissions, allow } = detected;
  const hasChosen = CHOOSE_PERMISSIONS.some((key) => given.some((one) => one.key === key));
  const all = [
    ...DETECTABLE.flatMap((key) => (detected[key].length > 0 ? { key, text: commandList(key, detected[key]) } : [])),
    ...(detected.ticksLand ? [{ key: "write_back", text: TICKS_LAND }] : []),
    ...(detected.stack ? [{ key: "stack", text: STACK }] : []),
    ...(permissions && !hasChosen ? [{ key: "permissions", text: PERMISSIONS[permissions] }] : []),
    ...(allow ? [{ key: "allow", text: commandList("allow", allow) }] : []),
  ];
  const wanted = all.filter(({ key }) => !given.some((one) => one.key === key));
  const keys = wanted.map(({ key }) => key);
  if (keys.length === 0) return;
  const lists = wanted.map(({ text }) => `${text}\n`).join("");
  if (!file) {
    writeFileSync(path, lists, { flag: "wx" });
    return;
  }

  const likeTheFile = (text: string) => (old.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  const gap = old.endsWith("\n") ? "\n" : "\n\n";
  const appended = old + likeTheFile(`${old && gap}${lists}`);
  // After a [table] they would be that table's.
  const top = orIfBadInput(() => parseToml(appended, SETTINGS_FILE), {});
  const text = keys.every((key) => key in top) ? appended : likeTheFile(`${lists}\n`) + old;
  if (!replaceTextFile(path, file, text)) throw new UserError("it has just been changed. Try again.");
}

/** Has tasks get copies of these files. */
export function includeFiles(root: string, names: string[]): void {
  const path = join(root, ".worktreeinclude");
  const gap = /[^\n]$/.test(disk.read(path) ?? "") ? "\n" : "";
  appendFileSync(path, `${gap}${names.map((name) => `/${name}\n`).join("")}`);
}
