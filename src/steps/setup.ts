import type { Step } from "../api/step.ts";

/** Makes the task's workspace before anything is spent in it. */
export const setupStep: Step = {
  edits: false,

  async run(context) {
    await context.workspace();
    return { outcome: "ok" };
  },
};
