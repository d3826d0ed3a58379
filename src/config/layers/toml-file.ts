import { existsSync } from "node:fs";
import { UserError } from "../../core/errors.ts";
import { normalKey } from "../../core/text.ts";
import { isTable } from "../../system/json.ts";
import { readTextFile } from "../../system/text-file.ts";
import { KEYS, SETTINGS, type SettingKey, spellingOf } from "../keys/index.ts";
import { parseToml } from "../toml.ts";
import { FIELDS } from "../values.ts";
import { type Given, keyNamed, type Layer, type LayerValues, meant, notASetting } from "./given.ts";

const TABLES = [...new Set(KEYS.flatMap((key) => SETTINGS[key].table ?? []))];
/** How far down a table's values are, each of which a later layer can replace. */
const DEPTHS: Record<string, number> = { columns: 1, fields: 1, agents: 2, prices: 2 };
const ABOVE = "A setting for the whole run goes above the first [table].";

/** `shown` is the name to use in messages. */
export const fromTomlFile = (path: string, shown: string, layer: Layer): LayerValues =>
  fromToml(existsSync(path) ? readTextFile(path, shown).text : "", shown, layer);

export function fromToml(text: string, shown: string, layer: Layer): LayerValues {
  const document = parseToml(text, shown);
  const lineOf = lineFinder(text);
  const given: Given[] = [];
  const warnings: string[] = [];
  const originOf = (spelt: string[]) => `${[shown, lineOf(spelt) ?? []].flat().join(":")}: ${spelt.join(".")}`;

  function take(key: SettingKey, spelt: string[], path: string[], value: unknown): void {
    const { kind } = SETTINGS[key];
    const depth = DEPTHS[String(kind)] ?? 0;
    if (path.length === depth || !isTable(value)) {
      const twin = given.findLast((other) => other.key === key && `${other.path}` === `${path}`);
      if (twin) warnings.push(`${twin.origin} is ignored, because ${spelt.join(".")} gives the same setting.`);
      given.push({ key, path, value, layer, origin: originOf(spelt), line: lineOf(spelt) });
      return;
    }
    const entries = Object.entries(value);
    if (entries.length === 0 && path.length > 0) given.push({ key, path, value, layer, origin: originOf(spelt) });
    const fields: string[] = FIELDS[kind as keyof typeof FIELDS];
    for (const [name, inner] of entries) {
      const place = [...spelt, name];
      const field = normalKey(name);
      if (path.length < depth - 1 || kind === "fields") take(key, place, [...path, name], inner);
      else if (fields.includes(field)) take(key, place, [...path, field], inner);
      else if (kind === "columns") warnings.push(unknown(originOf(place), field, fields));
      else {
        const near = meant(field, fields);
        const table = originOf(place).slice(0, -name.length - 1);
        const fix = near ? `Did you mean ${near}?` : ABOVE;
        throw new UserError(`${table} should have only the keys ${fields.join(", ")}, but has ${name}. ${fix}`);
      }
    }
  }

  function takeTable(name: string, value: unknown): void {
    const table = normalKey(name);
    if (!isTable(value)) throw new UserError(`${originOf([name])} should be a table, under the line [${table}].`);
    const fields = KEYS.flatMap((key) => (key.startsWith(`${table}_`) ? key.slice(table.length + 1) : []));
    for (const [field, inner] of Object.entries(value)) {
      const key = keyNamed(`${table}_${normalKey(field)}`);
      if (key) take(key, [name, field], [], inner);
      else warnings.push(unknown(originOf([name, field]), normalKey(field), fields));
    }
  }

  for (const [name, value] of Object.entries(document)) {
    const word = normalKey(name);
    const key = keyNamed(word.replace(/^whilly_/, ""));
    // `[agent.mine]` is a slip for `[agents.mine]`.
    if (word === "agent" && isTable(value)) warnings.push(notASetting(originOf([name]), "agents"));
    else if (key) take(key, [name], [], value);
    else if (TABLES.includes(word)) takeTable(name, value);
    else {
      const near = meant(word, [...(isTable(value) ? TABLES : []), ...KEYS]);
      const nearKey = near && keyNamed(near);
      const hidesSettings = !near && isTable(value) && Object.keys(value).some((inner) => keyNamed(normalKey(inner)));
      const warning = notASetting(originOf([name]), nearKey && isTable(value) ? spellingOf(nearKey) : near);
      warnings.push(hidesSettings ? `${warning} ${ABOVE}` : warning);
    }
  }
  return { given, warnings };
}

const unknown = (origin: string, field: string, fields: string[]): string =>
  keyNamed(field) ? `${notASetting(origin, undefined)} ${ABOVE}` : notASetting(origin, meant(field, fields));

/** No setting lies deeper. */
const MAX_DEPTH = 8;
const PART = /[\w-]+|"[^"]*"|'[^']*'/g;
const DOTTED = `(?:${PART.source})(?:\\s*\\.\\s*(?:${PART.source}))*`;
const HEADER = new RegExp(`^\\s*\\[\\s*(${DOTTED})\\s*\\]\\s*(#.*)?$`);
const ASSIGNMENT = new RegExp(`^\\s*(${DOTTED})\\s*=`);

/** The parser keeps no places. This finds the line of a key, or of the inline table that holds it. */
function lineFinder(text: string): (path: string[]) => number | undefined {
  const partsOf = (dotted: string) => (dotted.match(PART) ?? []).map((part) => part.replace(/^["']|["']$/g, ""));
  const lines = new Map<string, number>();
  let table: string[] = [];
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    const header = HEADER.exec(line)?.[1];
    const key = ASSIGNMENT.exec(line)?.[1];
    if (header) table = partsOf(header);
    const path = [...table, ...partsOf(key ?? "")].slice(0, MAX_DEPTH);
    for (let length = 1; length <= path.length; length++) {
      const name = path.slice(0, length).join("\n");
      if (!lines.has(name)) lines.set(name, index + 1);
    }
  }
  return (path) => path.map((_, cut) => lines.get(path.slice(0, path.length - cut).join("\n"))).find(Boolean);
}
