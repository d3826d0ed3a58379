import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orIfBadInput, UserError } from "../core/errors.ts";
import { readTextFile, replaceTextFile } from "../system/text-file.ts";
import type { SettingKey } from "./keys/index.ts";
import { LAYERS } from "./layers/given.ts";
import { merge, winners } from "./layers/merge.ts";
import { fromToml } from "./layers/toml-file.ts";
import { SETTINGS_FILE } from "./places.ts";
import type { Settings } from "./schema.ts";
import { loadSettings } from "./settings.ts";

export type ListKey = { [Key in SettingKey]: Settings[Key] extends string[] ? Key : never }[SettingKey];

/** A comment, a string of any of TOML's four kinds, or any other one character that is no space. */
const TOKEN = /#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|\S/g;

/**
 * Adds the value to a list in `whilly.toml`, and changes no byte that is there. A new list there replaces that of an
 * earlier layer, so it begins with that one's values. Saving a value twice does nothing.
 */
export function saveToList(
  root: string,
  flags: Record<string, unknown>,
  key: ListKey,
  value: string,
  env = process.env,
): void {
  const { settings, given } = loadSettings(root, flags, env);
  const list: string[] = settings[key];
  if (list.includes(value)) return;
  const source = given.find((one) => one.key === key);
  if (source && LAYERS.indexOf(source.layer) > LAYERS.indexOf("repository"))
    throw new UserError(`${key} is set by ${source.origin}, which outranks ${SETTINGS_FILE}. Add "${value}" there.`);

  const path = join(root, SETTINGS_FILE);
  const file = existsSync(path) ? readTextFile(path, SETTINGS_FILE) : null;
  const old = file?.text ?? "";
  const wanted = [...list, value];
  const text = source?.layer === "repository" ? withItem(old, source.line ?? 1, value) : withList(old, key, wanted);
  const readBack = () =>
    merge(winners(fromToml(text, SETTINGS_FILE, "repository").given.filter((one) => one.key === key)));
  if (!isDeepStrictEqual(orIfBadInput(readBack, null)?.[key], wanted))
    throw new UserError(
      `${key} is written in ${SETTINGS_FILE} in a way that whilly cannot add to. Add "${value}" by hand.`,
    );
  if (!file) writeFileSync(path, text, { flag: "wx" });
  else if (!replaceTextFile(path, file, text))
    throw new UserError(`${SETTINGS_FILE} has just been changed. Try again.`);
}

const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

/** It goes last among the settings that are in no table, and above the comments that belong to the first table. */
function withList(text: string, key: string, values: string[]): string {
  const eol = lineEndOf(text);
  let depth = 0;
  let end = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "[" && depth === 0 && (end === 0 || text.slice(end, index).includes("\n"))) break;
    depth += Number(token === "[" || token === "{") - Number(token === "]" || token === "}");
    if (!token.startsWith("#")) end = index + token.length;
  }
  const line = `${key} = [${values.map((value) => JSON.stringify(value)).join(", ")}]${eol}`;
  if (end === 0) return text ? line + eol + text : line;
  const at = text.indexOf("\n", end) + 1;
  return at === 0 ? text + eol + line : text.slice(0, at) + line + text.slice(at);
}

/** Adds to the value of the key on this line, in the manner of the items that are there. */
function withItem(text: string, line: number, value: string): string {
  const item = JSON.stringify(value);
  const from = text.split("\n", line - 1).join("\n").length;
  const tokens = [...text.matchAll(TOKEN)]
    .filter(({ 0: token, index }) => index >= from && !token.startsWith("#"))
    .map(({ 0: token, index }) => ({ token, start: index, end: index + token.length }));
  const opening = tokens.findIndex(({ token }) => token === "=") + 1;
  const closing = tokens.findIndex(({ token }, at) => at > opening && token === "]");
  const [first, last, bracket] = [tokens[opening], tokens[closing - 1], tokens[closing]];
  if (!first) return text;
  // One value may stand for a list.
  if (first.token !== "[" || !last || !bracket)
    return `${text.slice(0, first.start)}[${first.token}, ${item}]${text.slice(first.end)}`;

  const comma = last.token === "," || last === first ? "" : ",";
  const rest = text.slice(last.end);
  if (!text.slice(last.end, bracket.start).includes("\n"))
    return `${text.slice(0, last.end)}${comma}${last === first ? "" : " "}${item}${rest}`;
  const lineStart = (at: number) => text.lastIndexOf("\n", at - 1) + 1;
  const indent = /^[ \t]*/.exec(text.slice(lineStart(last.start)))?.[0] || "  ";
  const at = lineStart(bracket.start);
  const added = `${indent}${item}${comma ? "" : ","}${lineEndOf(text)}`;
  return text.slice(0, last.end) + comma + text.slice(last.end, at) + added + text.slice(at);
}
