import { cpSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { assertDefined } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import type { Git, WorktreeStatus } from "../ports/git.ts";
import { disk, inTemporaryFolder } from "../system/disk.ts";
import { stateFolderOf } from "./confined/layout.ts";
import { asInput, entries, FROM_STDIN, gitRunner, line } from "./run.ts";

const sha = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);

/** A worktree at one moment, with what is not committed and any merge in progress. */
export const snapshotSchema = z.object({
  /** It has the tree, and the other two as parents. With nothing uncommitted it is the head itself. */
  commit: sha,
  tree: sha,
  head: sha,
  merging: sha.nullable(),
  /** The index's entries for the files in conflict. */
  conflicts: z.array(z.string().regex(/^\d{6} [0-9a-f]+ [123]\t[^\0]+$/)),
});
export type Snapshot = z.output<typeof snapshotSchema>;

const BY_WHILLY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "whilly"],
    [`GIT_${who}_EMAIL`, "whilly@localhost"],
  ]),
);

const git = gitRunner(BY_WHILLY);

const commitOf = async (folder: string, tree: Sha, parents: Sha[]): Promise<Sha> =>
  line(
    await git(folder, ["commit-tree", "--no-gpg-sign", tree, ...parents.flatMap((parent) => ["-p", parent])], {
      input: "Work as it was saved\n",
    }),
  );

const standsAlike = (a: Snapshot, b: Snapshot): boolean =>
  a.head === b.head && a.merging === b.merging && `${a.conflicts}` === `${b.conflicts}`;

export const isSame = (a: Snapshot, b: Snapshot | null): boolean => a.tree === b?.tree && standsAlike(a, b);

/** It works on a copy of the index, since an agent may be using the real one. The `pinned` paths are as `base` has them. */
export async function takeSnapshot(
  { treeOf }: Pick<Git, "treeOf">,
  folder: string,
  { head, merging, changes }: WorktreeStatus,
  { isWork, pinned = [], base = head }: { isWork(path: string): boolean; pinned?: string[]; base?: Sha },
): Promise<Snapshot> {
  const headTree = await treeOf(head);
  const asCommitted = { commit: head, tree: headTree, head, merging, conflicts: [] };
  if (changes.length + pinned.length === 0 && !merging) return asCommitted;
  return inTemporaryFolder("snapshot", async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    copyWithTimes(join(assertDefined(stateFolderOf(folder)), "index"), env.GIT_INDEX_FILE);
    const conflicts = entries(await git(folder, ["ls-files", "--unmerged", "-z"], { env }));
    const add = [
      ...changes.flatMap(({ path, unstaged }) => (unstaged && isWork(path) ? path : [])),
      ...conflicts.map(pathIn),
    ];
    await git(folder, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      env,
      input: asInput(add),
    });
    if (pinned.length > 0)
      await git(folder, ["reset", "--quiet", base, ...FROM_STDIN], { env, input: asInput(pinned) });
    const tree = line(await git(folder, ["write-tree"], { env }));
    if (tree === headTree && !merging && conflicts.length === 0) return asCommitted;
    return { commit: await commitOf(folder, tree, merging ? [head, merging] : [head]), tree, head, merging, conflicts };
  });
}

/** By the index's own time git tells which files it must read again. */
const copyWithTimes = (from: string, to: string): void =>
  cpSync(from, to, { preserveTimestamps: true, dereference: true });

const pathIn = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);

interface Exchange {
  /** The worktree as it is. */
  current: Snapshot;
  /** What both sides last had. */
  agreed: Snapshot;
  incoming: Snapshot;
  /** Whose commits stand, if both have made some. The files of both are kept either way. */
  leads: "current" | "incoming";
}

/** Brings the other side's changes into the worktree. Files that are in neither snapshot are left alone. */
export async function takeInSnapshot(folder: string, { current, agreed, incoming, leads }: Exchange): Promise<void> {
  if (isSame(incoming, current) || isSame(incoming, agreed)) return;
  const tree = await mergedTree(folder, current, agreed, incoming);
  const keepsOwn = standsAlike(incoming, agreed) || (leads === "current" && !standsAlike(current, agreed));
  const { head, merging, conflicts } = keepsOwn ? current : incoming;
  await git(folder, ["read-tree", "--reset", current.tree]);
  await git(folder, ["read-tree", "--reset", "-u", "--no-recurse-submodules", current.tree, tree]);
  // By this word, commits that the move leaves behind are found and kept.
  if (head !== current.head) await git(folder, ["update-ref", "-m", "reset: as saved elsewhere", "HEAD", head]);
  const state = assertDefined(stateFolderOf(folder));
  for (const [name, text] of Object.entries({
    MERGE_HEAD: merging,
    MERGE_MSG: "Merge the work that has landed meanwhile",
  }))
    if (merging) disk.write(join(state, name), `${text}\n`);
    else disk.remove(join(state, name));
  if (conflicts.length === 0) return;
  const cleared = conflicts.map((entry) => `0 ${"0".repeat(head.length)} 0\t${pathIn(entry)}`);
  await git(folder, ["update-index", "-z", "--index-info"], { input: asInput([...cleared, ...conflicts]) });
}

/** Where both have changed the same lines, the file gets conflict markers. */
async function mergedTree(folder: string, current: Snapshot, agreed: Snapshot, incoming: Snapshot): Promise<Sha> {
  if (current.tree === agreed.tree) return incoming.tree;
  if (incoming.tree === agreed.tree || incoming.tree === current.tree) return current.tree;
  const base = await commitOf(folder, agreed.tree, []);
  const sides = await Promise.all([current, incoming].map(({ tree }) => commitOf(folder, tree, [base])));
  return assertDefined(
    entries(await git(folder, ["merge-tree", "--write-tree", "--no-messages", "-z", ...sides], { allow: [1] }))[0],
  );
}
