import { homedir } from "node:os";
import { join, relative } from "node:path";
import { isInside, type Places } from "../config/places.ts";
import { CACHES } from "../core/caches.ts";
import { UserError } from "../core/errors.ts";
import { inTemporaryFolder, lstat } from "../system/disk.ts";
import { isRepository } from "../system/git-folder.ts";
import { speller } from "../system/spelling.ts";
import { entries, gitRunner } from "./run.ts";

const LIMIT = { files: 100_000, gigabytes: 2, seconds: 10 };

/**
 * The files that a snapshot of the folder holds, each with its size. A repository in it says for itself what it
 * ignores, and its files count like any others. `gitFolder` is any repository, for the folders that have none.
 */
export async function folderFiles(
  root: string,
  gitFolder: string,
  skipped: string[],
  timeoutMs?: number,
): Promise<Map<string, number>> {
  const files = new Map<string, number>();
  const spelled = speller(root);
  const args = [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
    ...CACHES.map((it) => `--exclude=${it}`),
  ];
  async function visit(prefix: string): Promise<void> {
    const folder = join(root, prefix).replace(/(?<=.)\/$/, "");
    const borrowed = { GIT_DIR: gitFolder, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(gitFolder, "no-index") };
    const git = gitRunner(isRepository(folder) ? {} : borrowed);
    for (const entry of entries(await git(folder, args, { timeoutMs }))) {
      const path = spelled(prefix + entry.replace(/\/$/, ""));
      if (skipped.some((other) => path === other || path.startsWith(`${other}/`))) continue;
      const stats = lstat(join(root, path));
      if (stats?.isFile() || stats?.isSymbolicLink()) files.set(path, stats.size);
      else if (isRepository(join(root, path))) await visit(`${path}/`);
      if (timeoutMs && files.size > LIMIT.files) return;
    }
  }
  await visit("");
  return files;
}

/** Throws if the folder is too much to keep snapshots of. It writes nothing there. */
export async function checkFolderSize(places: Places): Promise<void> {
  const { root } = places;
  if (isInside(root, homedir()) || isInside(root, places.worktrees)) {
    throw new UserError(
      `${root} holds your home folder or whilly's worktrees. Run whilly in the project's own folder.`,
    );
  }
  const tooMuch = (what: string) =>
    new UserError(
      `${root} has ${what}, too much for whilly to keep snapshots of. ` +
        "Run it in the project's own folder, or list what is no part of the project in .gitignore.",
    );
  await inTemporaryFolder("count", async (scratch) => {
    await gitRunner()(scratch, ["init", "--quiet", "--bare", "--template="]);
    const startedAtMs = performance.now();
    const timeoutMs = LIMIT.seconds * 1000;
    const files = await folderFiles(root, scratch, ownFolders(places), timeoutMs).catch((error: Error) => {
      if (performance.now() - startedAtMs >= timeoutMs)
        throw tooMuch(`more files than git lists in ${LIMIT.seconds} s`);
      throw new UserError(`The files of ${root} cannot be listed: ${error.message}`);
    });
    if (files.size > LIMIT.files) throw tooMuch(`more than ${LIMIT.files.toLocaleString("en")} files`);
    const bytes = [...files.values()].reduce((sum, size) => sum + size, 0);
    if (bytes > LIMIT.gigabytes * 1e9) throw tooMuch(`more than ${LIMIT.gigabytes} GB of files`);
  });
}

/** whilly's own folders, from the root. They are in no snapshot and no copy. */
export const ownFolders = ({ root, logs, handoff }: Places): string[] => [
  ".whilly",
  ...[logs, handoff].filter((folder) => isInside(root, folder)).map((folder) => relative(root, folder)),
];
