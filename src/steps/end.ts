import { OUTCOMES, type Outcome } from "../core/pipeline.ts";
import { oneLine, shorten } from "../core/text.ts";
import type { Step } from "../ports/step.ts";

/** Does nothing but end on an outcome, as the case of a `switch` may want to. */
export const endStep: Step = {
  edits: false,
  params: {
    outcome: { enum: [...OUTCOMES], description: `One of ${OUTCOMES.join(", ")}` },
    message: { type: "string", description: "For the person, and for the next round", default: "" },
  },

  async run({ params }) {
    const output = String(params.message);
    return { outcome: params.outcome as Outcome, summary: shorten(oneLine(output), 300), output };
  },
};
