import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { UserError } from "../core/errors.ts";
import { packaged } from "../system/package.ts";
import { readTextFile } from "../system/text-file.ts";
import { loadSettings } from "./settings.ts";
import { parseToml } from "./toml.ts";

const size = z.int().min(2);

const layoutSchema = z.object({
  panel: z.object({ percent: z.number().min(1).max(90), min_columns: size, max_columns: size }),
  agents: z.object({ min_columns: size, min_rows: size, min_columns_alone: size }),
});

export type Layout = z.output<typeof layoutSchema>;

/** A built-in layout by name, or a TOML file by its path from the repository's root. */
export function loadLayout(name: string, root: string): Layout {
  const path = name.endsWith(".toml") ? resolve(root, name) : packaged("layouts", `${name}.toml`);
  if (!existsSync(path)) {
    const names = readdirSync(packaged("layouts")).map((file) => file.replace(/\.toml$/, ""));
    throw new UserError(`There is no layout "${name}". Set layout to ${names.join(", ")} or a .toml file's path.`);
  }
  const { data, error } = layoutSchema.safeParse(parseToml(readTextFile(path, name).text, name));
  if (data) return data;
  const fix = `Compare it with ${packaged("layouts", "grid.toml")}.`;
  throw new UserError(`${name}: ${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}. ${fix}`);
}

/** For viewers. Settings that have been broken since the run began must not keep a person from their agents. */
export function layoutOf(root: string): Layout {
  try {
    return loadLayout(loadSettings(root, {}).settings.layout, root);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return loadLayout("grid", root);
  }
}
