import { chmodSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Sha } from "../core/events.ts";
import { lstat, orMissing } from "../system/disk.ts";
import { speller, withFolders } from "../system/spelling.ts";
import { followFolderRenames } from "./letter-case.ts";
import { asInput, entries, type RunGit } from "./run.ts";

/** Each side is a mode and an object, or null where there is no file. */
interface TreeChange {
  path: string;
  before: string | null;
  after: string | null;
}

export async function treeChanges(git: RunGit, root: string, from: Sha, to: Sha): Promise<TreeChange[]> {
  const fields = entries(await git(root, ["diff-tree", "-r", "-z", "--no-renames", from, to]));
  const side = (mode?: string, object?: string) => (mode === "000000" ? null : `${mode} ${object}`);
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [oldMode, newMode, oldObject, newObject] = field.slice(1).split(" ");
    return { path: fields[index + 1] ?? "", before: side(oldMode, oldObject), after: side(newMode, newObject) };
  });
}

/** `Folder.write`. `git` must have an empty index of its own. */
export async function writeChange(git: RunGit, root: string, from: Sha, to: Sha, refill: boolean): Promise<string[]> {
  const changes = await treeChanges(git, root, from, to);
  const paths = new Set(changes.map(({ path }) => path));
  const spelled = speller(root);
  // On a disk that ignores case, a renamed file answers to both its names.
  const isAnother = (path: string, onDisk = spelled(path)) =>
    onDisk !== path && (paths.has(onDisk) || basename(onDisk) !== basename(path));
  const found = await filesAt(
    git,
    root,
    [...paths].filter((path) => !isAnother(path)),
  );
  const due = changes.filter(({ path, after }) => (found.get(path) ?? null) !== after);
  const removed = new Set(due.filter(({ after }) => after === null).map(({ path }) => spelled(path)));
  const inTheWay = due.flatMap(({ path, before }) => {
    const now = found.get(path);
    if (now) return now === before ? [] : [path];
    return before !== null && !refill ? [path] : obstacles(root, spelled(path)).filter((other) => !removed.has(other));
  });
  if (inTheWay.length > 0) return [...new Set(inTheWay)];

  const written = due.filter(({ after }) => after !== null).map(({ path }) => path);
  const old = new Map(written.map((path) => [path, lstat(join(root, path))]));
  await git(root, ["read-tree", to]);
  for (const path of removed) {
    rmSync(join(root, path), { force: true });
    for (const folder of foldersAbove(path)
      .toReversed()
      .map((it) => join(root, it)))
      if (orMissing(() => readdirSync(folder))?.length === 0) rmdirSync(folder);
  }
  await followFolderRenames(git, root, from, to);
  await git(root, ["checkout-index", "--force", "-z", "--stdin"], { input: asInput(written) });
  // git knows only whether a file can be run. One that was private stays so.
  for (const [path, before] of old) {
    const now = lstat(join(root, path));
    if (!before?.isFile() || !now?.isFile()) continue;
    const run = now.mode & 0o100 ? (before.mode & 0o444) >> 2 : 0;
    chmodSync(join(root, path), (before.mode & 0o666) | run);
  }
  return [];
}

/** What the folder has at these paths, ignored or not, in the form of a `TreeChange`'s side. */
async function filesAt(git: RunGit, root: string, paths: string[]): Promise<Map<string, string>> {
  const files = paths.filter((path) => {
    const stats = fileAbove(root, path) ? null : lstat(join(root, path));
    return stats?.isFile() || stats?.isSymbolicLink();
  });
  await git(root, ["update-index", "--add", "--remove", "-z", "--stdin"], { input: asInput(files) });
  const rows = entries(await git(root, ["ls-files", "-z", "--stage"]));
  return new Map(rows.map((row) => [row.slice(row.indexOf("\t") + 1), row.split(" ", 2).join(" ")]));
}

/** What a new file at this path would displace: a file where it needs a folder, or all in a folder of its name. */
function obstacles(root: string, path: string): string[] {
  const above = fileAbove(root, path);
  if (above) return [above];
  const stats = lstat(join(root, path));
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(join(root, path)).flatMap((name) => obstacles(root, join(path, name)));
}

const fileAbove = (root: string, path: string) =>
  foldersAbove(path).find((folder) => lstat(join(root, folder))?.isDirectory() === false);

/** Outermost first. */
const foldersAbove = (path: string): string[] => [...withFolders([dirname(path)])];
