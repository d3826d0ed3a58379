import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { orIfBadInput, UserError } from "../core/errors.ts";
import { didYouMean } from "../core/nearest.ts";
import { disk } from "../system/disk.ts";
import { withNormalKeys } from "../system/json.ts";
import { packaged } from "../system/package.ts";
import { readTextFile } from "../system/text-file.ts";
import { userConfigFolder } from "./places.ts";
import { settingsForViewers } from "./settings.ts";
import { parseToml } from "./toml.ts";

const whole = (least: number, most = 1000) => {
  const error = `should be a whole number from ${least} to ${most}`;
  return z.int({ error }).min(least, { error }).max(most, { error });
};

const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) => withNormalKeys(value ?? {}),
    z.strictObject(shape, { error: `should be a table with only the keys ${Object.keys(shape).join(", ")}` }),
  );

/** The least sizes are those below which neither the panel nor an agent can be read. */
const layoutSchema = section({
  description: z.string({ error: "should be text in quotes" }).default(""),
  panel: section({
    percent: whole(1, 90).default(35),
    min_columns: whole(24).default(32),
    max_columns: whole(24).default(76),
  }),
  agents: section({
    min_columns: whole(30).default(60),
    min_rows: whole(6).default(14),
    min_columns_alone: whole(30).default(42),
    most: whole(0).optional(),
    follow_selection: z.boolean({ error: "should be true or false" }).default(false),
  }),
});

export type PaneLayout = z.output<typeof layoutSchema> & { name: string };

/** The user's own come first, so that one of theirs can stand in for a built-in one. */
const folders = () => [join(userConfigFolder(), "layouts"), packaged("layouts")];

export function layoutNames(): string[] {
  const files = folders()
    .reverse()
    .flatMap((folder) => disk.list(folder).sort());
  return [...new Set(files.filter((file) => file.endsWith(".toml")).map((file) => file.replace(/\.toml$/, "")))];
}

/** A layout by its name, or a TOML file by its path from the repository's root. */
export function loadLayout(asked: string, root: string): PaneLayout {
  const names = layoutNames();
  const name = names.find((known) => known.toLowerCase() === asked.toLowerCase()) ?? asked;
  const paths = /\.toml$/i.test(name) ? [resolve(root, name)] : folders().map((folder) => join(folder, `${name}.toml`));
  const path = paths.find((candidate) => existsSync(candidate));
  if (!path) {
    throw new UserError(
      `There is no layout "${name}".${didYouMean(name, names)} Choose ${names.join(", ")} or a .toml file's path.`,
    );
  }
  const { data, error } = layoutSchema.safeParse(parseToml(readTextFile(path, path).text, path));
  if (data) return { ...data, name };
  const [issue] = error.issues;
  throw new UserError(`${path}: ${issue?.path.join(".") || "the file"} ${issue?.message}.`);
}

/** For viewers. A file that has been broken since the run began must not keep a person from their agents. */
export const layoutOr = (name: string | undefined, root: string, fallback: PaneLayout): PaneLayout =>
  name ? orIfBadInput(() => loadLayout(name, root), fallback) : fallback;

export const layoutOf = (root: string, flags: Record<string, unknown>): PaneLayout =>
  layoutOr(settingsForViewers(root, flags).layout, root, { ...layoutSchema.parse({}), name: "grid" });
