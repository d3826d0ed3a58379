import type { Facts } from "../../app/live/facts.ts";
import type { TaskState } from "../../core/state.ts";
import type { Line } from "../../terminal/spans.ts";
import { textOfTask } from "../../views/surfaces.ts";
import type { Model } from "../model.ts";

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
  /** What stands between the title and the list. */
  preface?: Line[];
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
  /** The key of the row that is selected until the person chooses. With none, it is the top row, whichever that becomes. */
  first?(facts: Facts, rows: Row[]): string | undefined;
  drawing(model: Model, columns: number, height: number): Drawing<R>;
}

export type PanelTaskRow = Row & { task: TaskState };

export const rowOf = (task: TaskState): PanelTaskRow => ({ key: task.task, task, text: () => textOfTask(task) });

/** That of the oldest call, or else of a task at work, or else the top one. */
export const mostPressing: Surface["first"] = ({ digest: { calls, underWay } }, rows) => {
  const [wanted] = [...calls, ...underWay];
  return (rows.find(({ task }) => wanted && task === wanted) ?? rows.find(({ caption }) => !caption))?.key;
};
