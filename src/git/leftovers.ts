import { existsSync, lstatSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DEPENDENCIES, isCache } from "../core/caches.ts";
import type { Sha } from "../core/events.ts";
import { HUGE_BYTES } from "../core/review-flags.ts";
import { SECRET_FILE } from "../core/secrets.ts";
import { count, listed } from "../core/text.ts";
import type { Leftovers, LeftoverTerms } from "../ports/git.ts";
import { disk, inTemporaryFolder, lstat } from "../system/disk.ts";
import { linkedGitFolder } from "../system/git-folder.ts";
import { confinedAround } from "./confined/layout.ts";
import { privateStash } from "./own-state.ts";
import { asInput, entries, gitRunner, line, type RunGit } from "./run.ts";
import { untracked, walk } from "./untracked.ts";

const MAX = { files: 2000, bytes: 50 * 2 ** 20 };
/** More changed files than this among the installed packages are an installer's doing. */
const MAX_PATCHED = 20;
/** By one of these, a folder is a tool's: a cache, a virtual environment or a report of coverage. */
const TOOL_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg", "lcov.info", "coverage-final.json", "clover.xml", "coverage_html.js"];
const TOOL_OUTPUT =
  /^(coverage\/tmp|htmlcov)$|(^|\/)(\.whilly|lcov-report|[^/]*\.(egg-info|tsbuildinfo|pyc))$|^\.husky\/_$/;

/** In a worktree's git folder. Its time is when the set-up ended. */
export const preparedFile = (folder: string): string => join(linkedGitFolder(folder) ?? folder, "whilly-prepared");

/** `Git.leftovers`. */
export async function leftoversIn(
  git: RunGit,
  folder: string,
  { except, besides, isSecret }: LeftoverTerms,
): Promise<Leftovers> {
  const [written, commits] = await Promise.all([writtenFiles(git, folder), strandedCommits(git, folder)]);
  for (const path of except) written.delete(path);
  for (const path of besides) written.set(path, lstatSync(join(folder, path)));
  const files = [...written.keys()].sort();
  const where = (holds: (path: string, stats: Stats) => boolean) =>
    listed(
      [...written].flatMap(([path, stats]) => (holds(path, stats) ? path : [])),
      5,
    );
  const bytes = [...written.values()].reduce((sum, { size }) => sum + size, 0);
  const obstacle = (): string | null => {
    if (files.length > MAX.files || bytes > MAX.bytes) return `it has too much that did not land: ${listed(files, 5)}`;
    const large = where((_, stats) => stats.isDirectory() || stats.size > HUGE_BYTES);
    if (large) return `it has large files or repositories that did not land: ${large}`;
    const secret = where(
      (path, stats) => stats.isFile() && (SECRET_FILE.test(path) || isSecret(disk.read(join(folder, path)) ?? "")),
    );
    return secret ? `it has files that did not land, and may hold secrets: ${secret}` : null;
  };
  return { files, commits, obstacle: obstacle() };
}

/** What has been written since the set-up and is hidden from `git status`. A nested repository is one entry. */
async function writtenFiles(git: RunGit, folder: string): Promise<Map<string, Stats>> {
  const preparedAtMs = lstat(preparedFile(folder))?.mtimeMs ?? 0;
  const [others, index] = await Promise.all([untracked(git, folder), git(folder, ["ls-files", "-z", "-v"])]);
  // A tag in lower case is for assume-unchanged, and S for skip-worktree.
  const hidden = entries(index).flatMap((entry) => (/^[a-zS] /.test(entry) ? entry.slice(2) : []));
  const written = new Map<string, Stats>();
  const patched = new Map<string, Stats>();
  await walk(folder, [...others, ...hidden], (path, stats) => {
    const isNew = stats.ctimeMs > preparedAtMs;
    const has = (name: string) => stats.isDirectory() && existsSync(join(folder, path, name));
    const isInstalled = path.split("/").some((name) => DEPENDENCIES.includes(name));
    if (isInstalled) {
      // A package that was installed since, or a tool's cache among them, is nobody's work.
      const isPackage =
        DEPENDENCIES.includes(basename(path)) || !(isCache(basename(path)) || basename(path)[0] === ".");
      if (stats.isFile() && isNew && isPackage && !DEPENDENCIES.includes(basename(dirname(path))))
        patched.set(path, stats);
      return isPackage && stats.birthtimeMs <= preparedAtMs;
    }
    if (isCache(path) || TOOL_OUTPUT.test(path) || TOOL_MARKS.some(has)) return false;
    const isRepository = has(".git") && (lstat(join(folder, path, ".git"))?.ctimeMs ?? 0) > preparedAtMs;
    if (isRepository || (isNew && (stats.isFile() || stats.isSymbolicLink()))) written.set(path, stats);
    return !isRepository && basename(path) !== ".git";
  });
  return patched.size > MAX_PATCHED ? written : new Map([...written, ...patched]);
}

/** The stash's entries, and the commits that a checkout, a reset or a rebase left behind, unless HEAD has all that they changed. */
async function strandedCommits(git: RunGit, folder: string): Promise<Sha[]> {
  const moves = entries(
    await git(folder, ["log", "-z", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"], { allow: "any" }),
  );
  const commitOf = (move: string) => move.replace(/ .*/s, "");
  const left = moves.slice(1).filter((_, index) => /^\w+ (checkout:|reset:|[^:]*\(start\):)/.test(moves[index] ?? ""));
  const madeHere = new Set(moves.filter((move) => /^\w+ commit\b/.test(move)).map(commitOf));
  // In any other worktree, that stash would be the person's.
  const stashed = confinedAround(folder) ? entries(await git(folder, ["stash", "list", "-z", "--format=%H"])) : [];
  const candidates = new Set([...left.map(commitOf), ...privateStash(folder), ...stashed]);
  const stranded: Sha[] = [];
  for (const commit of candidates) {
    // Nobody would look for the agent's work on a branch that the agent has named.
    const holders = madeHere.has(commit) ? ["--branches=whilly/*"] : ["--branches", "--remotes", "--tags"];
    if (!(await git(folder, ["rev-list", "-1", commit, "--not", "HEAD", ...holders], { allow: "any" })).out) continue;
    const merged = await git(folder, ["merge-tree", "--write-tree", "HEAD", commit], { allow: "any" });
    const hasUntracked =
      (await git(folder, ["rev-parse", "--quiet", "--verify", `${commit}^3`], { allow: [1] })).code === 0;
    if (hasUntracked || line(merged) !== line(await git(folder, ["rev-parse", "HEAD^{tree}"]))) stranded.push(commit);
  }
  return stranded;
}

/** `Git.commitLeftovers`. It works on an index of its own, which hides no file. */
export function commitLeftovers(
  env: Record<string, string>,
  folder: string,
  { files, commits }: Leftovers,
  message: string,
): Promise<Sha> {
  return inTemporaryFolder("keep", async (scratch) => {
    const git = gitRunner({ ...env, GIT_INDEX_FILE: join(scratch, "index") });
    await git(folder, ["read-tree", "HEAD"]);
    await git(folder, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input: asInput(files) });
    const tree = line(await git(folder, ["write-tree"]));
    const parents = ["HEAD", ...commits].flatMap((parent) => ["-p", parent]);
    return line(await git(folder, ["commit-tree", tree, ...parents], { input: message }));
  });
}

/** Empty if there are none. */
export const describeLeftovers = ({ files, commits }: Leftovers): string =>
  [listed(files, 5), commits.length > 0 && `${count(commits.length, "commit")} off its branch`]
    .filter(Boolean)
    .join(" and ");
