import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { CACHES } from "../core/caches.ts";
import { matcherOf } from "../core/review-flags.ts";
import { DOTENV_NAME, readSmall } from "./secret-store.ts";

/** These are watched for even where they are not there yet. */
const USUAL = [".env", ".env.local", ".whilly/local/setup.env"];
const PASSED_OVER = new Set([...CACHES, ".git", ".whilly", "whilly_logs"]);
const MOST_INCLUDED = 100;
/** A launch waits for no more of a huge tree than its top levels. The searches that fall due go through it all. */
const FOLDERS_AT_LAUNCH = 5000;
/** Between two searches lies this many times as long as the last one took. */
const REST_FACTOR = 50;

/** Finds a repository's dotenv files: by their names, and among the files that `.worktreeinclude` lists. */
export class DotenvFiles {
  readonly #found = new Set(USUAL);
  #dueAtMs = 0;

  /** `copies` are folders that hold the same files, perhaps in an older version. */
  constructor(
    private readonly root: string,
    private readonly copies: () => string[],
  ) {}

  /** Absolute paths, which need not exist. For a `launch` in some folder the search is made anew. */
  list(launch?: { cwd: string }): string[] {
    const startedAtMs = performance.now();
    if (startedAtMs >= this.#dueAtMs) {
      this.#search(Number.POSITIVE_INFINITY);
      this.#dueAtMs = startedAtMs + REST_FACTOR * (performance.now() - startedAtMs);
    } else if (launch) this.#search(FOLDERS_AT_LAUNCH);
    const folders = new Set([this.root, ...(launch ? [launch.cwd] : this.copies())]);
    return [...folders].flatMap((folder) => [...this.#found].map((path) => join(folder, path)));
  }

  #search(mostFolders: number): void {
    const patterns = readSmall(join(this.root, ".worktreeinclude")).split(/\r?\n/).filter(Boolean);
    const isIncluded = patterns.length > 0 ? matcherOf(patterns) : () => false;
    const folders = [""];
    let included = 0;
    for (const folder of folders) {
      for (const entry of entriesOf(join(this.root, folder))) {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) {
          if (!PASSED_OVER.has(entry.name) && folders.length < mostFolders) folders.push(path);
        } else if (DOTENV_NAME.test(entry.name) || (isIncluded(path) && included++ < MOST_INCLUDED)) {
          this.#found.add(path);
        }
      }
    }
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // It has gone, or is someone else's to read.
  }
}
