import { basename, dirname, join } from "node:path";
import type { Sha } from "../core/events.ts";
import type { Change } from "../ports/git.ts";
import { disk, lstat } from "../system/disk.ts";
import { gitFolderOf } from "../system/git-folder.ts";
import { folded, ignoresCase, respell, speller, spellingsIn, withFolders } from "../system/spelling.ts";
import { asInput, entries, type RunGit } from "./run.ts";

// On a disk that ignores case, git does not see a `mv` that changes only case. Nor does it rename a folder that it has
// no need to make anew, so the index can be ahead of the disk too. Elsewhere, nothing here starts git.

/** How the disk spelled a worktree's folders when whilly last checked out or committed there. */
const seenFile = (folder: string) => join(gitFolderOf(folder), "whilly-folders");

const trackedIn = async (git: RunGit, folder: string) => entries(await git(folder, ["ls-files", "-z"]));

/** The renames in a worktree that its index lacks. */
export class CaseRenames {
  /** From the tracked name to the new one. */
  readonly #moves = new Map<string, string>();

  private constructor(
    private readonly git: RunGit,
    private readonly folder: string,
    tracked: string[],
    private readonly meant: (path: string) => string,
  ) {
    for (const path of tracked)
      if (meant(path) !== path && lstat(join(folder, path))) this.#moves.set(path, meant(path));
  }

  static async in(git: RunGit, folder: string): Promise<CaseRenames> {
    const none = new CaseRenames(git, folder, [], (path) => path);
    if (!ignoresCase(folder)) return none;
    const tracked = await trackedIn(git, folder);
    const spelled = speller(folder);
    if (tracked.every((path) => spelled(path) === path)) return none;
    const inIndex = spellingsIn(tracked);
    const seen = new Set(disk.read(seenFile(folder))?.split("\0"));
    function meant(path: string): string {
      if (path === ".") return path;
      const onDisk = spelled(path);
      const known = inIndex.get(folded(path));
      // A name that git holds in two spellings can have only one on this disk, and nobody has renamed the other.
      const spelling = known === null ? path : (seen.has(onDisk) && known) || onDisk;
      return join(meant(dirname(path)), basename(spelling), path.endsWith("/") ? "/" : "");
    }
    return new CaseRenames(git, folder, tracked, meant);
  }

  /** What `git status` would have listed on another disk. */
  among(changes: Change[]): Change[] {
    const renamed = [...this.#moves].flatMap(([from, to]) => [
      { path: from, untracked: false, unstaged: true },
      { path: to, untracked: true, unstaged: true },
    ]);
    const rest = changes
      .filter(({ path }) => !this.#moves.has(path))
      .map((change) => (change.untracked ? { ...change, path: this.meant(change.path) } : change));
    return [...new Map([...rest, ...renamed].map((change) => [change.path, change])).values()];
  }

  /** Renames, in the index, the files whose new name is wanted. */
  async stage(isWanted: (path: string) => boolean): Promise<void> {
    const { git, folder } = this;
    const moves = new Map([...this.#moves].filter(([, to]) => isWanted(to)));
    if (moves.size === 0) return;
    const rows = entries(await git(folder, ["ls-files", "-z", "--stage"])).flatMap((row) => {
      const [, entry = "", from = ""] = /^(.*?)\t(.*)$/s.exec(row) ?? [];
      // Mode 0 removes an entry.
      return moves.has(from) ? [`${entry.replace(/^\d+/, "0")}\t${from}`, `${entry}\t${moves.get(from)}`] : [];
    });
    await git(folder, ["update-index", "-z", "--index-info"], { input: asInput(rows) });
  }
}

/**
 * Stages the renames among the paths that a commit is to `add`. Returns those and the ones to `pin` without the old
 * names, under which git would bring the files back.
 */
export async function stageRenames(git: RunGit, folder: string, { add, pin }: Record<"add" | "pin", string[]>) {
  if (!ignoresCase(folder)) return { add, pin };
  const wanted = new Set(add);
  await (await CaseRenames.in(git, folder)).stage((path) => wanted.has(path));
  const tracked = await trackedIn(git, folder);
  noteFolders(folder, [...tracked, ...add]);
  const exact = new Set(tracked);
  const anyCase = new Set(tracked.map(folded));
  const isCurrent = (path: string) => exact.has(path) || !anyCase.has(folded(path));
  return { add: add.filter(isCurrent), pin: pin.filter(isCurrent) };
}

function noteFolders(folder: string, files: string[]): void {
  disk.write(seenFile(folder), asInput([...withFolders(files.map(dirname))].map(speller(folder))));
}

/** After git has written files in a worktree of whilly's, gives them the index's spelling. */
export async function followIndex(git: RunGit, folder: string, restored: string[] = []): Promise<void> {
  if (!ignoresCase(folder)) return;
  const tracked = await trackedIn(git, folder);
  // `git restore` may write a file under its new name, and then remove it under the old.
  const gone = new Set(restored.filter((path) => !lstat(join(folder, path))));
  const due = tracked.filter((path) => gone.has(path));
  if (due.length > 0) await git(folder, ["checkout-index", "-u", "-z", "--stdin"], { input: asInput(due) });
  respell(folder, tracked);
  noteFolders(folder, tracked);
}

/** In the user's own folder, renames only the folders whose case differs between these two commits. */
export async function followFolderRenames(git: RunGit, folder: string, from: Sha, to: Sha): Promise<void> {
  if (!ignoresCase(folder)) return;
  const foldersOf = async (commit: Sha) =>
    entries(await git(folder, ["ls-tree", "-r", "-d", "-z", "--name-only", commit]));
  const [before, after] = await Promise.all([foldersOf(from), foldersOf(to)]);
  const old = new Set(before);
  for (const path of after) old.delete(path);
  respell(folder, after, (path) => old.has(path));
}
