import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { orMissing } from "./disk.ts";

/** Whether this root is the top of a checkout. */
export const isRepository = (root: string): boolean => existsSync(join(root, ".git"));

/** Where a linked worktree's `.git` file points; null for any other folder. */
export function linkedGitFolder(folder: string): string | null {
  const file = join(folder, ".git");
  if (!orMissing(() => statSync(file))?.isFile()) return null;
  const target = /^gitdir: (.*)$/m.exec(readFileSync(file, "utf8"))?.[1];
  return target ? resolve(folder, target) : null;
}

export const gitFolderOf = (root: string): string => linkedGitFolder(root) ?? join(root, ".git");
