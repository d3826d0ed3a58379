import { statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Line } from "../../terminal/spans.ts";
import type { Facts, Model } from "../model.ts";

export interface Row {
  /** The selection stays with it when rows come, go or move. */
  key: string;
  task?: TaskState;
  /** The log that it is about, if that is not its task's latest. */
  log?: string;
  /** A heading among the rows, which cannot be selected. */
  caption?: string;
  /** What the filter searches. */
  text(): string;
}

export interface Drawing<R extends Row = Row> {
  title: string;
  aside?: Line;
  heading?: Line;
  linesPerRow?: number;
  row(row: R): Line[];
}

/** One of the panel's lists. `rows` is asked when the journal grows, and `drawing` for each frame. */
export interface Surface<R extends Row = Row> {
  /** Its name, and a shorter one if it has one. */
  names: string[];
  empty: string;
  /** It also shows the run's notices and, given room, its latest events. */
  summarises?: boolean;
  rows(facts: Facts): R[];
  drawing(model: Model, columns: number, height: number): Drawing<R>;
}

export type TaskRow = Row & { task: TaskState };

export const rowOf = (task: TaskState): TaskRow => ({
  key: task.task,
  task,
  text: () => `${task.task} ${task.spec.title} ${statusOf(task)} ${task.worker?.agent ?? ""}`,
});
