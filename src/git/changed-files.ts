import type { ChangedFile } from "../core/concerns.ts";
import type { Sha } from "../core/events.ts";
import { entries, type RunGit } from "./run.ts";

/** Past this many changed lines, only the paths are read. */
const MAX_LINES = 200_000;

// git takes a file over the threshold for a binary one, and prints none of its lines.
const DIFF = ["-c", "core.bigFileThreshold=1m", "diff-tree", "-r", "--no-renames"];

export async function changedFiles(git: RunGit, root: string, from: Sha, to: Sha): Promise<ChangedFile[]> {
  const fields = entries(await git(root, [...DIFF, "-z", "--raw", "--numstat", from, to]));
  // Two fields for each file, and then one more for each.
  const total = fields.length / 3;
  const counts = fields.slice(2 * total).flatMap((field) => field.split("\t", 2).map((n) => Number(n) || 0));
  const isReadable = counts.reduce((sum, n) => sum + n, 0) <= MAX_LINES;
  const patch = isReadable && total > 0 ? (await git(root, [...DIFF, "--unified=0", from, to])).out : "";
  const patches = patch.split(/(?:^|\n)diff --git /).slice(1);
  let next = 0;
  return Array.from({ length: total }, (_, index) => {
    const [status = "", path = ""] = fields.slice(2 * index, 2 * index + 2);
    // A file that changes its type has two patches.
    const own = patches.slice(next, next + (status.endsWith("T") ? 2 : 1));
    next += own.length;
    return { path, deleted: status.endsWith("D"), lines: isReadable ? linesOf(own) : null };
  });
}

function linesOf(patches: string[]): ChangedFile["lines"] {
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
