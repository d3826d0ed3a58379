import type { Change, WorktreeStatus } from "../ports/git.ts";
import type { Conflict } from "./conflicts.ts";
import { entries, type RunGit } from "./run.ts";

/** How many fields come before the path, by kind of line: ordinary, unmerged, untracked. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

type Status = Omit<WorktreeStatus, "merging" | "unresolved"> & { conflicts: Conflict[] };

/** `git status` of a checkout or a worktree. The head of a branch with no commit yet is `(initial)`. */
export async function gitStatus(git: RunGit, folder: string): Promise<Status> {
  const shown = ["--branch", "--no-ahead-behind", "--no-renames", "-uall", "--ignored=matching"];
  const lines = entries(await git(folder, ["status", "--porcelain=v2", "-z", ...shown]));
  const header = (name: string) => lines.find((text) => text.startsWith(`# branch.${name} `))?.split(" ")[2] ?? "";
  const changes = lines.flatMap((text): Change[] => {
    const fields = text.split(" ");
    const skipped = FIELDS_BEFORE_PATH[fields[0] ?? ""];
    if (skipped === undefined) return [];
    const untracked = fields[0] === "?";
    const dirtySubmodule = !untracked && /^S.M/.test(fields[2] ?? "");
    return [
      {
        dirtySubmodule,
        path: fields.slice(skipped).join(" "),
        untracked,
        unstaged: untracked || fields[1]?.[1] !== ".",
      },
    ];
  });
  const ignored = lines.flatMap((text) => (text.startsWith("! ") ? text.slice(2) : []));
  const conflicts = lines.flatMap((text) => {
    const [kind, , , , , , , , ours = "", theirs = "", ...path] = text.split(" ");
    return kind === "u" ? { path: path.join(" "), ours, theirs } : [];
  });
  const branch = header("head") === "(detached)" ? null : header("head");
  return { ignored, branch, head: header("oid"), changes, conflicts };
}
