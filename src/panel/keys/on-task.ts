import { assertDefined } from "../../core/errors.ts";
import type { TaskState } from "../../core/state.ts";
import type { TaskView } from "../../views/view.ts";
import type { Controls } from "../controls.ts";
import type { Binding } from "../keys.ts";
import type { Model } from "../model.ts";

type Selection = Model & { task: TaskState; view: TaskView };

interface TaskBinding extends Pick<Binding, "keys" | "does"> {
  hint?(selection: Selection): string | false;
  /** It follows the task's id in the answer. */
  whyNot?(selection: Selection): string | false;
  run(controls: Controls, selection: Selection): void;
}

/** A key that needs a selected task. */
export function onTask({ keys, does, hint, whyNot, run }: TaskBinding): Binding {
  const selection = (model: Model): Selection => ({
    ...model,
    task: assertDefined(model.task),
    view: assertDefined(model.view),
  });
  return {
    keys,
    does,
    hint: (model) => hint?.(selection(model)) ?? false,
    whyNot(model) {
      if (!model.task) return "No task is selected.";
      const reason = whyNot?.(selection(model));
      return reason ? `${model.task.task} ${reason}` : false;
    },
    run: (controls, model) => run(controls, selection(model)),
  };
}

/** The end of a command line about this task. An id may start with a dash. */
export const about = ({ plan, task }: TaskState): string[] => ["--plan", plan, "--", task];
