import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sha } from "../core/events.ts";
import type { GitVersion } from "../ports/git.ts";
import { gitFolderOf } from "../system/git-folder.ts";
import { line, type RunGit } from "./run.ts";

const LOCK = { pollMs: 20, polls: 100 };

/** `Git.gitVersion`. */
export async function gitVersion(
  git: RunGit,
  root: string,
  path: string,
  { seenHead, seenAtMs }: { seenHead: Sha | null; seenAtMs: number } = { seenHead: null, seenAtMs: Infinity },
): Promise<GitVersion | null> {
  const ask = (...args: string[]) => git(root, args, { allow: "any" });
  const textOf = async (name: string) => (await ask("cat-file", "blob", name)).out.replace(/^\uFEFF/, "");
  // git writes the files first and the index last.
  const lock = join(gitFolderOf(root), "index.lock");
  for (let polls = 0; polls < LOCK.polls && existsSync(lock); polls++) await sleep(LOCK.pollMs);

  const blob = line(await ask("hash-object", "--", path));
  const names = [blob, `HEAD:${path}`, `:${path}`];
  const [listing, edited] = await Promise.all([
    git(root, ["cat-file", "--batch-check=%(objectname)"], { input: `${names.join("\n")}\n`, allow: "any" }),
    // This goes by the times in the index, so it also tells a file that an editor has saved with git's own text.
    ask("diff-files", "--quiet", "--", path),
  ]);
  const [known, committed, staged] = listing.out.split("\n");
  const changerSince = async () =>
    seenHead && line(await ask("log", "-1", "--format=%H", `${seenHead}..HEAD`, "--", path));
  if (!blob) return null;
  if (known !== blob) {
    // The index has the time at which git last wrote the file. If that is news, the edit was made to git's version.
    const [, seconds, nanoseconds] =
      /mtime: (\d+):(\d+)/.exec((await ask("ls-files", "--debug", "--", path)).out) ?? [];
    const isPutBack = Number(seconds) * 1000 + Number(nanoseconds) / 1e6 > seenAtMs && staged === committed;
    return isPutBack && !(await changerSince()) ? { before: await textOf(`:${path}`) } : null;
  }
  // A stash that has been applied leaves the index as it was.
  if (staged !== blob) return { before: null };
  if (edited.code !== 0) return null;
  if (committed !== blob) {
    const isOld = line(await ask("log", "--all", "-1", "--format=%H", `--find-object=${blob}`, "--", path));
    return isOld ? { before: null } : null;
  }
  const changer = await changerSince();
  if (!changer || !seenHead) return { before: null };
  const isRewritten = (await ask("merge-base", "--is-ancestor", seenHead, "HEAD")).code !== 0;
  const older = isRewritten ? seenHead : `${changer}^`;
  if (line(await ask("rev-parse", `${older}:${path}`)) === blob) return { before: null };
  return { before: await textOf(`${older}:${path}`) };
}
