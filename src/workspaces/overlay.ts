import { basename, dirname, join } from "node:path";
import type { Places } from "../config/places.ts";
import { leadsOut, SETTINGS_FILE } from "../config/places.ts";
import { DOTENV_NAME } from "../config/secret-store.ts";
import { CACHES } from "../core/caches.ts";
import { ownFolders } from "../git/folder-files.ts";
import { walk } from "../git/untracked.ts";
import type { Git, Uncommitted } from "../ports/git.ts";
import type { Disk } from "../ports/world.ts";
import { backlogsOf } from "./folder-workspace.ts";
import type { Services } from "./services.ts";

/** A checkout with more than this beside its commit is not copied to try a check on. */
const MAX_TRIED_BYTES = 2 * 2 ** 30;

/** `Workspace.overlay`. */
export async function layCheckoutOver(room: string, { world, places, journal }: Services): Promise<string[]> {
  const { git, disk, ownTree } = world;
  const own = [...backlogsOf(journal.state), SETTINGS_FILE];
  const wanted = await overlayFor(room, [], git, disk, places);
  const paths = wanted
    .map(({ path }) => path.replace(/\/$/, ""))
    .filter((path) => !own.includes(path) && !(world.sandbox && DOTENV_NAME.test(basename(path))));
  let bytes = 0;
  await walk(places.root, paths, (_, { size }) => {
    bytes += size;
    return bytes <= MAX_TRIED_BYTES;
  });
  if (paths.length === 0 || bytes > MAX_TRIED_BYTES) return [];

  const options = { via: stagingOf(room), except: ownFolders(places).map((folder) => join(places.root, folder)) };
  for (const path of paths) {
    await disk.mirror(join(places.root, path), join(room, path), options);
    ownTree.turnCopy(room, path);
  }
  await ownTree.repoint(room);
  return paths;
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
  const { head, uncommitted } = await git.checkoutStatus();
  const taken = new Set([...dirty, ...(head ? await git.changedSince(checkout, head) : [])]);
  const own = ownFolders(places);
  const isFolder = (path: string) => disk.digest(path) === null && disk.list(path).length > 0;
  return withCachesWhole(uncommitted).filter(({ path, kind }) => {
    if (taken.has(path) || own.some((folder) => `${path}/`.startsWith(`${folder}/`))) return false;
    if (isFolder(join(checkout, path)) || leadsOut(checkout, dirname(join(checkout, path)))) return false;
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
