import { join } from "node:path";
import { assertDefined } from "../core/errors.ts";
import type { LocalFile, Sha } from "../core/events.ts";
import type { State, WorkspaceState } from "../core/state.ts";
import type { Sealed, Workspace } from "../ports/workspace.ts";
import type { Disk } from "../ports/world.ts";
import { BaseWorkspace } from "./base-workspace.ts";

/** whilly writes to the backlogs at any moment, so no snapshot holds them. */
export const backlogsOf = ({ plans }: State): string[] => [...plans.values()].map(({ path }) => path);

/** What a snapshot of a task's work leaves out: the backlogs, and new files that are as set-up or a check left them. */
export const notWork = (disk: Disk, state: State, { path: root, localFiles }: WorkspaceState): string[] => [
  ...backlogsOf(state),
  ...localFiles
    .filter(({ path, digest }) => digest && digest === disk.digest(join(root, path)))
    .map(({ path }) => path),
];

/** The user's own folder, as one job uses it. It is only ever read: commits are snapshots, kept apart from it. */
export class FolderWorkspace extends BaseWorkspace implements Workspace {
  readonly isolation = "none";

  /** The landed branch stands still while a task has the folder, so nothing is ever merged in. */
  mergeIn = async (): Promise<string[]> => [];

  /** The checks ran here, so the files are as they left them. */
  takeFiles = async (): Promise<void> => {};

  /** It is the person's checkout. */
  overlay = async (): Promise<string[]> => [];

  async seal(): Promise<Sealed> {
    const [tree, start] = await Promise.all([this.#snapshot(), this.#start()]);
    const commit = await this.services.world.git.commitTree(tree, [start], `Work on ${this.job.scope.task}\n`);
    return { commit, tree, base: start, unresolved: [], strays: [], foreignWork: [] };
  }

  /**
   * A snapshot cannot tell source from an earlier run's report. So a file counts the first time that it changes
   * under a check, and is taken for the checks' output from then on.
   */
  async changedSince(commit: Sha): Promise<string[]> {
    const outputs = new Set(this.state.localFiles.filter(({ digest }) => digest === null).map(({ path }) => path));
    const changes = await this.#folder.changes(commit, await this.#snapshot());
    const paths = changes.filter(({ path, added }) => !added && !outputs.has(path)).map(({ path }) => path);
    this.noteFiles(paths.map((path) => ({ path, origin: "check", digest: null })));
    return paths;
  }

  async changedFiles(): Promise<string[]> {
    return this.#differingFrom(await this.#start());
  }

  async addedFiles(): Promise<string[]> {
    return this.#addedSince(await this.#start());
  }

  undoSince = (commit: Sha): Promise<string[]> => this.#differingFrom(commit);

  async #differingFrom(commit: Sha): Promise<string[]> {
    return (await this.#folder.changes(commit, await this.#snapshot())).map(({ path }) => path);
  }

  async disownUntracked(since: Sha): Promise<void> {
    this.#disown("check", await this.#addedSince(since));
  }

  protected async changedPaths(): Promise<string[]> {
    return this.#addedSince(await this.#start());
  }

  protected async noteNew(origin: LocalFile["origin"], except: string[]): Promise<void> {
    const old = new Set(except);
    const added = (await this.changedPaths()).filter((path) => !old.has(path));
    this.#disown(origin, added);
  }

  get #folder() {
    return assertDefined(this.services.world.folder);
  }

  async #start(): Promise<Sha> {
    return assertDefined(this.plan.tip);
  }

  #snapshot(): Promise<Sha> {
    return this.#folder.snapshot(notWork(this.services.world.disk, this.services.journal.state, this.state));
  }

  async #addedSince(commit: Sha): Promise<string[]> {
    const changes = await this.#folder.changes(commit, await this.#snapshot());
    return changes.filter(({ added }) => added).map(({ path }) => path);
  }

  #disown(origin: LocalFile["origin"], paths: string[]): void {
    this.noteFiles(
      paths.map((path) => ({ path, origin, digest: this.services.world.disk.digest(join(this.path, path)) })),
    );
  }
}
