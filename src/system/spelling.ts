import { readdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { lstat, orMissing } from "./disk.ts";

// On a disk that ignores case, as a Mac's does, a file answers to every spelling of its name. Only its folder's listing
// says which one it has. Paths here are relative to the top of a project or a worktree.

export const ignoresCase = (top: string): boolean => [".GIT", ".WHILLY"].some((name) => lstat(join(top, name)));

/** The same for all spellings of a name. */
export const folded = (path: string): string => path.normalize().toLowerCase();

/** Returns the way to spell a path as the disk does, as far as it exists. Each folder is listed once. */
export function speller(top: string): (path: string) => string {
  if (!ignoresCase(top)) return (path) => path;
  const folders = new Map<string, { path: string; names: Map<string, string> }>();
  return function spelled(path: string): string {
    if (path === ".") return path;
    const above = dirname(path);
    const name = basename(path);
    let folder = folders.get(above);
    if (!folder) {
      const names = orMissing(() => readdirSync(join(top, above))) ?? [];
      folder = { path: spelled(above), names: new Map(names.map((it) => [folded(it), it])) };
      folders.set(above, folder);
    }
    const listed = folder.names.get(folded(name)) ?? name;
    if (listed === name && folder.path === above) return path;
    // git and the disk may encode an accent differently, and that is no rename.
    return join(folder.path, listed.normalize() === name.normalize() ? name : listed, path.endsWith("/") ? "/" : "");
  };
}

/** These paths and the folders above them, outermost first. */
export function withFolders(paths: string[]): Set<string> {
  const all = new Set<string>();
  function add(path: string): void {
    if (path === "." || all.has(path)) return;
    add(dirname(path));
    all.add(path);
  }
  paths.forEach(add);
  return all;
}

/** The same by their folded names. Null where they spell one name in several ways. */
export function spellingsIn(paths: string[]): Map<string, string | null> {
  const spellings = new Map<string, string | null>();
  for (const path of withFolders(paths)) spellings.set(folded(path), spellings.has(folded(path)) ? null : path);
  return spellings;
}

/** Renames what the disk spells otherwise than these paths do, if its present spelling `mayGo`. */
export function respell(top: string, paths: string[], mayGo: (path: string) => boolean = () => true): void {
  const spelled = speller(top);
  for (const path of spellingsIn(paths).values()) {
    const now = path && spelled(path);
    if (now && basename(now) !== basename(path) && mayGo(now)) renameSync(join(top, now), join(top, path));
  }
}
