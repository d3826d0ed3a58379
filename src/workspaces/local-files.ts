import { join, resolve } from "node:path";
import { isInside } from "../config/places.ts";
import type { LocalFile } from "../core/events.ts";
import { isUnder } from "../core/names.ts";
import { planOf } from "../core/queries.ts";
import { holdsAnySecret } from "../core/secrets.ts";
import type { WorkspaceState } from "../core/state.ts";
import type { Git, WorktreeStatus } from "../ports/git.ts";
import type { Disk } from "../ports/world.ts";
import { LOCAL_FOLDER } from "./own-tree/redirection.ts";
import type { Services } from "./services.ts";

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
    return [LOCAL_FOLDER, ...(this.backlog ? [this.backlog] : []), ...paths];
  }

  /** It belongs in the task's commit. */
  isWork(path: string): boolean {
    // git cannot commit a repository that lies inside the worktree.
    if (this.#isBacklog(path) || isUnder(LOCAL_FOLDER, path) || path.endsWith("/")) return false;
    const file = this.#find(path);
    return !file || (file.origin !== "copy" && !this.#isUntouched(file));
  }

  /** Any checkout that whilly prepares has it. */
  isExpected(path: string): boolean {
    const file = this.#find(path);
    return isUnder(LOCAL_FOLDER, path) || (file !== undefined && file.origin !== "check" && this.#isUntouched(file));
  }

  /** Removing it loses nothing. What appeared during a check could be a person's, so it never is. */
  isDisposable(path: string): boolean {
    return this.#isBacklog(path) || this.isExpected(path);
  }

  /** The copies of the person's files that someone has changed. git may ignore them, and they never land. */
  altered(): string[] {
    const isEdited = (file: LocalFile) =>
      file.origin === "copy" && this.#digest(file) !== null && !this.#isUntouched(file);
    return this.files.filter(isEdited).map(({ path }) => path);
  }

  /** Those of the changed paths that are the backlog's, and in which the agent has written more than statuses. */
  async annotated(git: Git, { head, changes }: WorktreeStatus): Promise<string[]> {
    const paths = changes.map(({ path }) => path).filter((path) => this.#isBacklog(path) && !this.#find(path));
    const committed = await Promise.all(paths.map((path) => git.textAt(head, path)));
    return paths.filter((path, at) => saysMore(this.disk.read(join(this.worktree, path)) ?? "", committed[at] ?? ""));
  }

  /** What the agent has written that would not land. The paths in `except` are taken care of. */
  async leftovers(git: Git, status: WorktreeStatus, redact: (text: string) => string, except: string[] = []) {
    const untouched = this.files.filter((file) => !file.path.endsWith("/") && this.#isUntouched(file));
    return git.leftovers(this.worktree, {
      except: [...(this.backlog ? [this.backlog] : []), ...untouched.map(({ path }) => path), ...except],
      besides: await this.annotated(git, status),
      isSecret: (text) => holdsAnySecret(text, redact),
    });
  }

  /** A backlog may be a folder. */
  #isBacklog(path: string): boolean {
    return this.backlog !== null && isUnder(this.backlog, path);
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

/** What an agent writes to tick its task off, with the numbers of a date. */
const TICK = /^(x|true|done|completed?|in|progress|\d+)$/i;

/** It goes by words, since an agent that ticks its task in JSON often lays the whole file out anew. */
function saysMore(text: string, earlier: string): boolean {
  const wordsIn = (each: string) => each.match(/[\p{L}\p{N}]+/gu) ?? [];
  const unmatched = new Map<string, number>();
  for (const word of wordsIn(text)) unmatched.set(word, (unmatched.get(word) ?? 0) + 1);
  for (const word of wordsIn(earlier)) unmatched.set(word, (unmatched.get(word) ?? 0) - 1);
  return [...unmatched].some(([word, times]) => times > 0 && !TICK.test(word));
}

export function localFilesOf(
  { world, places, journal }: Pick<Services, "places" | "journal"> & { world: { disk: Disk } },
  state: WorkspaceState,
): LocalFiles {
  const path = planOf(journal.state, state)?.path;
  const backlog = path !== undefined && isInside(places.root, resolve(places.root, path)) ? path : null;
  return new LocalFiles(world.disk, state.path, backlog, state.localFiles);
}

/** A new folder with more files than this, such as an unignored `node_modules`, is noted as one entry. */
const MANY_FILES = 200;

/** These new paths of a worktree, as single files and as whole folders. */
export async function byFolder(git: Git, worktree: string, paths: string[], origin: LocalFile["origin"]) {
  let files = paths;
  const folders: LocalFile[] = [];
  for (const folder of files.length > MANY_FILES ? await git.untrackedFolders(worktree) : []) {
    const rest = files.filter((path) => !path.startsWith(folder));
    if (files.length - rest.length <= MANY_FILES) continue;
    folders.push({ path: folder, origin, digest: String(files.length - rest.length) });
    files = rest;
  }
  return { files, folders };
}
