import type { TaskTarget } from "../../app/client.ts";
import { assertDefined } from "../../core/errors.ts";
import { asCommandLine, reword } from "../../core/messages/index.ts";
import type { Action, Message } from "../../core/messages/message.ts";
import type { TaskState } from "../../core/state.ts";
import type { TaskView } from "../../views/view.ts";
import type { Controls } from "../controls.ts";
import type { Binding } from "../keys.ts";
import type { Model } from "../model.ts";

type Selection = Model & { task: TaskState; view: TaskView };

interface TaskBinding extends Pick<Binding, "keys" | "does" | "effect"> {
  hint?(selection: Selection): string | false;
  /** A text follows the task's id in the answer. A message is a command's own. */
  whyNot?(selection: Selection): Message | string | false | null;
  run(controls: Controls, selection: Selection): void;
}

/** A key that needs a selected task. */
export function onTask({ hint, whyNot, run, ...about }: TaskBinding): Binding {
  const selection = (model: Model): Selection => ({
    ...model,
    task: assertDefined(model.task),
    view: assertDefined(model.view),
  });
  return {
    ...about,
    hint: (model) => hint?.(selection(model)) ?? false,
    whyNot(model) {
      if (!model.task) return "No task is selected.";
      const reason = whyNot?.(selection(model));
      if (!reason) return false;
      return typeof reason === "string" ? `${model.task.task} ${reason}` : reword(reason, asKey);
    },
    run: (controls, model) => run(controls, selection(model)),
  };
}

/** The keys that do what a message offers. */
const KEYS_FOR: Record<string, string> = { rerun: "e", cancel: ":cancel", permit: "y", deny: "b" };

const asKey = (action: Action): string => KEYS_FOR[action[0] ?? ""] ?? asCommandLine(action);

export const about = ({ plan, task }: TaskState): TaskTarget => ({ plan, id: task });
