import type { KnownTask, ListedTask, SeenStatus } from "../core/backlog-edits.ts";
import type { Reading, Status, Unit } from "../core/task.ts";
import type { NewTask, Revision } from "./format.ts";

export interface Backlog {
  format: string;
  unit: Unit;
  /** The unit that the format has when none is chosen. */
  ownUnit: Unit;
  tasks: ListedTask[];
  /** Documents that the backlog points to, as it spells them. */
  specFiles: string[];
  /** What was inferred: the order, and the joins. */
  notes: string[];
  /** What was passed over, or could be meant otherwise. A run says these too. */
  doubts: string[];
  /** Its format can hold a split or a merge of tasks. */
  isRewritable?: boolean;
  /** Whether an item, a parent or a task has this id. */
  has(id: string): boolean;
  /** What a task reads as once this status is written. */
  shown(status: Status): Status;
}

/** `known` lets a task with no id or status of its own keep those that the journal has. */
export type ReadOptions = Partial<Reading> & { known?: KnownTask[] };

/** A task's status. `items` are those that the work covered, where it has several. */
export interface StatusUpdate {
  status: Status;
  items?: string[] | undefined;
}

/** Where a plan's tasks come from and its statuses go. */
export interface Source {
  /** Relative to the repository's root. */
  path: string;
  /** It is in the checkout, where another branch has another version of it. */
  readonly isInCheckout?: boolean;
  /** For one that is no file: fetches its tasks, if that is due. */
  refresh?(): Promise<void>;
  /** More tasks may come, so a run that may wait does not end. */
  readonly isEndless?: boolean;
  /** Resolves once what was written has arrived. */
  drain?(): Promise<unknown>;
  /** Whether `read` could give something new. Cheap enough for every tick. */
  changed(): boolean;
  read(options?: ReadOptions): Backlog;
  /** Reads another version of the same backlog, such as the committed one. */
  parse(text: string, options?: ReadOptions): Backlog;
  /**
   * Writes all or nothing, and returns how every task then reads. Returns null, having written nothing, if the source
   * has changed since `read`, or must be left alone for now.
   */
  write(outcomes: Map<string, StatusUpdate>): Map<string, SeenStatus> | null;
  /** The same backlog in a folder that stands for the repository's root. Only one that git can hold has it. */
  copyIn?(folder: string): Source;
  /** Sets everything to pending. Returns false if the source has changed. */
  reset(): boolean;
  /** Returns the id of the task that the new item is, or is part of; null on the same terms. */
  add(task: NewTask, taken: string[]): string | null;
  /** The text as it was read and as these would leave it, with the ids that each brings in. Only a file has one. */
  revised?(revisions: Revision[], taken: string[]): { before: string; text: string; ids: string[][] };
  /** Puts that text in place. False if the source has changed since `read`. */
  replace?(text: string): boolean;
}
