import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { leadsOut } from "../config/places.ts";
import { isCache } from "../core/caches.ts";
import { markedFiles } from "../core/conflict-markers.ts";
import { assertDefined } from "../core/errors.ts";
import type { Isolation, LocalFile, Sha } from "../core/events.ts";
import { sealSubject } from "../core/names.ts";
import type { ChangedFile } from "../core/review-flags.ts";
import type { WorkspaceState } from "../core/state.ts";
import { listed } from "../core/text.ts";
import { bridged, contains } from "../git/ancestry.ts";
import { describeLeftovers } from "../git/leftovers.ts";
import type { Leftovers, WorktreeStatus } from "../ports/git.ts";
import type { Rewrite, Sealed, Workspace } from "../ports/workspace.ts";
import { lstat } from "../system/disk.ts";
import { BaseWorkspace } from "./base-workspace.ts";
import { byFolder, type LocalFiles, localFilesOf } from "./local-files.ts";
import { layCheckoutOver } from "./overlay.ts";

const sealing = new WeakMap<WorkspaceState, LimitFunction>();

/** A git worktree, as one job uses it. */
export class Worktree extends BaseWorkspace implements Workspace {
  readonly isolation: Isolation = "worktree";

  /** What git ignores there, for one that has just been prepared. */
  async ignored(): Promise<string[]> {
    const isBare = this.services.settings.setup.length + this.state.localFiles.length === 0;
    return isBare ? [] : (await this.#status()).ignored;
  }

  seal(message = sealSubject(this.job.scope.task), { withConflicts } = { withConflicts: false }): Promise<Sealed> {
    // Branches that only read share a worktree, and git lets one command at its index.
    const inTurn = sealing.get(this.state) ?? pLimit(1);
    sealing.set(this.state, inTurn);
    return inTurn(() => this.#seal(message, withConflicts));
  }

  overlay(): Promise<string[]> {
    return layCheckoutOver(this.path, this.services);
  }

  async undoSince(commit: Sha): Promise<string[]> {
    if ((await this.seal()).commit === commit) return [];
    const paths = await this.changedSince(commit);
    await this.services.world.git.restore(this.path, paths, commit);
    await this.seal(`${sealSubject(this.job.scope.task)}\n\nUndo the changes of an agent that may only read.`);
    return paths;
  }

  async #seal(message: string, withConflicts: boolean): Promise<Sealed> {
    const { git } = this.services.world;
    const stuckThere = await this.#takeIn();
    const local = this.#local;
    const before = await this.#status();
    const base = await this.#baseOf(before);
    const { head, unresolved } = before;
    if (unresolved.length > 0 && !withConflicts)
      return { commit: head, tree: await git.treeOf(head), base, unresolved, strays: [], foreignWork: [] };
    const sealed = await git.commit(this.path, {
      add: before.changes.filter(({ path, unstaged }) => unstaged && local.isWork(path)).map(({ path }) => path),
      pin: local.pinned(),
      // A merge of the user's commits must not undo what those did to the backlog.
      base: this.plan.tasks.get(this.job.scope.task ?? "")?.spec.reconciles ?? base,
      status: before,
      message: `${message}\n`,
    });
    const [{ changes, ignored }, unpushed, files] = await Promise.all([
      sealed.commit === before.head ? before : this.#status(),
      git.unpushedLinks(this.path, base, sealed.commit),
      git.changedFiles(base, sealed.commit),
    ]);
    const left = changes.map(({ path }) => path);
    const newlyIgnored = ignored.filter(
      (path) => !isCache(path) && !path.startsWith(".whilly/") && !this.state.ignored.includes(path),
    );
    const strays = [...left, ...newlyIgnored].filter((path) => !local.isExpected(path));
    const dirty = changes.filter(({ path, dirtySubmodule }) => dirtySubmodule && !local.isExpected(path));
    return {
      ...sealed,
      base,
      unresolved: await this.#markedAmong(files, sealed.commit, base),
      tiedHere: files.flatMap((file) => (this.#leadsHere(file) ? file.path : [])),
      strays: [...new Set([...strays, ...local.altered()])],
      foreignWork: [...new Set([...stuckThere, ...unpushed, ...dirty.map(({ path }) => path)])],
    };
  }

  async #takeIn(): Promise<string[]> {
    const { loan } = this.state;
    return (loan && (await this.services.world.fleet?.takeIn(loan.lease))) || [];
  }

  /** A marker that could be a quotation is none in a file that a merge has changed. */
  async #markedAmong(files: ChangedFile[], commit: Sha, base: Sha): Promise<string[]> {
    const all = files.map(({ path }) => path);
    if (markedFiles(files, all).length === 0) return [];
    const merges = (await this.services.world.git.log(commit, [base])).filter(({ parents }) => parents.length > 1);
    return markedFiles(files, [...this.state.conflicts, ...merges.flatMap(({ paths }) => paths)]);
  }

  /** Whether it is a link into this worktree, or quotes a path in it. */
  #leadsHere({ path, lines }: ChangedFile): boolean {
    const here = `${this.path}/`;
    const quoted = ["'", '"', "`", "file://"].map((mark) => mark + here);
    return (lines?.added ?? []).some(
      ({ text }) =>
        quoted.some((start) => text.includes(start)) ||
        (text.startsWith(here) && lstat(join(this.path, path))?.isSymbolicLink()),
    );
  }

  /** The commit of the landed branch, as it is or as it was before a rewrite, that the work stands on. */
  async #baseOf({ head, merging }: WorktreeStatus): Promise<Sha> {
    const { git } = this.services.world;
    const { base, bridge } = this.state;
    const tip = assertDefined(this.plan.tip);
    const heads = merging ? [head, merging] : [head];
    // The agent may have aborted the merge that was to cross a rewrite.
    const isAborted =
      bridge && merging !== bridge && (await git.hasCommit(bridge)) && !(await contains(git, head, bridge));
    const isRewritten = !(await contains(git, tip, base)) && (await git.hasCommit(base));
    // It may also have merged or rebased by itself, so the base on record may be an old one.
    return (await git.mergeBase((isAborted && bridge) || (isRewritten ? base : tip), ...heads)) ?? base;
  }

  async takeFiles({ paths, commit, checked }: Rewrite): Promise<void> {
    const { git } = this.services.world;
    const differences = await git.changedFiles((await this.seal()).commit, checked);
    // What was checked may have the task's tick besides.
    if (!differences.some(({ path }) => this.#local.isWork(path))) await git.restore(this.path, paths, commit);
  }

  changedFiles(): Promise<string[]> {
    return this.changedSince(this.state.base);
  }

  async addedFiles(sealed: Sha): Promise<string[]> {
    const files = await this.services.world.git.changedFiles(this.state.base, sealed);
    return files.flatMap(({ path, added }) => (added ? path : []));
  }

  async changedSince(commit: Sha): Promise<string[]> {
    const local = this.#local;
    return (await this.services.world.git.changedSince(this.path, commit)).filter((path) => local.isWork(path));
  }

  async disownUntracked(): Promise<void> {
    const local = this.#local;
    const { changes } = await this.#status();
    const others = changes.filter(({ path, untracked }) => !untracked || local.isExpected(path));
    await this.noteNew(
      "check",
      others.map(({ path }) => path),
    );
  }

  async mergeIn(commit: Sha, lane?: { unresolved: string[] }): Promise<string[]> {
    const { git } = this.services.world;
    const underWay = (await this.#status()).merging;
    let target = underWay ?? commit;
    if (!underWay) {
      const { base } = await this.seal();
      if (!lane) target = await bridged(git, commit, base);
      await this.#clearWayFor(commit);
    }
    const conflicts = await git.merge(this.path, target);
    const marked = lane ? [...new Set([...this.state.conflicts, ...lane.unresolved, ...conflicts])] : conflicts;
    const isBridge = !lane && target !== commit && (await contains(git, target, commit));
    this.job.record({
      type: "workspace_merged",
      workspace: this.state.id,
      base: lane ? this.state.base : commit,
      conflicts: marked,
      ...(isBridge && { bridge: target }),
    });
    await this.copyIn();
    return conflicts;
  }

  /**
   * What would be lost if this worktree and its branch were removed now; null if nothing would. With `keep`, what the
   * agent wrote beside its commits is then put under a ref of its own.
   */
  async unlanded(landedSource: Sha, { keep = false } = {}): Promise<string | null> {
    const local = this.#local;
    const status = await this.#status();
    const { head, branch, changes, merging } = status;
    if (head !== landedSource) return "it has commits made after the task landed";
    if (branch !== this.branch) return `it has been switched to ${branch ?? "a detached HEAD"}`;
    if (merging) return "a merge is in progress in it";
    const dirty = changes.map(({ path }) => path).filter((path) => !local.isDisposable(path));
    const files = [...new Set([...dirty, ...local.altered()])];
    if (files.length > 0) return `it has files that did not land: ${listed(files, 5)}`;
    const { git, redact } = this.services.world;
    const leftovers = await local.leftovers(git, status, redact);
    if (keep && !leftovers.obstacle) await this.#keep(leftovers);
    return leftovers.obstacle;
  }

  async #keep(leftovers: Leftovers): Promise<void> {
    const { git, redact } = this.services.world;
    const { commits } = leftovers;
    const what = redact(describeLeftovers(leftovers));
    if (!what) return;
    const message = `${this.job.scope.task} did not land: ${what}\n\n${commits.join("\n")}\n`;
    const ref = await git.keep(this.state.id, await git.commitLeftovers(this.path, leftovers, message));
    this.job.record({ type: "work_kept", ref, what });
  }

  get #local(): LocalFiles {
    return localFilesOf(this.services, this.state);
  }

  async #status(): Promise<WorktreeStatus> {
    const status = await this.services.world.git.status(this.path);
    if (!status) throw new Error(`the worktree at ${this.path} has gone or is broken`);
    return status;
  }

  protected async changedPaths(): Promise<string[]> {
    return (await this.#status()).changes.map(({ path }) => path);
  }

  /** Copies the user's local files in: never over a file that is there, unless it is a spec file's committed version. */
  async copyIn({ specs: withSpecs } = { specs: true }): Promise<void> {
    const { git, disk, ownTree } = this.services.world;
    const [included, instructions, specs] = await Promise.all([
      git.includedFiles(),
      withSpecs ? git.localInstructions() : [],
      git.uncommitted(withSpecs ? this.specFiles : []),
    ]);
    const changed = specs.length > 0 ? await this.changedPaths() : [];
    const there = (path: string) =>
      disk.digest(join(this.path, path)) !== null || disk.list(join(this.path, path)).length > 0;
    const paths = [
      ...[...new Set([...included, ...instructions])].filter((path) => !there(path)),
      ...specs.filter((path) => !changed.includes(path)),
    ].filter((path) => !leadsOut(this.path, join(this.path, path)));
    // Noted first: a copy that the journal did not know of could land.
    this.#note("copy", paths, this.services.places.root);
    for (const path of paths) disk.copy(join(this.services.places.root, path), join(this.path, path));
    this.#note(
      "copy",
      paths.filter((path) => ownTree.turnCopy(this.path, path)),
      this.path,
    );
  }

  /** git refuses a merge that would overwrite an uncommitted file, even one of ours that can be made again. */
  async #clearWayFor(commit: Sha): Promise<void> {
    const { git, disk, redact } = this.services.world;
    const local = this.#local;
    const touched = new Set(await git.changedSince(this.path, commit));
    const status = await this.#status();
    const inTheWay = status.changes.filter(({ path }) => touched.has(path) && local.isDisposable(path));
    const files = await local.annotated(git, { ...status, changes: inTheWay });
    for (const file of files.map((path) => join(this.path, path))) disk.write(file, redact(disk.read(file) ?? ""));
    await this.#keep({ files, commits: [], obstacle: null });
    for (const { path, untracked } of inTheWay) if (untracked) disk.remove(join(this.path, path));
    await git.restore(
      this.path,
      inTheWay.flatMap(({ path, untracked }) => (untracked ? [] : [path])),
    );
  }

  protected async noteNew(origin: LocalFile["origin"], except: string[]): Promise<void> {
    const old = new Set(except);
    const made = (await this.changedPaths()).filter((path) => !old.has(path));
    const { files, folders } = await byFolder(this.services.world.git, this.path, made, origin);
    this.#note(origin, files, this.path, folders);
  }

  #note(origin: LocalFile["origin"], paths: string[], folder: string, more: LocalFile[] = []): void {
    const files = paths
      .map((path) => ({ path, origin, digest: this.services.world.disk.digest(join(folder, path)) }))
      .concat(more);
    this.noteFiles(files);
  }
}
