import { existsSync, statSync } from "node:fs";
import { UserError } from "../core/errors.ts";
import { nearest } from "../core/nearest.ts";
import { findRoot } from "../git/discover.ts";
import { readState } from "../journal/reader.ts";
import { backlogMeant } from "../project/arguments.ts";

/**
 * A first word that is no command stands for a backlog. This comes before the options are parsed, or the complaint
 * about `whilly stauts --json` would be that `run` has no such option.
 */
export function requireBacklog(word: string, commands: string[]): void {
  if (word.startsWith("recipe:") || (existsSync(word) && statSync(word).isFile())) return;
  const isPath = /[./]/.test(word);
  const root = findRoot(process.cwd());
  const meant = (!isPath && commandMeant(word, commands)) || (root && backlogMeant(word, root, readState(root)));
  // `run` says what is wrong with a path.
  if (isPath && !meant) return;
  const hint = meant ? `Did you mean ${meant}?` : "See whilly --help.";
  throw new UserError(`"${word}" is neither a command nor a file. ${hint}`);
}

export function noSuchCommand(word: string, commands: string[]): UserError {
  const meant = commandMeant(word, commands);
  return new UserError(`There is no command "${word}". ${meant ? `Did you mean ${meant}?` : "See whilly --help."}`);
}

function commandMeant(word: string, commands: string[]): string | undefined {
  const begun = commands.filter((name) => word.length > 2 && name.startsWith(word.toLowerCase()));
  return nearest(word, commands) ?? (begun.length === 1 ? begun[0] : undefined);
}
