import type { StepResult } from "../core/pipeline.ts";
import type { Decision } from "../core/task.ts";
import { listed } from "../core/text.ts";
import type { LandingVerdict, ReviewRequest, Step, StepContext } from "../ports/step.ts";
import type { Sealed, Workspace } from "../ports/workspace.ts";
import { unapproved, withAnswer } from "./review.ts";
import { MAX_REWRITES, offer, redResult, takeRewrite } from "./seal.ts";
import { WORDING } from "./wording.ts";

/** Hands the work to the landing queue, and puts it to a person for as long as the queue wants that. */
export const landStep: Step = {
  lands: true,
  takesComments: true,

  async run(context) {
    const workspace = await context.workspace();
    let rewrites = 0;
    for (let round = 0; ; round++) {
      const work = await context.once(`offer ${round}`, () => offer(context, workspace));
      if ("outcome" in work) return work;
      const verdict = await context.once(`verdict ${round}`, () => context.land(work));
      if (verdict.type === "landed") {
        const { commit } = verdict;
        const hasChange = commit && !(await context.changesNothing(work));
        return { outcome: "ok", summary: hasChange ? undefined : "it changed nothing", outputs: { commit } };
      }
      if (verdict.type === "red" && verdict.failure.rewrite && rewrites++ < MAX_REWRITES) {
        await context.once(`rewrite ${round}`, () => takeRewrite(workspace, verdict.onto, verdict.failure));
        continue;
      }
      if (verdict.type !== "unapproved") return sendBack(context, workspace, work, verdict);
      const refusal = await putToPerson(context, String(round), work, verdict.reason);
      if (refusal) return refusal;
    }
  },
};

/** For work that the queue has refused. The agent gets the tree that it was tried against. */
export async function sendBack(
  context: StepContext,
  workspace: Workspace,
  work: Sealed,
  verdict: LandingVerdict & { type: "conflict" | "red" },
): Promise<StepResult> {
  const { place } = WORDING[workspace.isolation];
  const remark = verdict.type === "red" ? await context.blame(verdict.failure, verdict.onto) : "";
  const conflicts = await context.once("merge", () => workspace.mergeIn(verdict.onto));
  if (verdict.type === "conflict") {
    const files = listed(conflicts.length > 0 ? conflicts : verdict.files, 30);
    const output =
      `Other tasks have landed since you began, and your change conflicts with theirs in: ${files}. ` +
      `A merge of their work is in progress in ${place}. Resolve the conflicts so that both changes keep ` +
      "their purpose, and do not abort the merge.";
    return { outcome: "fail", summary: `conflict in ${files}`, output };
  }
  return redResult(workspace, work, verdict.failure, { remark, withLanded: true });
}

/** Null if they approve. */
export async function putToPerson(
  context: StepContext,
  name: string,
  work: Sealed,
  reason: ReviewRequest["reason"],
): Promise<StepResult | null> {
  const asks = reason === "changed" ? "It has changed since it was approved." : "Its change waits for your review.";
  const decision = await context.review(name, { text: name === "0" ? withAnswer(context, asks) : asks, work, reason });
  return decision.verdict === "approved" ? null : asFailure(decision);
}

/** A note goes back as a failed check does, by whatever loop or wire the pipeline has for that. */
export function asFailure(decision: Decision): StepResult {
  const goesBack = decision.verdict === "rejected" && decision.text !== "";
  return { ...unapproved(decision), ...(goesBack && { outcome: "fail", sentBack: true }) };
}
