import { join } from "node:path";
import type { Places } from "../config/places.ts";
import { CACHES, isCache } from "../core/caches.ts";
import type { LocalFile } from "../core/events.ts";
import { ownFolders } from "../git/folder-files.ts";
import type { Git, Uncommitted } from "../ports/git.ts";
import type { Disk } from "../ports/world.ts";
import { speller } from "../system/spelling.ts";
import { Worktree } from "./worktree.ts";

/** A worktree with all else that the user's folder holds laid over it: uncommitted, untracked and ignored files. */
export class Copy extends Worktree {
  override readonly isolation = "copy";

  /** What has landed, and what the task has done, win over the folder's version of a file. */
  override async copyIn(): Promise<void> {
    const { git, disk } = this.services.world;
    const { root } = this.services.places;
    const own = ownFolders(this.services.places);
    const wanted = await overlayFor(this.path, await this.changedPaths(), git, disk, this.services.places);

    // A task may have changed the case of the folder that a new file goes into.
    const spelled = speller(this.path);
    // Noted first: a copy that the journal did not know of could land.
    const files = wanted.flatMap(({ path, kind }): LocalFile[] => {
      const isWhole = path.endsWith("/");
      if (kind === "ignored" && !isWhole && isCache(path)) return [];
      // Like what set-up leaves, a file that git does not ignore lands once the task changes it.
      return [
        {
          path: kind === "changed" ? path : spelled(path),
          origin: kind === "ignored" || isWhole ? "copy" : "setup",
          digest: disk.digest(join(root, path)),
        },
      ];
    });
    this.noteFiles(files);
    const options = { via: stagingOf(this.path), except: own.map((folder) => join(root, folder)) };
    for (const { path } of wanted) {
      // Waiting is where a stopped job ends.
      if (path.endsWith("/")) await this.job.until(() => true);
      const name = path.replace(/\/$/, "");
      await disk.mirror(join(root, name), join(this.path, name), options);
    }
    // A large file's digest goes by its time, which a copy keeps only roughly.
    const drifted = files
      .map((file) => ({ ...file, digest: disk.digest(join(this.path, file.path)) }))
      .filter(({ digest }, index) => digest !== files[index]?.digest);
    this.noteFiles(drifted);
  }
}

/** A file on its way into the copy at this path. */
export const stagingOf = (path: string): string => `${path}~copying`;

/** What of the user's folder goes over a checkout, in which the `dirty` files have been changed. */
export async function overlayFor(
  checkout: string,
  dirty: string[],
  git: Git,
  disk: Disk,
  places: Places,
): Promise<Uncommitted[]> {
  const [all, head] = await Promise.all([git.allUncommitted(), git.tip(null)]);
  const taken = new Set([...dirty, ...(head ? await git.changedSince(checkout, head) : [])]);
  const own = ownFolders(places);
  const isFolder = (path: string) => disk.digest(path) === null && disk.list(path).length > 0;
  return withCachesWhole(all).filter(({ path, kind }) => {
    if (taken.has(path) || own.some((folder) => `${path}/`.startsWith(`${folder}/`))) return false;
    if (isFolder(join(checkout, path))) return false;
    // A changed folder is a submodule.
    return kind === "changed" ? !isFolder(join(places.root, path)) : disk.digest(join(checkout, path)) === null;
  });
}

/** A `node_modules` that nobody has had git ignore is one entry too. */
function withCachesWhole(all: Uncommitted[]): Uncommitted[] {
  const entries = all.map(({ path, kind }) => {
    const folders = path.split("/").slice(0, -1);
    const depth = kind === "untracked" ? folders.findIndex((name) => CACHES.includes(name)) : -1;
    return { path: depth < 0 ? path : `${folders.slice(0, depth + 1).join("/")}/`, kind };
  });
  return [...new Map(entries.map((entry) => [entry.path, entry])).values()];
}
