import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { create, extract } from "tar";
import { attempt } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { addLargeFile, readPack, writePack } from "../git/packs.ts";
import { disk, inTemporaryFolder, PRIVATE_FILE, withFolder, withPrivateFolder } from "../system/disk.ts";
import type { FleetLine } from "./line.ts";

// All that goes with one message, as a tar file: a pack of commits, LFS content, and local files.

const PACK = "pack";
const LARGE = "large";
const LOCAL = "local";

export interface Contents {
  /** All that is under this commit, but for what the other side `has`. */
  commit?: Sha;
  has: Sha[];
  /** By id, and by their path in the worktree: the files to read. */
  large?: Map<string, string>;
  local?: Map<string, string>;
}

/** False if there is nothing to send, and so no file. */
export async function packParcel(
  root: string,
  file: string,
  { commit, has, large = new Map(), local = new Map() }: Contents,
): Promise<boolean> {
  const isNew = commit !== undefined && !has.includes(commit);
  if (!isNew && large.size + local.size === 0) return false;
  await inTemporaryFolder("parcel", async (folder) => {
    if (isNew) await writePack(root, join(folder, PACK), commit, has);
    for (const [id, from] of large) symlinkSync(from, withFolder(join(folder, LARGE, id)));
    for (const [path, from] of local) symlinkSync(from, withFolder(join(folder, LOCAL, path)));
    await create(
      { cwd: folder, file: withPrivateFolder(file), follow: true, portable: true, mode: PRIVATE_FILE },
      disk.list(folder),
    );
  });
  return true;
}

/**
 * Takes the parcel's commits into the repository, and lends the body the folder with its local files. What is
 * `fromWorker` is checked, and has none.
 */
export function unpackParcel(
  line: FleetLine,
  { worker, name, root, fromWorker }: { worker: string; name: string | undefined; root: string; fromWorker: boolean },
  body: (local: string, fault: Error | null) => Promise<void>,
): Promise<void> {
  return inTemporaryFolder("parcel", async (folder) => {
    const file = join(folder, "parcel.tar");
    // A failure of the line is thrown, so that the message comes again.
    const isThere = name === undefined || (await line.get(worker, name, file));
    const fault = await attempt(async () => {
      if (!isThere) throw new Error("the server has lost the commits that were sent");
      if (name === undefined) return;
      const wanted = fromWorker ? /^(pack|large\/[0-9a-f]{64})$/ : /^(pack$|large\/|local\/)/;
      await extract({
        cwd: folder,
        file,
        strict: true,
        preserveOwner: false,
        filter: (path, entry) => wanted.test(path) && "type" in entry && entry.type === "File",
      });
      if (existsSync(join(folder, PACK))) await readPack(root, join(folder, PACK), { strict: fromWorker });
      for (const id of disk.list(join(folder, LARGE))) await addLargeFile(root, join(folder, LARGE, id));
    });
    await body(join(folder, LOCAL), fault instanceof Error ? fault : null);
    if (name) await line.drop(worker, name);
  });
}
