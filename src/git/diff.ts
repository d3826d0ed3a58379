import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sha } from "../core/events.ts";
import { inTemporaryFolder, orMissing } from "../system/disk.ts";
import { linkedGitFolder } from "../system/git-folder.ts";
import { confinedAround } from "./confined/layout.ts";
import { CaseRenames } from "./letter-case.ts";
import { asInput, entries, FROM_STDIN, gitRunner, line, type RunGit } from "./run.ts";

export interface Diff {
  /** The counts are null for a binary file. */
  files: { path: string; added: number | null; removed: number | null }[];
  patch: string;
}

/** The user's settings must not colour a patch, change its prefixes or run a program on it. */
const PLAIN = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/"];

export const diffCommits = (root: string, from: string, to: string): Promise<Diff> =>
  diffWith(gitRunner(), root, [from, to]);

/**
 * A worktree's files against a commit, new ones included, leaving out the paths that are not `wanted`. It works on a
 * copy of the index, because an agent may be using the real one.
 */
export function diffWorktree(folder: string, base: Sha, wanted: (path: string) => boolean): Promise<Diff> {
  return inTemporaryFolder("diff", async (scratch) => {
    const index = join(scratch, "index");
    const git = gitRunner({ GIT_INDEX_FILE: index });
    // A confined worktree's own index could be a link to any file.
    if (confinedAround(folder)) await git(folder, ["read-tree", "HEAD"]);
    else orMissing(() => copyFileSync(join(linkedGitFolder(folder) ?? folder, "index"), index));
    await (await CaseRenames.in(git, folder)).stage(wanted);
    const untracked = entries(await git(folder, ["ls-files", "-z", "--others", "--exclude-standard"])).filter(wanted);
    if (untracked.length > 0)
      await git(folder, ["add", "--intent-to-add", ...FROM_STDIN], { input: asInput(untracked) });
    const changed = entries(await git(folder, ["diff", "--name-only", "--no-renames", "-z", base, "--"]));
    const unwanted = changed.filter((path) => !wanted(path));
    if (unwanted.length > 0) {
      await git(folder, ["reset", "--quiet", base, ...FROM_STDIN], { input: asInput(unwanted) });
      const tracked = new Set(entries(await git(folder, ["ls-files", "-z"])));
      const input = asInput(unwanted.filter((path) => tracked.has(path)));
      await git(folder, ["update-index", "--skip-worktree", "-z", "--stdin"], { input });
    }
    return diffWith(git, folder, [base]);
  });
}

/** Two versions of a file as a unified diff; empty if they are the same. It needs no repository. */
export function diffTexts(name: string, before: string, after: string): Promise<string> {
  return inTemporaryFolder("diff", async (scratch) => {
    for (const [file, text] of Object.entries({ before, after })) writeFileSync(join(scratch, file), text);
    const patch = line(await gitRunner()(scratch, ["diff", "--no-index", ...PLAIN, "before", "after"], { allow: [1] }));
    return patch && `--- a/${name}\n+++ b/${name}\n${patch.slice(patch.indexOf("\n@@") + 1)}`;
  });
}

export async function diffWith(git: RunGit, folder: string, commits: string[]): Promise<Diff> {
  const [counts, patch] = await Promise.all([
    git(folder, ["diff", ...PLAIN, "--numstat", "-z", ...commits, "--"]),
    git(folder, ["-c", "core.quotePath=false", "diff", ...PLAIN, ...commits, "--"]),
  ]);
  const files = entries(counts).map((entry) => {
    const [added, removed, ...path] = entry.split("\t");
    const number = (text: string | undefined) => (text === "-" ? null : Number(text));
    return { path: path.join("\t"), added: number(added), removed: number(removed) };
  });
  return { files, patch: line(patch) };
}
