import type { Sha } from "../core/events.ts";
import type { ChangedFile } from "../core/review-flags.ts";
import { entries, type RunGit, remembered } from "./run.ts";

/** Past this many changed lines, only the paths are read. */
const MAX_LINES = 200_000;

// git takes a file over the threshold for a binary one, and prints none of its lines.
const DIFF = ["-c", "core.bigFileThreshold=1m", "diff-tree", "-r", "--no-renames"];

interface ChangedPath {
  path: string;
  /** In the newer tree. */
  mode: string;
  id: string;
  /** git's letter for the kind of change. */
  status: string;
  lines: number;
  /** git takes it for binary. */
  unread: boolean;
}

export type Changes = ReturnType<typeof changesIn>;

/** Compares commits by their trees, so that work and its squashed commit are compared once. */
export function changesIn(git: RunGit, root: string, treeOf: (commit: Sha) => Promise<Sha>) {
  const paths = remembered(async (from: Sha, to: Sha) => (from === to ? [] : changedPaths(git, root, from, to)));
  const files = remembered(async (from: Sha, to: Sha) => withLines(git, root, await paths(from, to), [from, to]));
  return {
    paths: async (from: Sha, to: Sha) => paths(await treeOf(from), await treeOf(to)),
    files: async (from: Sha, to: Sha) => files(await treeOf(from), await treeOf(to)),
  };
}

async function changedPaths(git: RunGit, root: string, from: Sha, to: Sha): Promise<ChangedPath[]> {
  const fields = entries(await git(root, [...DIFF, "-z", "--raw", "--numstat", from, to]));
  // Two fields for each file, and then one more for each.
  const total = fields.length / 3;
  return Array.from({ length: total }, (_, index) => {
    const [, mode = "", , id = "", status = ""] = fields[2 * index]?.split(" ") ?? [];
    const [added, removed] = fields[2 * total + index]?.split("\t", 2) ?? [];
    const lines = (Number(added) || 0) + (Number(removed) || 0);
    return { path: fields[2 * index + 1] ?? "", mode, id, status, lines, unread: added === "-" };
  });
}

async function withLines(git: RunGit, root: string, paths: ChangedPath[], trees: Sha[]): Promise<ChangedFile[]> {
  const isReadable = paths.reduce((sum, { lines }) => sum + lines, 0) <= MAX_LINES;
  const patch = isReadable && paths.length > 0 ? (await git(root, [...DIFF, "--unified=0", ...trees])).out : "";
  const patches = patch.split(/(?:^|\n)diff --git /).slice(1);
  const unread = paths.flatMap(({ id, unread, status }) => (unread && status !== "D" ? id : []));
  const sizes = await sizesOf(git, root, unread);
  let next = 0;
  return paths.map(({ path, status, id }) => {
    // A file that changes its type has two patches.
    const own = patches.slice(next, next + (status === "T" ? 2 : 1));
    next += own.length;
    const lines = isReadable ? linesOf(own) : null;
    const size = sizes.has(id) && { bytes: sizes.get(id) };
    return { path, added: status === "A", deleted: status === "D", lines, ...size };
  });
}

async function sizesOf(git: RunGit, root: string, blobs: string[]): Promise<Map<string, number>> {
  if (blobs.length === 0) return new Map();
  const { out } = await git(root, ["cat-file", "--batch-check"], { input: `${blobs.join("\n")}\n` });
  return new Map([...out.matchAll(/^(\w+) blob (\d+)$/gm)].map(([, id = "", size]) => [id, Number(size)]));
}

export function linesOf(patches: string[]): ChangedFile["lines"] {
  const lines: ChangedFile["lines"] = { added: [], removed: [] };
  for (const patch of patches) {
    let number: number | null = null;
    for (const line of patch.split("\n")) {
      if (line.startsWith("@@")) number = Number(/\+(\d+)/.exec(line)?.[1]);
      else if (number !== null && line.startsWith("+")) lines.added.push({ number: number++, text: line.slice(1) });
      else if (number !== null && line.startsWith("-")) lines.removed.push(line.slice(1));
    }
  }
  return lines;
}
