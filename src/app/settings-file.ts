import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { migrateDotenv } from "../compat/migration/migrate.ts";
import { SETTINGS_FILE, userSettingsFile } from "../config/places.ts";
import { loadSettings } from "../config/settings.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { rootOrHere } from "../git/discover.ts";
import { withFolder } from "../system/disk.ts";
import { start } from "../system/exec.ts";
import type { Client, Reply } from "./client.ts";
import { tellNote } from "./client.ts";

const FIRST_LINES = "# Settings for whilly, each as key = value. `whilly config show` lists them.\n";

const fileOf = ({ folder }: Client, { repo }: { repo?: boolean }): string =>
  repo ? join(rootOrHere(folder), SETTINGS_FILE) : userSettingsFile();

export function settingsFile(client: Client, options: { repo?: boolean }): Reply {
  const path = fileOf(client, options);
  return { data: { path, exists: existsSync(path) }, text: path };
}

export async function migrateSettings({ folder }: Client, { force = false }: { force?: boolean }): Promise<Reply> {
  return { text: (await migrateDotenv(rootOrHere(folder), { force })).join("\n") };
}

export async function editSettings(client: Client, options: { repo?: boolean }): Promise<void> {
  const file = fileOf(client, options);
  const editor = process.env.VISUAL?.trim() || process.env.EDITOR?.trim() || (client.prompt && "vi");
  if (!editor) throw new UserError(`There is no terminal, and EDITOR is not set. Open ${file} yourself.`);
  try {
    if (!existsSync(file)) writeFileSync(withFolder(file), FIRST_LINES, { mode: options.repo ? 0o666 : 0o600 });
  } catch (error) {
    throw new UserError(`${file} cannot be created (${messageOf(error)}). Check its folder's permissions.`);
  }
  // As git does it: the variable is a command line, unless it is just a path with a space in it.
  const [program, ...args] =
    existsSync(editor) && editor.includes("/") ? [editor] : ["/bin/sh", "-c", `${editor} "$@"`, "sh"];
  if ((await start(program, [...args, file], { stdio: "inherit" })).failed) {
    throw new UserError(`The editor "${editor}" failed. Set VISUAL or EDITOR to one that works, or open ${file}.`);
  }

  for (const warning of loadSettings(rootOrHere(client.folder), {}).warnings) tellNote(client, warning);
}
