import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SETTINGS_FILE, userSettingsFile } from "../../config/places.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { rootOrHere } from "../../git/discover.ts";
import { withFolder } from "../../system/disk.ts";
import { start } from "../../system/exec.ts";
import { note, onTerminal, say, sayJson } from "../../terminal/output.ts";

const FIRST_LINES = "# Settings for whilly, each as key = value. `whilly config show` lists them.\n";

const fileOf = ({ repo }: { repo?: boolean }): string =>
  repo ? join(rootOrHere(process.cwd()), SETTINGS_FILE) : userSettingsFile();

export function path(options: { repo?: boolean; json?: boolean }): void {
  const file = fileOf(options);
  if (options.json) sayJson({ path: file, exists: existsSync(file) });
  else say(file);
}

export async function edit(options: { repo?: boolean }): Promise<void> {
  const file = fileOf(options);
  const editor = process.env.VISUAL?.trim() || process.env.EDITOR?.trim() || (onTerminal() && "vi");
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
  const { loadSettings } = await import("../../config/settings.ts");
  for (const warning of loadSettings(rootOrHere(process.cwd()), {}).warnings) note(warning);
}
