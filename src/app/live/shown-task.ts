import { hasCode } from "../../core/messages/index.ts";
import { type ChoiceParams, choiceInWords } from "../../core/messages/needs.ts";
import { needOf, ownedBy, statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Need } from "../../core/task.ts";
import type { ReviewSheet } from "../../views/review-sheet.ts";
import { type TaskView, taskView } from "../../views/view.ts";
import type { Facts } from "./facts.ts";

export type ShownTask = TaskView & { interrupted?: boolean };

/** It is in progress, but no run drives it and nothing of it lives. A handoff goes on without either. */
export const isInterrupted = ({ state, live, lives }: Facts, task: TaskState): boolean =>
  !live && statusOf(task) === "in_progress" && !task.execution?.byPerson && !ownedBy(state.terminals, task).some(lives);

/** The task's view, with what the journal alone cannot tell. */
export const shownTask = (facts: Facts, task: TaskState): ShownTask => ({
  ...taskView(facts.state, task),
  interrupted: isInterrupted(facts, task),
});

/** The panel and the browser have their own ways to answer a request or a choice, so this leaves out the commands. */
export function textOfCall(call: Pick<Need, "text" | "request" | "code" | "params">): string {
  if (call.request) return `May it ${call.params?.wanted}?`;
  return hasCode(call, "choose_candidate") ? choiceInWords(call.params as ChoiceParams) : call.text;
}

/** What a review's page says first. */
export const textOfReview = (task: TaskState, { asks }: ReviewSheet): string =>
  textOfCall(needOf(task) ?? { text: asks });
