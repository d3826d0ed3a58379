import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { UserError } from "../core/errors.ts";
import { orMissing } from "../system/disk.ts";
import { gitFolderOf, isRepository, linkedGitFolder } from "../system/git-folder.ts";

/** In the git folder of each worktree that whilly makes, this file names the checkout that it serves. */
export const ROOT_POINTER = "whilly-root";

/**
 * The top of the checkout around this folder, or else the nearest folder that whilly has been set up in, or null.
 * From a task's worktree or copy, the folder that the task is for.
 */
export function findRoot(from: string): string | null {
  const folders = upwards(realpathSync(from));
  const checkout = folders.find(isRepository);
  if (checkout) {
    const gitFolder = linkedGitFolder(checkout);
    return (gitFolder && orMissing(() => readFileSync(join(gitFolder, ROOT_POINTER), "utf8"))) || checkout;
  }
  // A stray file in the home folder must not make one project of all that is under it.
  const home = orMissing(() => realpathSync(homedir()));
  const isSetUp = (folder: string) => ["whilly.toml", ".whilly"].some((name) => existsSync(join(folder, name)));
  return folders.find((folder) => folder !== home && isSetUp(folder)) ?? null;
}

const upwards = (folder: string): string[] => [folder, ...(folder === dirname(folder) ? [] : upwards(dirname(folder)))];

/** For the commands that may be the first in a folder. */
export const rootOrHere = (from: string): string => findRoot(from) ?? realpathSync(from);

export function requireRoot(from: string): string {
  const root = findRoot(from);
  if (root) return root;
  throw notInGit(from);
}

export const WITHOUT_GIT =
  'To work without one, set isolation = "copy" (each task in a copy of the folder) or "none" (in the folder itself) ' +
  "in whilly.toml, or run with --isolation.";

export const notInGit = (folder: string): UserError =>
  new UserError(
    `${folder} is not in a git repository. Go to your project, or make one here: git init && git add -A && git commit\n${WITHOUT_GIT}`,
  );

/** From before `--autostash` puts a checkout's changes away until they are back, and through any stop between. */
export function isRebasing(root: string): boolean {
  const gitFolder = gitFolderOf(root);
  return ["rebase-merge", "rebase-apply"].some((name) => existsSync(join(gitFolder, name)));
}
