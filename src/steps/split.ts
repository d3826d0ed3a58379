import { UserError } from "../core/errors.ts";
import { bullets, listed, shorten } from "../core/text.ts";
import { draftOf } from "../planning/drafts.ts";
import { split } from "../planning/questions/split.ts";
import { isOversized } from "../planning/rules.ts";
import type { Step, StepContext } from "../ports/step.ts";
import { triedIn } from "./prompt.ts";

/**
 * The decomposer. It puts two to five tasks in the place of one that looks oversized, or in a `catch` of one that has
 * run out of attempts. Otherwise it changes nothing, not even a failure.
 */
export const splitStep: Step = {
  edits: false,

  async run(context) {
    const { previous, task, planner, once } = context;
    const failure = previous?.outcome === "fail" ? previous : null;
    const isDue = failure ? !failure.final : isOversized(task);
    const ids = isDue && (await once("may", async () => planner.canSplit())) ? await partsOf(context, !!failure) : [];
    if (ids.length > 0) return { outcome: "skip", summary: `split into ${listed(ids)}`, outputs: { ids } };
    return failure
      ? { outcome: "fail", summary: failure.summary, output: failure.output, final: true }
      : { outcome: "ok" };
  },
};

async function partsOf({ task, planner, history, once, notice }: StepContext, hasFailed: boolean): Promise<string[]> {
  const notes = hasFailed
    ? `It has run out of attempts as one task. Its parts start from a clean checkout. This is how it went:\n\n${bullets(triedIn(history))}`
    : "It looks large, and has not been tried.";
  const reply = await once("parts", () => planner.ask(split({ task, notes })));
  try {
    if ("failure" in reply) throw new UserError(reply.failure);
    if (reply.value.parts.length > 0) return planner.split(reply.value.parts.map(draftOf));
    notice(`${task.id} stays whole. ${shorten(reply.value.reason, 300)}`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    notice(`${task.id} is not split: ${error.message}`);
  }
  return [];
}
