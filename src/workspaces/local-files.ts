import { join } from "node:path";
import type { Disk } from "../api/world.ts";
import type { LocalFile } from "../core/events.ts";

/** Tells a task's work from the other files in its worktree: the backlog, copies, and what set-up and checks left. */
export class LocalFiles {
  readonly #byPath: Map<string, LocalFile>;
  readonly #folders: LocalFile[];

  /** `backlog` is the backlog's path in the worktree, or null if it lies outside the repository. */
  constructor(
    private readonly disk: Disk,
    private readonly worktree: string,
    private readonly backlog: string | null,
    private readonly files: LocalFile[],
  ) {
    this.#byPath = new Map(files.map((file) => [file.path, file]));
    this.#folders = files.filter((file) => file.path.endsWith("/"));
  }

  /** Paths that every commit holds as the base has them, even if the agent committed them itself. */
  pinned(): string[] {
    const paths = this.files
      .filter(({ path, origin }) => origin === "copy" || this.isExpected(path))
      .map(({ path }) => path);
    return this.backlog ? [this.backlog, ...paths] : paths;
  }

  /** It belongs in the task's commit. */
  isWork(path: string): boolean {
    // git cannot commit a repository that lies inside the worktree.
    if (path === this.backlog || path.endsWith("/")) return false;
    const file = this.#find(path);
    return !file || (file.origin !== "copy" && !this.#isUntouched(file));
  }

  /** Any checkout that whilly prepares has it, so a check that passes with it here proves the commit. */
  isExpected(path: string): boolean {
    const file = this.#find(path);
    return file !== undefined && file.origin !== "check" && this.#isUntouched(file);
  }

  /** Removing it loses nothing. What appeared during a check could be a person's, so it never is. */
  isDisposable(path: string): boolean {
    return path === this.backlog || this.isExpected(path);
  }

  /** Local files that someone has changed in a way that git's list of changed `paths` does not show by itself. */
  altered(paths: string[]): string[] {
    const editedCopy = (file: LocalFile) =>
      file.origin === "copy" && this.#digest(file) !== null && !this.#isUntouched(file);
    const grown = ({ path, digest }: LocalFile) =>
      path.endsWith("/") && digest !== null && paths.filter((other) => other.startsWith(path)).length > Number(digest);
    return this.files.filter((file) => editedCopy(file) || grown(file)).map(({ path }) => path);
  }

  #find(path: string): LocalFile | undefined {
    return this.#byPath.get(path) ?? this.#folders.find((folder) => path.startsWith(folder.path));
  }

  #isUntouched(file: LocalFile): boolean {
    return file.path.endsWith("/") || this.#digest(file) === file.digest;
  }

  #digest(file: LocalFile): string | null {
    return this.disk.digest(join(this.worktree, file.path));
  }
}
