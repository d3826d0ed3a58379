import { randomUUID } from "node:crypto";
import type { Sha } from "../core/events.ts";
import type { ChangedFile } from "../core/review-flags.ts";
import { endingIn } from "../system/attendant.ts";
import type { Objects } from "./objects.ts";
import { type AskGit, gitAttendant } from "./run.ts";

/** Past this many changed lines, only the paths are read. */
const MAX_LINES = 200_000;

// git takes a file over the threshold for a binary one, and prints none of its lines.
const DIFF = ["-c", "core.bigFileThreshold=1m", "diff-tree", "--stdin", "--no-commit-id", "-r", "--no-renames"];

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

/** Compares commits. */
export class Changes {
  readonly #paths: AskGit;
  readonly #patches: AskGit;
  /** git echoes a line that names no commit, which marks where its answer ends. */
  readonly #mark = `end ${randomUUID()}\n`;

  constructor(
    root: string,
    env: Record<string, string>,
    private readonly objects: Objects,
    private readonly sizesOf: (blobs: string[]) => Promise<Map<string, number>>,
  ) {
    this.#paths = gitAttendant(root, [...DIFF, "-z", "--raw", "--numstat"], env);
    this.#patches = gitAttendant(root, [...DIFF, "--unified=0"], env);
  }

  async paths(from: Sha, to: Sha): Promise<ChangedPath[]> {
    const fields = (await this.#compare(this.#paths, from, to)).split("\0").filter(Boolean);
    // Two fields for each file, and then one more for each.
    const total = fields.length / 3;
    return Array.from({ length: total }, (_, index) => {
      const [, mode = "", , id = "", status = ""] = fields[2 * index]?.split(" ") ?? [];
      const [added, removed] = fields[2 * total + index]?.split("\t", 2) ?? [];
      return {
        path: fields[2 * index + 1] ?? "",
        mode,
        id,
        status,
        lines: (Number(added) || 0) + (Number(removed) || 0),
        unread: added === "-",
      };
    });
  }

  async files(from: Sha, to: Sha): Promise<ChangedFile[]> {
    const paths = await this.paths(from, to);
    const isReadable = paths.reduce((sum, { lines }) => sum + lines, 0) <= MAX_LINES;
    const patch = isReadable && paths.length > 0 ? await this.#compare(this.#patches, from, to) : "";
    const patches = patch.split(/(?:^|\n)diff --git /).slice(1);
    const sizes = await this.sizesOf(paths.flatMap(({ id, unread, status }) => (unread && status !== "D" ? id : [])));
    let next = 0;
    return paths.map(({ path, status, id }) => {
      // A file that changes its type has two patches.
      const own = patches.slice(next, next + (status === "T" ? 2 : 1));
      next += own.length;
      const lines = isReadable ? linesOf(own) : null;
      return {
        path,
        added: status === "A",
        deleted: status === "D",
        lines,
        ...(sizes.has(id) && { bytes: sizes.get(id) }),
      };
    });
  }

  async #compare(ask: AskGit, from: Sha, to: Sha): Promise<string> {
    // Given a commit that it lacks, git would go on as if nothing had changed.
    const [older, newer] = [await this.objects.recall(from), await this.objects.recall(to)];
    if (!older || !newer) throw new Error(`git has no commit ${older ? to : from}`);
    if (older.tree === newer.tree) return "";
    const answer = await ask(`${newer.id} ${older.id}\n${this.#mark}`, endingIn(this.#mark));
    return answer.toString().slice(0, -this.#mark.length);
  }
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
