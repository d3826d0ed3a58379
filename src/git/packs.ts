import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { disk } from "../system/disk.ts";
import { largeFileId } from "./lfs.ts";
import { gitRunner, line } from "./run.ts";

// Commits on their way between two repositories: a pack of what the other lacks, and the LFS content that it names.

const git = gitRunner();

/** A smaller pack is unpacked, so that many saves do not make many packs. */
const MIN_KEPT_BYTES = 1024 * 1024;

const commonFolders = new Map<string, Promise<string>>();

function commonFolder(root: string): Promise<string> {
  const folder =
    commonFolders.get(root) ?? git(root, ["rev-parse", "--path-format=absolute", "--git-common-dir"]).then(line);
  commonFolders.set(root, folder);
  return folder;
}

/** Writes all that is under `commit` and under none of those that the other side `has`. */
export async function writePack(root: string, file: string, commit: Sha, has: Sha[]): Promise<void> {
  const known = await git(root, ["cat-file", "--batch-check"], { input: has.map((other) => `${other}\n`).join("") });
  const input = [commit, ...[...known.out.matchAll(/^(\w+) commit /gm)].map(([, other]) => `^${other}`), ""].join("\n");
  await git(root, ["pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout"], {
    input,
    outputFile: file,
  });
}

/** With `strict`, an object that is malformed or names a missing one is refused. */
export async function readPack(root: string, file: string, { strict }: { strict: boolean }): Promise<void> {
  const how = disk.size(file) < MIN_KEPT_BYTES ? ["unpack-objects", "-q"] : ["index-pack", "--stdin", "--fix-thin"];
  await git(root, [...how, ...(strict ? ["--strict"] : [])], { inputFile: file });
}

/** Where a shallow clone's history ends. */
export const shallowEnds = async (root: string): Promise<string> =>
  disk.read(join(await commonFolder(root), "shallow")) ?? "";

const largeFile = async (root: string, id: string): Promise<string> =>
  join(await commonFolder(root), "lfs", "objects", id.slice(0, 2), id.slice(2, 4), id);

/** The LFS content that the commit's tree names and this repository has, by its id. */
export async function largeFilesIn(root: string, commit: Sha): Promise<Map<string, string>> {
  if (!existsSync(join(await commonFolder(root), "lfs", "objects"))) return new Map();
  const ids = (await git(root, ["lfs", "ls-files", "--long", commit])).out.match(/^[0-9a-f]{64}/gm) ?? [];
  const files = await Promise.all(ids.map(async (id) => [id, await largeFile(root, id)] as const));
  return new Map(files.filter(([, file]) => existsSync(file)));
}

/** The file is named by what it holds, so that none can pass for another. */
export async function addLargeFile(root: string, file: string): Promise<void> {
  const target = await largeFile(root, await largeFileId(file));
  disk.copy(file, `${target}.${process.pid}`);
  renameSync(`${target}.${process.pid}`, target);
}

/** A worker's repository for one home. It has no checkout and no remote, and is harmless to make again. */
export async function makeStore(
  root: string,
  { like, settings, shallow }: { like: Sha; settings: Record<string, string>; shallow: string },
): Promise<void> {
  disk.makeFolder(root);
  await git(root, ["init", "--quiet", `--object-format=${like.length > 40 ? "sha256" : "sha1"}`]);
  // What has been sent once is not sent again, whether or not a branch still has it.
  for (const [key, value] of Object.entries({ ...settings, "gc.pruneExpire": "never", "commit.gpgSign": "false" }))
    await git(root, ["config", key, value]);
  if (shallow) disk.write(join(root, ".git", "shallow"), shallow);
}

export async function useLargeFiles(root: string): Promise<void> {
  const { code } = await git(root, ["lfs", "install", "--local", "--skip-repo"], { allow: "any" });
  if (code !== 0) throw new UserError("The repository uses Git LFS. Install git-lfs there.");
}

/** The settings by which a worker's commits and files come out as they would here. */
export async function carriedSettings(root: string): Promise<Record<string, string>> {
  const { out } = await git(root, ["config", "-z", "--get-regexp", "^(user\\.(name|email)|core\\.(autocrlf|eol))$"], {
    allow: [1],
  });
  return Object.fromEntries(
    out
      .split("\0")
      .filter(Boolean)
      .map((entry) => entry.split("\n")),
  );
}

/** The rules of `info/exclude`, which no commit carries. */
export const ownExcludes = async (root: string): Promise<string> =>
  disk.read(join(await commonFolder(root), "info", "exclude")) ?? "";
