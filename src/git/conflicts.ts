import { join } from "node:path";
import { OUTER_MARKER } from "../core/conflict-markers.ts";
import { disk, lstat } from "../system/disk.ts";
import { stateFolderOf } from "./confined/layout.ts";
import { line, type RunGit } from "./run.ts";

/** An unmerged entry of the index, with each side's object. A side that lacks the file has zeros. */
export interface Conflict {
  path: string;
  ours: string;
  theirs: string;
}

const isAbsent = (object: string): boolean => /^0+$/.test(object);

/** `WorktreeStatus.unresolved`. An agent need not stage what it has edited, since a sandbox may keep it from the index. */
export async function unresolvedAmong(git: RunGit, folder: string, conflicts: Conflict[]): Promise<string[]> {
  const unresolved: string[] = [];
  for (const { path, ours, theirs } of conflicts) {
    const stats = lstat(join(folder, path));
    if (!stats) continue;
    const text = stats.isFile() ? (disk.read(join(folder, path)) ?? "") : null;
    if (text === null || OUTER_MARKER.test(text)) {
      unresolved.push(path);
      continue;
    }
    // Where git cannot mark a conflict it leaves one side, and only `git add` says that this side is the one wanted.
    const isAsLeft = line(await git(folder, ["hash-object", "--", path])) === (isAbsent(ours) ? theirs : ours);
    const mergedAtMs = lstat(join(stateFolderOf(folder) ?? folder, "MERGE_HEAD"))?.mtimeMs ?? Infinity;
    const isRewritten = !text.includes("\0") && stats.mtimeMs > mergedAtMs;
    if (isAsLeft && !isRewritten) unresolved.push(path);
  }
  return unresolved;
}
