import type { Step } from "../api/step.ts";
import { oneLine, shorten } from "../core/text.ts";
import { brief, feedback } from "./prompt.ts";

/** One turn of the task's agent. */
export const agentStep: Step = {
  async run(context) {
    const workspace = await context.workspace();
    const { status, message, byPerson } = await context.turn(workspace, {
      brief: brief(context, workspace),
      feedback: feedback(context),
      // A reviewer's round is not an attempt.
      charged: context.previous?.outcome !== "rejected",
    });
    const summary = shorten(oneLine(message), 300);
    switch (status) {
      case "complete":
        return { outcome: "ok" };
      case "partial":
        return { outcome: "ok", summary: "reported as partly done" };
      case "failed": {
        const output = `The last attempt ended in failure. ${message}`.trim();
        // A person who says "failed" does not want to be asked again.
        return { outcome: "fail", summary: summary || "reported as failed", output, final: byPerson };
      }
      case "blocked":
      case "human_loop":
        return { outcome: "needs_human", summary, blocked: status === "blocked" };
    }
  },
};
