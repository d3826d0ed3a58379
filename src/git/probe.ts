import { UserError } from "../core/errors.ts";
import { versionAtLeast } from "../core/text.ts";
import { entries, gitRunner, line } from "./run.ts";

/** The first with `merge-tree --write-tree`, which merges without touching a checkout. */
export const OLDEST_GIT = "2.38";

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

function requireVersion(version: string | null): void {
  if (version === null) throw new UserError(`git was not found on PATH. Install git ${OLDEST_GIT} or later.`);
  if (!versionAtLeast(version, OLDEST_GIT)) {
    throw new UserError(`${version} is too old. Install git ${OLDEST_GIT} or later.`);
  }
}

/** Throws unless git is new enough. */
export async function checkGit(folder: string): Promise<void> {
  const result = await gitRunner()(folder, ["--version"], { allow: "any" });
  requireVersion(result.code === 0 ? line(result) : null);
}

/** Throws unless git is new enough, and the repository has a commit and someone to commit as. */
export async function checkRepository(root: string): Promise<void> {
  const { version, unborn, refusal, inTheWay, identity } = await probeGit(root);
  requireVersion(version);
  if (unborn) {
    throw new UserError(
      `${root} has no commit yet, and tasks start from one. Run: git add -A && git commit -m Start\nOnly isolation = "none" needs no commit.`,
    );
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

/** Those that git does not ignore. A folder outside a repository has none. */
export const filesIn = async (folder: string): Promise<string[]> =>
  entries(
    await gitRunner()(folder, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { allow: "any" }),
  );

/** Makes a repository of this folder, with one commit. It has an identity of its own, so it needs none of the user's. */
export async function startRepository(folder: string, message: string): Promise<void> {
  const git = gitRunner();
  await git(folder, ["init", "--quiet", "--initial-branch=main"]);
  await git(folder, ["config", "user.name", "whilly demo"]);
  await git(folder, ["config", "user.email", "demo@example.com"]);
  await git(folder, ["add", "--all"]);
  await git(folder, ["commit", "--quiet", "--no-gpg-sign", "--message", message]);
}

export const gitVersionText = async (): Promise<string> =>
  line(await gitRunner()("/", ["--version"])).replace(/^git version /, "");
