import type { Denial } from "../core/denials.ts";
import type { Isolation, Sha } from "../core/events.ts";
import type { Failing, Flake } from "../core/task.ts";

export interface WorkspaceCommand {
  /** Names this run within its step. After a restart the same key finds it running, or gives its recorded result. */
  key: string;
  /** The default is a pipeline's own `step`. */
  role?: "check" | "setup" | "step";
  name?: string;
  /** `optional` and `source` are for a check's record. */
  optional?: true;
  source?: string;

  /** A line for `/bin/sh`, from the user's settings, backlog or pipeline. */
  line: string;
  env?: Record<string, string>;
  /** Folders outside the workspace that a sandbox lets it write. */
  writes?: string[];
  /** 0 or none is no limit. */
  timeoutMs?: number;
  /** Once this holds, the command is ended and `Withdrawn` is thrown. */
  isMoot?(): boolean;
  /** The result is to have `printed`. */
  capture?: boolean;
}

export interface CommandResult {
  /** Null when it ran out of time or its terminal kept vanishing. */
  exitCode: number | null;
  /** How it ended, such as "exited with code 1". */
  ending: string;
  /** What is worth reading of what it printed, as plain text. */
  output: string;
  /** The names of the first tests that it shows as failing, and how many there are. */
  failing?: Failing;
  timedOut?: true;
  /** All of it, or its last 20,000 characters. */
  printed?: string;
  /** What the sandbox seems to have refused it. */
  denial?: Denial;
  /** The shell guard kept it from running. */
  blocked?: true;
  log: string;
}

export interface Sealed {
  commit: Sha;
  tree: Sha;
  /** The commit of the landed branch that the work stands on. */
  base: Sha;
  /** The files with a conflict that nobody has resolved. A merge that has any stays in progress. */
  unresolved: string[];
  /** Files that lie in the workspace but not in the commit, apart from copies, caches and what set-up made. */
  strays: string[];
  /** Files that lead to this workspace by its whole path, so that they work only while it is there. */
  tiedHere?: string[];
  /** Submodules and nested repositories with work that exists only here, which no commit of this one can carry. */
  foreignWork: string[];
}

/** The tracked files that checks have changed, as a formatter does. */
export interface Rewrite {
  paths: string[];
  /** The commit that was checked, and one that has the files as they were left. */
  checked: Sha;
  commit: Sha;
}

/** A checkout that a step works in. Steps reach files, commands and ports only through this. */
export interface Workspace {
  readonly isolation: Isolation;
  readonly path: string;
  readonly branch: string | null;
  /** Spec files that the task should read, relative to `path`. */
  readonly specFiles: string[];
  /** The variables for anything that runs here. */
  env(): Record<string, string>;
  /** The text of a file inside it; null if there is none. */
  read(path: string): string | null;
  /** Runs a command where it can be watched. */
  run(command: WorkspaceCommand): Promise<CommandResult>;
  /** Gives whoever works here all of a command's log to read, and returns the file. */
  shareLog(log: string): string;
  /** Records a check that has failed here and then passed, unless that is on record. */
  noteFlake(flake: Omit<Flake, "place">): void;
  /** Lays over a clean room what the person's checkout has beside its commit, and returns those paths. */
  overlay(): Promise<string[]>;
  /** Commits what was left uncommitted, apart from files that never land. `withConflicts` commits those too. */
  seal(message?: string, options?: { withConflicts: boolean }): Promise<Sealed>;
  /** Takes the rewritten files, if the work is still just as it was checked. */
  takeFiles(rewrite: Rewrite): Promise<void>;
  /** The files that the sealed work changes. */
  changedFiles(): Promise<string[]>;
  /** The changed files that are new, as of this sealed commit. */
  addedFiles(sealed: Sha): Promise<string[]>;
  /** The tracked files that differ from this commit. */
  changedSince(commit: Sha): Promise<string[]>;
  /** Keeps the files that have appeared since this seal out of later commits, unless someone changes or stages them. */
  disownUntracked(since: Sha): Promise<void>;
  /**
   * Merges the commit in, and returns the conflicting files. With any, the merge is left in progress. A lane's commit
   * is no new base, and comes with the files that were unresolved there.
   */
  mergeIn(commit: Sha, lane?: { unresolved: string[] }): Promise<string[]>;
  /** Undoes all since this seal in a further commit, and returns the files. In the user's own folder it only names them. */
  undoSince(commit: Sha): Promise<string[]>;
}

/** All that an agent's turn needs of the place that it runs in. */
export type WorkingDirectory = Pick<Workspace, "path" | "env">;

/** The `setup` command failed, so the workspace is not fit to work in. */
export class SetupFailed extends Error {
  constructor(
    summary: string,
    readonly output: string,
  ) {
    super(summary);
  }
}
