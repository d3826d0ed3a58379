import { awaitsMergeReview, inReview } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Controls } from "../controls.ts";
import type { Binding } from "../keys.ts";
import type { Model } from "../model.ts";
import { about, onTask } from "./on-task.ts";

type Selected = Model & { task: TaskState };

const notInReview = ({ task }: Selected) => !inReview(task) && "awaits no review. N adds a task, and K cancels one.";

/** The file and line under the cursor, if the review is open. */
export const placeOf = ({ page }: Model): string | undefined => page?.review?.placeAt(page.cursor ?? 0);

/** With the review open, the decision is on the commit that it shows, and at the line that is selected. */
export function decide({ ui, go }: Controls, model: Selected, command: string, text?: string): void {
  const { page, task } = model;
  const place = text && placeOf(model);
  const options = [...(page?.review ? ["--commit", page.review.commit] : []), ...(place ? [`--at=${place}`] : [])];
  const words = command === "comment" ? [...about(task), "-"] : [...(text ? ["--note", "-"] : []), ...about(task)];
  if (page?.review) ui.back();
  go.command("Deciding…", [command, ...options, ...words], text);
}

export const REVIEW_KEYS: Binding[] = [
  onTask({
    keys: ["a"],
    does: "Approve its change",
    hint: () => "approve",
    whyNot: notInReview,
    run(controls, model) {
      const approve = () => decide(controls, model, "approve");
      if (model.page?.review) approve();
      else
        controls.ui.confirm(`Approve ${model.task.task} without opening its review? Enter on it does that.`, approve);
    },
  }),
  onTask({
    keys: ["c"],
    does: "Request changes, at the selected line of its review if there is one",
    hint: () => "request changes",
    whyNot: notInReview,
    run: (controls, model) =>
      controls.ui.ask(
        `What should change ${placeOf(model) ? `at ${placeOf(model)}` : `in ${model.task.task}`}?`,
        "send back",
        (text) => decide(controls, model, "reject", text),
      ),
  }),
  onTask({
    keys: ["x"],
    does: "Reject it: the task is skipped, and its branch kept",
    hint: () => "reject",
    whyNot: (model) =>
      notInReview(model) || (awaitsMergeReview(model.task) && "has landed. c tells its agent what to change or undo."),
    run: (controls, model) =>
      controls.ui.confirm(`Reject ${model.task.task}? It is skipped, and its branch is kept.`, () =>
        decide(controls, model, "reject"),
      ),
  }),
];
