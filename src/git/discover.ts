import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../core/errors.ts";
import { versionAtLeast } from "../core/text.ts";
import { orMissing } from "../system/disk.ts";
import { gitRunner, line } from "./run.ts";

/** The first with `merge-tree --write-tree`, which merges without touching a checkout. */
export const OLDEST_GIT = "2.38";

/** In the git folder of each worktree that whilly makes, this file names the checkout that it serves. */
export const ROOT_POINTER = "whilly-root";

/** The top of the checkout around this folder, or null. From a task's worktree, the checkout that the task is for. */
export function findRoot(from: string): string | null {
  const folder = realpathSync(from);
  if (!existsSync(join(folder, ".git"))) return folder === dirname(folder) ? null : findRoot(dirname(folder));
  const gitFolder = linkedGitFolder(folder);
  return (gitFolder && orMissing(() => readFileSync(join(gitFolder, ROOT_POINTER), "utf8"))) || folder;
}

export function requireRoot(from: string): string {
  const root = findRoot(from);
  if (root) return root;
  throw new UserError(
    `${from} is not in a git repository. Go to your project, or make one here: git init && git add -A && git commit`,
  );
}

/** Where a linked worktree's `.git` file points; null for any other folder. */
export function linkedGitFolder(folder: string): string | null {
  const file = join(folder, ".git");
  if (!orMissing(() => statSync(file))?.isFile()) return null;
  const target = /^gitdir: (.*)$/m.exec(readFileSync(file, "utf8"))?.[1];
  return target ? resolve(folder, target) : null;
}

/** What whilly needs of git and of the repository. The folder need not be one. */
export async function probeGit(folder: string) {
  const ask = (...args: string[]) => gitRunner()(folder, args, { allow: "any" });
  const [version, head, inTheWay, author, committer] = await Promise.all([
    ask("--version"),
    ask("rev-parse", "--quiet", "--verify", "HEAD"),
    ask("rev-parse", "--quiet", "--verify", "refs/heads/whilly"),
    // Without this setting git would make up an address from the host's name.
    ask("-c", `user.useConfigOnly=${!process.env.EMAIL}`, "var", "GIT_AUTHOR_IDENT"),
    ask("-c", `user.useConfigOnly=${!process.env.EMAIL}`, "var", "GIT_COMMITTER_IDENT"),
  ]);
  return {
    /** Null if there is no git. */
    version: version.code === 0 ? line(version) : null,
    unborn: head.code === 1,
    /** What git said, if it cannot use the repository. */
    refusal: head.code === 0 || head.code === 1 ? null : head.err,
    /** There is a branch named `whilly`. */
    inTheWay: inTheWay.code === 0,
    identity: author.code === 0 && committer.code === 0 ? line(author).replace(/>[^>]*$/, ">") : null,
  };
}

/** Throws unless git is new enough, and the repository has a commit and someone to commit as. */
export async function checkRepository(root: string): Promise<void> {
  const { version, unborn, refusal, inTheWay, identity } = await probeGit(root);
  if (version === null) throw new UserError(`git was not found on PATH. Install git ${OLDEST_GIT} or later.`);
  if (!versionAtLeast(version, OLDEST_GIT)) {
    throw new UserError(`${version} is too old. Install git ${OLDEST_GIT} or later.`);
  }
  if (unborn) {
    throw new UserError(`${root} has no commit yet, and tasks start from one. Run: git add -A && git commit -m Start`);
  }
  if (refusal !== null) throw new UserError(`git cannot use the repository at ${root}: ${refusal}`);
  if (inTheWay) {
    throw new UserError("A branch named whilly is in the way of whilly/…. Rename it: git branch -m whilly NEW-NAME");
  }
  if (identity === null) {
    throw new UserError(
      "git has no identity to commit with. Run:\n" +
        '  git config --global user.name "Your Name"\n  git config --global user.email you@example.com',
    );
  }
}
