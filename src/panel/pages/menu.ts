import type { TaskState } from "../../core/state.ts";
import { sized, span } from "../../terminal/spans.ts";
import type { Page } from "../model.ts";
import { stillPage } from "./text.ts";

const NAME_COLUMNS = 11;

/** The actions that have a name in place of a key. One that does nothing now says why. */
export const menuPage = (
  entries: { name: string; does: string; whyNot: string | false }[],
  task: TaskState | undefined,
): Page => ({
  ...stillPage({ key: ":", title: task ? `Actions, with ${task.task} selected` : "Actions", task }, (columns) =>
    entries.map(({ name, does, whyNot }) =>
      sized(
        [
          ...sized([span(name, whyNot ? "quiet" : "bold")], NAME_COLUMNS),
          span(whyNot || does, whyNot ? "quiet" : undefined),
        ],
        columns,
      ),
    ),
  ),
  cursor: 0,
});
