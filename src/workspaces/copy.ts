import { join } from "node:path";
import { isCache } from "../core/caches.ts";
import type { LocalFile } from "../core/events.ts";
import { ownFolders } from "../git/folder-files.ts";
import { speller } from "../system/spelling.ts";
import { overlayFor, stagingOf } from "./overlay.ts";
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
