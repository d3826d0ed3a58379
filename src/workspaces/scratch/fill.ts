import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Places } from "../../config/places.ts";
import { isCache } from "../../core/caches.ts";
import { ownFolders } from "../../git/folder-files.ts";
import type { Git } from "../../ports/git.ts";
import { disk, orMissing } from "../../system/disk.ts";
import { respell, speller } from "../../system/spelling.ts";
import { overlayFor, stagingOf } from "../overlay.ts";
import type { Origin } from "./origin.ts";

/** Gives the folder the files that a task would find. Returns those from the user's folder, which git may ignore. */
export async function fill(path: string, origin: Origin, git: Git, places: Places, specFiles: string[]) {
  const { root } = places;
  const except = [...ownFolders(places), ".git"].map((folder) => join(root, folder));
  async function bring(folder: string, names: string[]): Promise<void> {
    for (const name of names.map((it) => it.replace(/\/$/, "")))
      await disk.mirror(join(folder, name), join(path, name), { via: stagingOf(path), except });
  }
  if (origin.commit === null) {
    mkdirSync(path);
    await bring(root, disk.list(root));
    return [];
  }

  await git.addWorktree(path, null, origin.commit);
  const { folder = root, paths: dirty = [] } = origin.dirty ?? {};
  // Outermost first, so that nothing is removed through a link that has become a folder.
  for (const name of dirty.toSorted()) orMissing(() => disk.remove(join(path, name)));
  const present = dirty.filter((name) => disk.digest(join(folder, name)) !== null);
  await bring(folder, present);
  if (origin.dirty) respell(path, present.map(speller(folder)));

  const overlay = (origin.overlay === "nothing" ? [] : await overlayFor(path, dirty, git, disk, places))
    .filter(({ kind }) => origin.overlay === "all" || kind === "ignored")
    .map((entry) => entry.path);
  await bring(root, overlay);
  const included = (await git.includedFiles()).filter((name) => !dirty.includes(name));
  const isThere = (name: string) => disk.digest(join(path, name)) !== null || disk.list(join(path, name)).length > 0;
  const specs = (await git.uncommitted(specFiles)).filter((name) => !dirty.includes(name));
  await bring(root, [...included.filter((name) => !isThere(name)), ...specs]);
  // An ignored folder that nobody asked for is most likely build output, which the dev command writes to.
  return [...overlay.filter((name) => !name.endsWith("/")), ...included.flatMap((name) => filesIn(path, name))];
}

function filesIn(top: string, name: string): string[] {
  if (isCache(name)) return [];
  if (!name.endsWith("/")) return [name];
  const entries = orMissing(() => readdirSync(join(top, name), { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => filesIn(top, `${name}${entry.name}${entry.isDirectory() ? "/" : ""}`));
}
