import { stringify } from "smol-toml";
import { fromToml } from "../../config/layers/toml-file.ts";
import { SETTINGS_FILE } from "../../config/places.ts";
import { parseToml } from "../../config/toml.ts";
import { orIfBadInput, UserError } from "../../core/errors.ts";
import type { SettingMove } from "./moves.ts";

/** The text with the new settings on top, and the lines that they replace turned into comments. */
export function withMoves(text: string, moves: SettingMove[]): string {
  const lines = text.replace(/^\uFEFF/, "").split("\n");
  const replaced = moves.flatMap(({ replaces }) => replaces);
  const isWhole = (part: string[]) => orIfBadInput(() => parseToml(`${part.join("\n")}\n`, SETTINGS_FILE), null);
  for (const { line = 1 } of replaced) {
    let end = line;
    while (end < lines.length && !isWhole(lines.slice(line - 1, end))) end++;
    for (let index = line - 1; index < end; index++) lines[index] = `# ${lines[index]}`;
  }
  const count = (toml: string) => orIfBadInput(() => fromToml(toml, SETTINGS_FILE, "repository").given.length, -1);
  if (count(lines.join("\n")) !== count(text) - replaced.length) {
    const origins = replaced.map(({ origin }) => origin).join(", ");
    throw new UserError(`One of these shares its line with other settings: ${origins}. Remove it by hand first.`);
  }
  const added = moves.filter(({ written }) => !written).map(({ from, value }) => [from.key, value]);
  const top = added.length > 0 ? `${stringify(Object.fromEntries(added)).trimEnd()}\n${text ? "\n" : ""}` : "";
  return (text.includes("\r\n") ? top.replaceAll("\n", "\r\n") : top) + lines.join("\n");
}
