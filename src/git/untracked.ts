import fs from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { lstat, orMissing } from "../system/disk.ts";
import { entries, type RunGit } from "./run.ts";

/** A walk lets the controller's other work run after so many files. */
const FILES_AT_ONCE = 2000;

/** `Git.untracked`. */
export const untracked = async (git: RunGit, folder: string): Promise<string[]> =>
  entries(await git(folder, ["ls-files", "-z", "--others", "--directory"])).map((path) => path.replace(/\/$/, ""));

/** Visits these files and folders, and all that is in each folder for which `visit` returns true. It follows no link. */
export async function walk(
  top: string,
  paths: string[],
  visit: (path: string, stats: fs.Stats) => boolean,
): Promise<void> {
  const due = [...paths];
  for (let visited = 1, path = due.pop(); path !== undefined; path = due.pop(), visited++) {
    const file = join(top, path);
    const stats = lstat(file);
    if (stats && visit(path, stats) && stats.isDirectory())
      for (const name of orMissing(() => fs.readdirSync(file)) ?? []) due.push(`${path}/${name}`);
    if (visited % FILES_AT_ONCE === 0) await nextTurn();
  }
}

/** `Git.namesItself`. */
export async function namesItself(folder: string, paths: string[]): Promise<boolean> {
  const names = [...new Set([folder, fs.realpathSync(folder)])];
  let found = false;
  await walk(folder, paths, (path, stats) => {
    if (found || !(stats.isFile() || stats.isSymbolicLink())) return !found;
    const file = join(folder, path);
    const content = stats.isFile() ? fs.readFileSync(file) : fs.readlinkSync(file);
    found = names.some((name) => content.includes(name));
    return false;
  });
  return found;
}

/** Not by the time of the last status change, which moves whenever another install links to a shared file. */
const stampOf = (stats: fs.Stats): string =>
  stats.isDirectory() ? "folder" : `${stats.ino} ${stats.size} ${stats.mode} ${stats.mtimeMs}`;

/** What set-up has installed in a checkout, file by file. */
export class Installed {
  private constructor(
    private readonly tops: string[],
    private readonly stamps: Map<string, string>,
  ) {}

  static async in(folder: string, paths: string[]): Promise<Installed> {
    const stamps = new Map<string, string>();
    await walk(folder, paths, (path, stats) => Boolean(stamps.set(path, stampOf(stats))));
    return new Installed(paths, stamps);
  }

  /** Removes whatever else is among these untracked paths. Returns whether all that was installed is as it was. */
  async restore(folder: string, paths: string[]): Promise<boolean> {
    const others: string[] = [];
    let intact = 0;
    await walk(folder, paths, (path, stats) => {
      const stamp = this.stamps.get(path);
      const isAbove = stamp === undefined && stats.isDirectory() && this.tops.some((top) => top.startsWith(`${path}/`));
      if (stamp === undefined && !isAbove) others.push(path);
      if (stamp === stampOf(stats)) intact++;
      return stamp !== undefined || isAbove;
    });
    for (const path of others) await fs.promises.rm(join(folder, path), { recursive: true, force: true });
    return intact === this.stamps.size;
  }
}
