import type { ListedTask } from "../core/backlog-edits.ts";
import type { Status } from "../core/task.ts";

export interface Backlog {
  format: string;
  tasks: ListedTask[];
  /** Documents that the backlog points to, as it spells them. */
  specFiles: string[];
}

/** A task that a person has whilly add. */
export interface NewTask {
  text: string;
  /** The ids of the tasks that it depends on. */
  after: string[];
}

/** One way of writing a backlog down. It works on text and touches no file. */
export interface BacklogFormat {
  name: string;
  /** Throws a `UserError` that names `file`, the line and the fix. */
  parse(text: string, file: string): Backlog;
  /** The same text with these tasks' statuses changed, and no other byte. */
  withStatuses(text: string, statuses: Map<string, Status>): string;
  /** The same text with one more pending task at its end, under an id that is not `taken`. */
  withTask(text: string, task: NewTask, taken: string[]): { text: string; id: string };
}

/** Where a plan's tasks come from and its statuses go. */
export interface Source {
  /** Relative to the repository's root. */
  path: string;
  /** Whether `read` could give something new. Cheap enough for every tick. */
  changed(): boolean;
  read(): Backlog;
  /** Reads another version of the same backlog, such as the committed one. */
  parse(text: string): Backlog;
  /** Writes all or nothing. Returns false, having written nothing, if the source has changed since `read`. */
  write(statuses: Map<string, Status>): boolean;
  /** Returns the new task's id, or null on the same terms as `write`. */
  add(task: NewTask, taken: string[]): string | null;
}
