import type { Step } from "../api/step.ts";
import { repeatsOfLast } from "../core/diagnose.ts";
import { oneLine, shorten } from "../core/text.ts";
import { brief, feedback } from "./prompt.ts";

/** One turn of the task's agent. While the agent is blocked or waits for an answer, the turn stays open. */
export const agentStep: Step = {
  async run(context) {
    const workspace = await context.workspace();
    // A conversation that has met the same failure twice is going in circles.
    const repeats = repeatsOfLast(context.history.map(({ result }) => result));
    const fresh = repeats > 0 && repeats % 2 === 0;
    const { status, message, final } = await context.turn(workspace, {
      brief: brief(context, workspace),
      feedback: feedback(context, workspace, fresh),
      fresh,
      // A reviewer's round is not an attempt.
      charged: context.previous?.outcome !== "rejected",
    });
    if (status !== "failed") {
      return { outcome: "ok", summary: status === "partial" ? "reported as partly done" : undefined, output: message };
    }
    const summary = shorten(oneLine(message), 300) || "reported as failed";
    return { outcome: "fail", summary, output: `The last attempt ended in failure. ${message}`.trim(), final };
  },
};
