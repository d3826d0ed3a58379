import { extname } from "node:path";
import { UserError } from "../../core/errors.ts";
import { normalKey } from "../../core/text.ts";
import { spotOf } from "../../pipeline/source-node.ts";
import { isTable, parseJson } from "../../system/json.ts";
import { parseToml } from "../toml.ts";
import { type Fault, faultsIn, type Path, secretsIn } from "./faults.ts";
import { type ProfileFile, profileSchema } from "./schema.ts";

const MAX_FAULTS = 10;

/** One profile file, with nothing inherited. Throws a `UserError` with each fault on a line of its own. */
export function parseProfile(text: string, file: string): ProfileFile {
  const format = extname(file).toLowerCase();
  const top = format === ".toml" || format === ".json" ? null : spotOf(text, file);
  const parsed = () => (format === ".toml" ? parseToml(text, file) : parseJson(text, file).value);
  const value = top ? top.value : parsed();
  const { data, error } = profileSchema.safeParse(value);
  const faults = [
    ...secretsIn(value, []),
    ...(data ? faultsIn(data) : error.issues.map(({ path, message }): Fault => [path, message])),
  ];
  if (data && faults.length === 0) return data;

  const lines = faults.slice(0, MAX_FAULTS).map(([path, message]) => {
    const keys = asWritten(value, path);
    const name = keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
    const said = `${name.replace(/^\./, "") || "a profile"} ${message}.`;
    try {
      return top ? keys.reduce((spot, key) => spot.at(key), top).fail(said) : `${file}: ${said}`;
    } catch (placed) {
      return (placed as UserError).message;
    }
  });
  throw new UserError(lines.join("\n"));
}

const SPELLINGS: Record<string, string> = { project_type: "type", type: "kind", sources: "task_sources" };

/** The path by the file's own keys. */
function asWritten(value: unknown, [key, ...rest]: Path): (string | number)[] {
  if (key === undefined) return [];
  if (Array.isArray(value))
    return typeof key === "number" ? [key, ...asWritten(value[key], rest)] : asWritten(value, rest);
  const table = isTable(value) ? value : {};
  const spelt = (name: unknown) => Object.keys(table).find((own) => normalKey(own) === name);
  const found = spelt(key) ?? spelt(SPELLINGS[String(key)]) ?? (typeof key === "number" ? key : String(key));
  return [found, ...asWritten(table[found], rest)];
}
