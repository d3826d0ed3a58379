import fs from "node:fs";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import * as z from "zod";
import { disk, inTemporaryFolder, lstat, withFolder } from "../../system/disk.ts";
import { type ExecResult, exec } from "../../system/exec.ts";
import { readJson } from "../../system/json.ts";
import { largeFileId } from "../lfs.ts";
import { execInside } from "./inside.ts";
import type { Layout } from "./layout.ts";

const syncedSchema = z.object({
  /** The commit on which both repositories last agreed. */
  tip: z.string(),
  /** It changes when either may have moved. */
  stamp: z.string(),
  /** The names of the files whose objects have come home. */
  files: z.array(z.string()),
});
type Synced = z.output<typeof syncedSchema>;

/** Runs git on the person's repository. Nothing that is asked of it may read the worktree's files. */
export const gitOutside =
  ({ gitFolder }: Layout) =>
  (args: string[], options?: { inputFile?: string }): Promise<ExecResult> => {
    const settings = ["core.hooksPath=/dev/null", "core.fsmonitor=false"].flatMap((setting) => ["-c", setting]);
    const env = { GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_COMMON_DIR: undefined };
    return must(exec("git", ["--git-dir", gitFolder, ...settings, ...args], { ...options, cwd: gitFolder, env }));
  };

const turns = new Map<string, LimitFunction>();

/** Brings the task's objects and its branch home, or takes in a commit that a person has made there. */
export function sync(layout: Layout): Promise<void> {
  const inTurn = turns.get(layout.top) ?? pLimit(1);
  turns.set(layout.top, inTurn);
  return inTurn(syncNow, layout);
}

async function syncNow(layout: Layout): Promise<void> {
  const outside = gitOutside(layout);
  const known: Synced = readJson(layout.synced, syncedSchema) ?? { tip: "", stamp: "", files: [] };
  const stamp = stampOf(layout);
  const ref = /^ref: (.*)$/m.exec(disk.read(join(layout.gitFolder, "HEAD")) ?? "")?.[1] ?? "HEAD";
  const tipBy = async (result: Promise<ExecResult>) => (await result).out.trim();
  const ask = ["rev-parse", "--quiet", "--verify", `${ref}^{commit}`];
  // The branch is read before the objects are listed, so that all which it needs is among them.
  const [theirs, ours] =
    stamp === known.stamp
      ? [known.tip, known.tip]
      : await Promise.all([tipBy(outside(ask)), tipBy(execInside(layout, ["git", ...ask]))]);
  const files = objectFiles(layout);
  const seen = new Set(known.files);
  const fresh = files.filter((name) => !seen.has(name));
  if (stamp === known.stamp && fresh.length === 0) return;
  await bringObjects(layout, fresh);

  let tip = theirs;
  if (ours !== theirs && theirs === known.tip && /^[0-9a-f]+$/.test(ours)) {
    await outside(["rev-list", "--quiet", "--objects", ours, "--not", theirs]);
    await outside(["update-ref", "-m", "whilly", "--no-deref", ref, ours, theirs]);

    tip = ours;
  } else if (ours !== theirs) {
    // The files hold the work of both sides, and stay as they are.
    const script = 'git update-ref -m "taken in" --no-deref "$1" "$2" && git reset --quiet';
    await must(execInside(layout, ["sh", "-c", script, "sh", ref, theirs]));
  }
  // For a person who runs git in the worktree.
  if (tip !== theirs || !fs.existsSync(join(layout.gitFolder, "index"))) await outside(["read-tree", tip]);
  const outsideStamp = stampOf(layout).split(" ")[0];
  disk.write(layout.synced, JSON.stringify({ tip, files, stamp: `${outsideStamp} ${stamp.split(" ")[1]}` }));
}

/** A commit outside rewrites the index there, and each move inside is logged. */
function stampOf({ gitFolder, state }: Layout): string {
  const stamps = [join(gitFolder, "index"), join(state, "logs", "HEAD")].map(lstat);
  return stamps.map((stats) => `${stats?.size}:${stats?.mtimeMs}`).join(" ");
}

const LOOSE = /^objects\/([0-9a-f]{2})\/([0-9a-f]{38,62})$/;
const PACK = /^objects\/pack\/pack-[0-9a-f]+\.pack$/;
const LARGE = /^lfs\/objects\/\w\w\/\w\w\/([0-9a-f]{64})$/;

function objectFiles({ common }: Layout): string[] {
  const under = (path: string, depth: number): string[] =>
    depth === 0 ? [path] : disk.list(join(common, path)).flatMap((name) => under(`${path}/${name}`, depth - 1));
  const all = [...under("objects", 2), ...under("lfs/objects", 3)];
  return all.filter((name) => [LOOSE, PACK, LARGE].some((kind) => kind.test(name)));
}

/** They are read inside, where no link leads out, and named by their content outside, so that none can pass for another. */
async function bringObjects(layout: Layout, names: string[]): Promise<void> {
  const { shared } = layout;
  const loose = names.flatMap((name) => LOOSE.exec(name)?.slice(1).join("") ?? []);
  if (names.length === 0) return;
  await inTemporaryFolder("objects", async (scratch) => {
    const file = join(scratch, "next");
    const take = (argv: string[], input?: string) => must(execInside(layout, argv, { input, outputFile: file }));
    const read = (name: string) => take(["sh", "-c", 'cat "$(git rev-parse --git-common-dir)/$1"', "sh", name]);
    const unpack = () => gitOutside(layout)(["unpack-objects", "-q"], { inputFile: file });
    if (loose.length > 0) await take(["git", "pack-objects", "-q", "--stdout"], `${loose.join("\n")}\n`).then(unpack);
    for (const name of names.filter((each) => PACK.test(each))) await read(name).then(unpack);
    for (const name of names.filter((each) => LARGE.test(each) && !fs.existsSync(join(shared, each)))) {
      await read(name);
      if (!name.endsWith(await largeFileId(file))) continue;
      const draft = withFolder(join(shared, `${name}.${process.pid}`));
      fs.copyFileSync(file, draft);
      fs.renameSync(draft, join(shared, name));
    }
  });
}

async function must(running: Promise<ExecResult>): Promise<ExecResult> {
  const result = await running;
  if (result.code !== 0) throw new Error(`git could not bring work out of the sandbox: ${result.err}`);
  return result;
}
