import type { Step } from "../api/step.ts";
import { SetupFailed } from "../api/workspace.ts";

/** Makes the task's workspace before anything is spent in it. */
export const setupStep: Step = {
  async run(context) {
    try {
      await context.workspace();
      return { outcome: "ok" };
    } catch (error) {
      if (!(error instanceof SetupFailed)) throw error;
      return { outcome: "fail", summary: error.message, output: error.output, final: true };
    }
  },
};
