import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { CACHES } from "../core/caches.ts";
import { matcherOf } from "../core/review-flags.ts";
import { DOTENV_NAME, readSmall } from "./secret-store.ts";

/** These are watched for even where they are not there yet. */
const USUAL = [".env", ".env.local", ".whilly/local/setup.env"];
const PASSED_OVER = new Set([...CACHES, ".git", ".whilly", "whilly_logs"]);
/** A search goes level by level, so a huge tree loses only its deepest folders. */
const MOST = { folders: 5000, included: 100 };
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
    if (launch || startedAtMs >= this.#dueAtMs) {
      this.#search();
      this.#dueAtMs = startedAtMs + REST_FACTOR * (performance.now() - startedAtMs);
    }
    const folders = new Set([this.root, ...(launch ? [launch.cwd] : this.copies())]);
    return [...folders].flatMap((folder) => [...this.#found].map((path) => join(folder, path)));
  }

  #search(): void {
    const patterns = readSmall(join(this.root, ".worktreeinclude")).split(/\r?\n/).filter(Boolean);
    const isIncluded = patterns.length > 0 ? matcherOf(patterns) : () => false;
    const folders = [""];
    let included = 0;
    for (const folder of folders) {
      for (const entry of entriesOf(join(this.root, folder))) {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) {
          if (!PASSED_OVER.has(entry.name) && folders.length < MOST.folders) folders.push(path);
        } else if (DOTENV_NAME.test(entry.name) || (isIncluded(path) && included++ < MOST.included)) {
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
