import type { Step } from "../ports/step.ts";

/** Puts the task to the shell guard, and makes the task's workspace before anything is spent in it. */
export const setupStep: Step = {
  edits: false,

  async run(context) {
    const refusal = context.guardTask();
    if (refusal) return { outcome: "fail", summary: refusal, final: true };
    await context.workspace();
    await context.catchUp();
    return { outcome: "ok" };
  },
};
