import type { Sha } from "../core/events.ts";

/** In the private repository, the branch that stands for the user's folder. It is every plan's base. */
export const FOLDER_BRANCH = "your-folder";

/** The user's folder, as the work tree of whilly's private repository. */
export interface Folder {
  /** The tree of its files as they are now, apart from ignored ones, whilly's own, and these. */
  snapshot(without: string[]): Promise<Sha>;
  /** The files that differ between two trees or commits. */
  changes(from: Sha, to: Sha): Promise<{ path: string; added: boolean }[]>;
  /** Moves `FOLDER_BRANCH`. No file changes. */
  mark(commit: Sha): Promise<void>;
  /**
   * Writes the change between two commits into the folder: all of it, or nothing if someone has changed any of its
   * files. Returns those. With `refill`, a file that has gone is not in the way. It is safe to repeat.
   */
  write(from: Sha, to: Sha, options: { refill: boolean }): Promise<string[]>;
  /** HEAD in the user's own repository, if there is one. */
  ownHead(): Promise<Sha | null>;
}
