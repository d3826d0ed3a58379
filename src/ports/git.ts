import type { Sha } from "../core/events.ts";
import type { ChangedFile } from "../core/review-flags.ts";

export interface Change {
  /** A nested repository is one untracked path that ends in a slash. */
  path: string;
  untracked: boolean;
  /** The file differs from the index, so a commit would have to add it. */
  unstaged: boolean;
  /** A submodule with uncommitted changes of its own. */
  dirtySubmodule?: boolean;
}

export interface LeftoverTerms {
  /** Files that are nobody's work. */
  except: string[];
  /** Changed files that never land, and are somebody's work all the same. */
  besides: string[];
  /** Whether a file's text must stay out of git. */
  isSecret(text: string): boolean;
}

export interface Uncommitted {
  /** A wholly ignored folder, or a nested repository, is one path that ends in a slash. */
  path: string;
  kind: "changed" | "untracked" | "ignored";
}

export interface WorktreeStatus {
  /** Null on a detached HEAD. */
  branch: string | null;
  head: Sha;
  /** The commit being merged in, if a merge is in progress. */
  merging: Sha | null;
  changes: Change[];
  /** The files that git has as conflicting, and that hold a marker or are as git left them. */
  unresolved: string[];
  /** A wholly ignored folder is one entry. */
  ignored: string[];
}

export interface Branch {
  name: string;
  commit: Sha;
  /** The worktree that has it checked out. */
  checkout: string | null;
}

/** A worktree as git lists it. Its folder may have gone. */
interface ListedWorktree {
  path: string;
  /** Null on a detached HEAD. */
  branch: string | null;
  head: Sha;
  locked: boolean;
}

/** What an agent wrote in its worktree that is in none of its branch's commits. */
export interface Leftovers {
  files: string[];
  /** The tips of commits that are on no branch, and its stash's entries. */
  commits: Sha[];
  /** Why they cannot be kept in git; null if they can. */
  obstacle: string | null;
}

/** A commit as `git log` gives it. */
export interface LoggedCommit {
  id: Sha;
  parents: Sha[];
  message: string;
  /** The files in which it differs from its first parent. */
  paths: string[];
}

/** How a file in the person's checkout came to be as it is, where git and no editor has written it. */
export interface GitVersion {
  /** Its text before the change that a person meant, by a new commit or by hand. Null for a version that is an old one. */
  before: string | null;
}

/** The repository. Commits are always passed as SHAs, because a branch can move between two calls. */
export interface Git {
  /** A branch's commit, or HEAD's for null; null when there is no such branch. */
  tip(branch: string | null): Promise<Sha | null>;
  /** `tip(null)`, for those who keep asking. It starts no process while git is not used in the checkout. */
  head(): Promise<Sha | null>;
  hasCommit(commit: Sha): Promise<boolean>;
  treeOf(commit: Sha): Promise<Sha>;
  currentBranch(): Promise<string | null>;
  /** The best common ancestor of `commit` and a merge of the others. */
  mergeBase(commit: Sha, ...others: Sha[]): Promise<Sha | null>;
  mergeTrees(ours: Sha, theirs: Sha): Promise<{ tree: Sha; conflicts: string[] }>;
  changedFiles(from: Sha, to: Sha): Promise<ChangedFile[]>;
  /** What this commit changed, as a patch. */
  patchOf(commit: Sha): Promise<string>;
  /** `like` is a commit whose author it gets. Throws `SignerFailed` if it is to be signed and cannot be. */
  commitTree(tree: Sha, parents: Sha[], message: string, how?: { sign?: boolean; like?: Sha }): Promise<Sha>;
  /** Whether git is set to sign commits. */
  signs(): Promise<boolean>;
  /** The commits under `tip` and not under `base` that have no signature. */
  unsigned(tip: Sha, base: Sha): Promise<Sha[]>;
  /** The programs that git would run for a commit in the person's checkout. */
  hooks(): Promise<{ preCommit: string | null; commitMsg: string | null }>;
  /** Of the latest commits under this one, the newest first. */
  subjects(tip: Sha): Promise<string[]>;
  /** The ordinary files that a tree has at this path. */
  filesUnder(tree: Sha, path: string): Promise<string[]>;
  /** The tree with these paths as another has them. */
  graft(tree: Sha, from: Sha, paths: string[]): Promise<Sha>;
  /** The tree with its files at this path as `edit` leaves them, in a folder that stands for the tree's top. */
  editTree(tree: Sha, path: string, edit: (folder: string) => void): Promise<Sha>;
  /** Moves or, from null, creates a branch. Throws if it is no longer at `from`, or a person has it checked out. */
  moveBranch(branch: string, to: Sha, from: Sha | null): Promise<void>;
  /** Deletes the branch only if it is at this commit and checked out nowhere. */
  deleteBranch(branch: string, at: Sha): Promise<void>;
  /**
   * Fast-forwards a branch of the user's, with its checkout. Throws a `UserError` rather than overwrite a file. Edited
   * files at the path `spared` are no obstacle, and stay as they are.
   */
  fastForward(branch: string | null, to: Sha, from: Sha, spared?: string, how?: { hooks: boolean }): Promise<void>;
  /** Reserves a plan's branch names for this checkout. False if another checkout of the repository has them. */
  claim(plan: string): Promise<boolean>;
  /** Whether a plan of this name has ever run in this checkout. It outlasts the journal. */
  hasClaimed(plan: string): Promise<boolean>;
  /** Whether `claim` would refuse. It reserves nothing. */
  claimedElsewhere(plan: string): Promise<boolean>;
  /** The branches whose names start with this, which ends in a slash. */
  branches(prefix: string): Promise<Branch[]>;
  /** The plan's tasks that a commit under this one names in its trailers, which survive a rebase. */
  tasksUnder(plan: string, commit: Sha): Promise<Set<string>>;
  /** The commits under `tip` and under none of `without`, oldest first. With a `plan`, only those that name it. */
  log(tip: Sha, without: Sha[], plan?: string): Promise<LoggedCommit[]>;
  /** The newest commit under `tip` that the branch has ever been at, by its reflog; null if that is not known. */
  forkPoint(branch: string | null, tip: Sha): Promise<Sha | null>;
  /** A file's text in a commit; null if that has no such file. */
  textAt(commit: Sha, path: string): Promise<string | null>;
  /** A file's text at the HEAD of the user's own repository. */
  committedText(path: string): Promise<string | null>;
  /** Null if git has had no part in the file's text since the last look, with HEAD at `seenHead`. */
  gitVersion(path: string, last?: { seenHead: Sha | null; seenAtMs: number }): Promise<GitVersion | null>;
  /** Gives the commit a ref that starts with this name, and returns the ref. */
  keep(name: string, commit: Sha): Promise<string>;
  /** The refs that `keep` has made, each with its commit's subject. */
  keptRefs(): Promise<{ ref: string; commit: Sha; subject: string }[]>;
  dropKept(ref: string): Promise<void>;
  /** The untracked files and folders in the user's checkout that `.worktreeinclude` lists. */
  includedFiles(): Promise<string[]>;
  /** The ignored files and folders in the user's checkout that hold instructions for agents. */
  localInstructions(): Promise<string[]>;
  /** Those of these paths in the user's checkout that are untracked, ignored or changed. */
  uncommitted(paths: string[]): Promise<string[]>;
  /** The commit of the user's checkout, if it has one, and all there that differs from that. */
  checkoutStatus(): Promise<{ head: Sha | null; uncommitted: Uncommitted[] }>;

  worktrees(): Promise<ListedWorktree[]>;
  /** Null unless the folder is a whole worktree of this repository. */
  status(folder: string): Promise<WorktreeStatus | null>;
  /** The folders in a worktree that hold nothing tracked, each ending in a slash. */
  untrackedFolders(folder: string): Promise<string[]>;
  /** All in a worktree that git does not track, ignored or not. A folder with nothing tracked in it is one entry. */
  untracked(folder: string): Promise<string[]>;
  /** Notes that a worktree is set up, for a task with these words. What is written there later is somebody's work. */
  markPrepared(folder: string, words: string[][]): Promise<void>;
  /** The words that it was last marked with; null if it never was. */
  preparedFor(folder: string): Promise<string[][] | null>;
  leftovers(folder: string, terms: LeftoverTerms): Promise<Leftovers>;
  /** Makes a commit of HEAD with the leftover files, whose further parents are the leftover commits. */
  commitLeftovers(folder: string, leftovers: Leftovers, message: string): Promise<Sha>;
  /** Whether it is plainly a worktree of this repository on that branch. It is quick, and false leaves it to `status`. */
  isOn(folder: string, branch: string): Promise<boolean>;
  /** The submodules and nested repositories that `commit` has moved, since `base`, to a commit that no remote has. */
  unpushedLinks(folder: string, base: Sha, commit: Sha): Promise<string[]>;
  /** Makes or repairs a worktree. An existing branch is kept as it is; a new one starts `at`. */
  addWorktree(folder: string, branch: string | null, at: Sha, beforeCheckout?: () => Promise<unknown>): Promise<void>;
  removeWorktree(folder: string): Promise<void>;
  /** Links these worktrees to the repository again, where that has moved. */
  followMove(folders: string[]): Promise<void>;
  /** Points the branch at this commit, or at the worktree's HEAD, and checks it out. It overwrites no changed file. */
  attachHead(folder: string, branch: string, at?: Sha): Promise<void>;
  /** Commits the `add` paths and all that is staged, with the `pin` paths as they are in `base`. */
  commit(
    folder: string,
    what: { add: string[]; pin: string[]; base: Sha; status: WorktreeStatus; message: string },
  ): Promise<{ commit: Sha; tree: Sha }>;
  /** Puts tracked files back as HEAD, or this commit, has them. */
  restore(folder: string, paths: string[], commit?: Sha): Promise<void>;
  /** The tracked files in the folder that differ from this commit. */
  changedSince(folder: string, commit: Sha): Promise<string[]>;
  /** Returns the conflicting files. With any, the merge stays in progress. */
  merge(folder: string, commit: Sha): Promise<string[]>;
  /** Whether a file or a link among these untracked ones holds the worktree's own path. */
  namesItself(folder: string, entries: string[]): Promise<boolean>;
  /** Notes how these untracked files and folders are now, for `reset` to keep. */
  markInstalled(folder: string, entries: string[]): Promise<void>;
  /**
   * Makes a detached worktree hold exactly this commit. With `warm` it also keeps what was marked as installed, if all
   * of that is as it was, and returns whether it has.
   */
  reset(folder: string, commit: Sha, options?: { warm: boolean }): Promise<boolean>;
}

/** Its message is what the signer said. */
export class SignerFailed extends Error {}
