import { completeHandoff } from "../../app/handoffs.ts";
import { cancel, check, rerun, send, settleGate, takeover } from "../../app/steering.ts";
import { assertDefined } from "../../core/errors.ts";
import { inReview } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { isLanded, plainStatus } from "../../core/task.ts";
import { isAttended } from "../../core/task-kinds.ts";
import { type TaskView, taskView } from "../../views/view.ts";
import type { Binding } from "../keys.ts";
import { detailPage } from "../pages/detail.ts";
import { about, onTask } from "./on-task.ts";
import { decideOn, orOnSummary, placeOf } from "./review.ts";

const noWorktree = ({ view }: { view: TaskView }) => !view.worktree && `is ${view.status} and has no worktree.`;

/** With a quick job, the agent is what the person wants to see. */
const isToRead = (task: TaskState) => inReview(task) && !isAttended(task);
const NO_TMUX = "has no pane, because this run has no tmux. l shows its output.";

export const TASK_KEYS: Binding[] = [
  {
    keys: ["n"],
    effect: "acts",
    does: "Go to the next task that needs you, the oldest call first",
    hint: ({ digest, task }) => digest.calls.some((call) => call !== task) && "needs you",
    whyNot: ({ digest }) => digest.calls.length === 0 && "Nothing needs you.",
    run({ ui, go }, { state }) {
      const task = ui.nextCall();
      const { agent } = taskView(state, task);
      go.turnTo(task.plan);
      ui.select(task);
      if (isToRead(task)) go.openReview(task);
      else if (agent && state.run?.session) go.goTo(task, agent);
      else ui.open(detailPage(task));
    },
  },
  orOnSummary(
    onTask({
      keys: ["enter"],
      does: "Open its review, or else go to its agent, where what you type steers it, or else show its detail",
      hint: ({ task, view, state, page }) =>
        isToRead(task) && !page?.review ? "review" : Boolean(view.agent && state.run?.session) && "go to agent",
      run({ ui, go }, { task, view, state, page }) {
        const terminal = state.run?.session && (view.agent ?? view.command);
        if (isToRead(task) && !page?.review) go.openReview(task);
        else if (terminal) go.goTo(task, terminal);
        else ui.open(detailPage(task));
      },
    }),
  ),
  onTask({
    keys: ["i"],
    effect: "asks",
    does: "Send its agent a message. In review it is a comment, and after a refusal the answer to the gate.",
    hint: ({ task, view }) => (inReview(task) && "comment") || (view.urgent ? "answer" : "send"),
    whyNot: ({ task, state }) => !inReview(task) && !task.refusal && send.whyNot(task, state),
    run(controls, model) {
      const { ui, go } = controls;
      const { task } = model;
      if (inReview(task))
        ui.ask(`Comment on ${placeOf(model) ?? task.task}:`, "ask", (text) =>
          decideOn(controls, model, "commented", text),
        );
      else if (model.view.need?.kind === "refused")
        ui.ask(`Answer for ${task.task}:`, "answer", (text) =>
          go.command("Answering…", (client) => settleGate(client, { ...about(task), text })),
        );
      else
        ui.ask(`Message for ${task.task}:`, "send", (text) =>
          go.command("Sending…", (client) => send(client, { ...about(task), text })),
        );
    },
  }),
  onTask({
    keys: ["f"],
    effect: "asks",
    does: "Report its handoff as finished; it is then checked and landed",
    hint: () => "finish",
    whyNot: ({ view }) => !(view.byPerson && view.need) && "has no open handoff. :takeover takes a task over.",
    run: ({ ui, go }, { task }) =>
      ui.ask(`What did you do for ${task.task}?`, "finish", (text) =>
        go.command("Reporting…", (client) =>
          completeHandoff(client, { ...about(task), result: { status: "complete", message: text } }),
        ),
      ),
  }),
  onTask({
    keys: ["e"],
    effect: "acts",
    does: "Retry it, with fresh attempts",
    hint: ({ view }) => ["failed", "skipped"].includes(view.status) && "retry",
    whyNot: ({ view, task }) => view.status === "pending" && !task.assignee && "is pending already.",
    run({ ui, go }, { task, view }) {
      const retry = () => go.command("Retrying…", (client) => rerun(client, about(task)));
      if (view.status === "failed" || view.status === "skipped") retry();
      else
        ui.confirm(
          isLanded(view.status)
            ? `${task.task} is ${plainStatus(view.status)}. Have it done again?`
            : `Start ${task.task} again with a new agent? Its work is kept.`,
          retry,
        );
    },
  }),
  onTask({
    keys: [":check"],
    does: "Run the checks in its worktree now",
    hint: ({ view }) => (view.byPerson || view.status === "failed") && "check",
    whyNot: ({ task, state, view }) =>
      view.command ? "is being checked or set up. :watch watches that." : check.whyNot(task, state),
    run: ({ go }, { task }) =>
      go.command(`Checking ${task.task}… :watch watches it.`, (client) => check(client, about(task))),
  }),
  onTask({
    keys: [":watch"],
    does: "Watch its running check or set-up",
    hint: () => "watch check",
    whyNot: ({ view, state }) => (view.command ? !state.run?.session && NO_TMUX : "has no check or set-up running."),
    run: ({ go }, { task, view }) => go.goTo(task, assertDefined(view.command)),
  }),
  onTask({
    keys: [":shell"],
    does: "Open a shell in its worktree",
    hint: ({ view }) => (view.byPerson || view.status === "failed") && "shell",
    whyNot: noWorktree,
    run: ({ go }, { task, view }) => go.openShell(task, assertDefined(view.worktree)),
  }),
  onTask({
    keys: [":try"],
    does: "Try it in a copy, with dev or a shell",
    whyNot: (selection) => !selection.task.landing && noWorktree(selection),
    run: ({ go }, { task }) => go.tryOut(task),
  }),
  onTask({
    keys: [":takeover"],
    does: "Take it over by hand, as a handoff",
    hint: ({ view }) => view.status === "failed" && "take over",
    whyNot: ({ task, state, view }) =>
      takeover.whyNot(task, state) ?? (view.byPerson && "is yours already. f reports it finished."),
    run: ({ ui, go }, { task, view }) =>
      ui.confirm(
        `Take ${task.task} over by hand?${view.agent ? " Its agent is ended, and its work is kept." : ""}`,
        () => go.command("Taking over…", (client) => takeover(client, about(task))),
      ),
  }),
  onTask({
    keys: [":cancel"],
    does: "Cancel it, keeping its work",
    whyNot: ({ task, state, view }) =>
      cancel.whyNot(task, state) ?? (view.status === "skipped" && !view.need && "is skipped already."),
    run: ({ ui, go }, { task }) =>
      ui.confirm(`Cancel ${task.task}? Its work is kept, and tasks that depend on it wait.`, () =>
        go.command("Cancelling…", (client) => cancel(client, about(task))),
      ),
  }),
];
