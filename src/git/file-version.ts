import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { GitVersion } from "../api/git.ts";
import type { Sha } from "../core/events.ts";
import { linkedGitFolder } from "./discover.ts";
import { line, type RunGit } from "./run.ts";

const LOCK = { pollMs: 20, polls: 100 };

/** `Git.gitVersion`. */
export async function gitVersion(
  git: RunGit,
  root: string,
  path: string,
  seenHead: Sha | null,
): Promise<GitVersion | null> {
  const ask = (...args: string[]) => git(root, args, { allow: "any" });
  // git writes the files first and the index last.
  const lock = join(linkedGitFolder(root) ?? join(root, ".git"), "index.lock");
  for (let polls = 0; polls < LOCK.polls && existsSync(lock); polls++) await sleep(LOCK.pollMs);

  const blob = line(await ask("hash-object", "--", path));
  const names = [blob, `HEAD:${path}`, `:${path}`];
  const [listing, edited] = await Promise.all([
    git(root, ["cat-file", "--batch-check=%(objectname)"], { input: `${names.join("\n")}\n`, allow: "any" }),
    // This goes by the times in the index, so it also tells a file that an editor has saved with git's own text.
    ask("diff-files", "--quiet", "--", path),
  ]);
  const [known, committed, staged] = listing.out.split("\n");
  if (!blob || known !== blob) return null;
  // A stash that has been applied leaves the index as it was.
  if (staged !== blob) return { before: null };
  if (edited.code !== 0) return null;
  if (committed !== blob) {
    const isOld = line(await ask("log", "--all", "-1", "--format=%H", `--find-object=${blob}`, "--", path));
    return isOld ? { before: null } : null;
  }
  const changer = seenHead && line(await ask("log", "-1", "--format=%H", `${seenHead}..HEAD`, "--", path));
  if (!changer) return { before: null };
  const isRewritten = (await ask("merge-base", "--is-ancestor", seenHead, "HEAD")).code !== 0;
  const older = isRewritten ? seenHead : `${changer}^`;
  if (line(await ask("rev-parse", `${older}:${path}`)) === blob) return { before: null };
  return { before: (await ask("cat-file", "blob", `${older}:${path}`)).out.replace(/^\uFEFF/, "") };
}
