import { decide, revert } from "../../app/decisions.ts";
import { inReview, liveCommits } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Decision } from "../../core/task.ts";
import { isAttended } from "../../core/task-kinds.ts";
import type { Controls } from "../controls.ts";
import type { Binding } from "../keys.ts";
import type { Model } from "../model.ts";
import { SUMMARY_KEY, summaryPage, toWalk } from "../pages/summary.ts";
import { about, onTask } from "./on-task.ts";
import { noPlan } from "./why-not.ts";

type Selected = Model & { task: TaskState };

/** What the three keys are called, and what the last does, by what the task is. */
const WORDS = {
  offered: { a: "approve", c: "request changes", x: "reject", after: "It is skipped, and its branch is kept." },
  quick: { a: "land", c: "request changes", x: "drop", after: "Its agent is ended, and its branch is kept." },
  landed: { a: "keep", c: "fix", x: "revert", after: "That lands only if the checks pass without it." },
};

function wordsFor(task: TaskState) {
  if (task.execution) return isAttended(task) ? WORDS.quick : inReview(task) && WORDS.offered;
  return task.unreviewed.length + liveCommits(task).length > 0 && WORDS.landed;
}

const capital = (word: string) => word.replace(/^./, (first) => first.toUpperCase());

function reviewKey(
  key: "a" | "c" | "x",
  does: string,
  run: (controls: Controls, model: Selected, words: typeof WORDS.landed) => void,
) {
  return onTask({
    keys: [key],
    effect: key === "c" ? "asks" : "acts",
    does,
    // Every landed task could be kept, but only one that is being read is worth the footer's room.
    hint: ({ task, page }) =>
      Boolean(task.execution || inReview(task) || page?.review) && (wordsFor(task) || WORDS.landed)[key],
    whyNot: ({ task }) =>
      !wordsFor(task) &&
      `has no change to review. ${task.execution?.byPerson ? "f hands it back once it is done." : ":add adds a task, and :cancel cancels one."}`,
    run: (controls, model) => run(controls, model, wordsFor(model.task) || WORDS.landed),
  });
}

/** The file and line under the cursor, if the review is open. */
export const placeOf = ({ page }: Model): string | undefined => page?.review?.placeAt(page.cursor ?? 0);

/** Shows the first of these changes, or the morning's page once there is none. */
function walk({ ui, go }: Controls, [next, ...rest]: TaskState[]): void {
  if (next) go.openReview(next, rest);
  else ui.open(summaryPage());
}

/** With the review open, the decision is on the commit that it shows, and at the line that is selected. */
export function decideOn(
  controls: Controls,
  model: Selected,
  verdict: Decision["verdict"] | "revert",
  text?: string,
): void {
  const { page, task } = model;
  const seen = { commit: isAttended(task) ? undefined : page?.review?.commit, at: text && placeOf(model) };
  if (verdict === "revert")
    controls.go.command(`Checking the tree without ${task.task}…`, (client) => revert(client, about(task)));
  else controls.go.command("Deciding…", (client) => decide(client, { ...about(task), ...seen, verdict, text }));
  if (page?.review) controls.ui.back();
  if (page?.review?.rest) walk(controls, page.review.rest);
}

/** Enter begins the walk on the morning's page, and on the way leaves a change undecided. */
export const orOnSummary = (usual: Binding): Binding => ({
  ...usual,
  hint(model, columns) {
    if (model.page?.key === SUMMARY_KEY) return "go through";
    return model.page?.review?.rest ? "next" : (usual.hint?.(model, columns) ?? false);
  },
  whyNot: (model) => model.page?.key !== SUMMARY_KEY && (usual.whyNot?.(model) ?? false),
  run(controls, model, key) {
    const queue = model.page?.key === SUMMARY_KEY ? toWalk(model) : model.page?.review?.rest;
    if (queue) walk(controls, queue);
    else usual.run(controls, model, key);
  },
});

export const REVIEW_KEYS: Binding[] = [
  reviewKey("a", "Approve its change, land a quick job, or keep what it landed", (controls, model, words) => {
    const approve = () => decideOn(controls, model, "approved");
    if (model.page?.review) approve();
    else
      controls.ui.confirm(
        `${capital(words.a)} ${model.task.task}${words === WORDS.quick ? " as it stands" : " unread"}?`,
        approve,
      );
  }),
  reviewKey("c", "Request changes or a fix, at the selected line of its review if there is one", (controls, model) => {
    const where = placeOf(model) ? `at ${placeOf(model)}` : `in ${model.task.task}`;
    controls.ui.ask(`What should change ${where}?`, "send back", (text) => decideOn(controls, model, "rejected", text));
  }),
  reviewKey("x", "Reject it, keeping its branch, or revert what it landed", (controls, model, words) =>
    controls.ui.confirm(`${capital(words.x)} ${model.task.task}? ${words.after}`, () =>
      decideOn(controls, model, words === WORDS.landed ? "revert" : "rejected"),
    ),
  ),
];

export const SUMMARY: Binding = {
  keys: [SUMMARY_KEY],
  does: "What has landed, failed and waits; then go through the changes",
  hint: ({ running, plan, page }) => !running && !page && Boolean(plan?.ahead) && "review",
  whyNot: noPlan,
  run: ({ ui }) => ui.open(summaryPage()),
};
