import type { LandingVerdict, Step, StepContext } from "../api/step.ts";
import type { Sealed, Workspace } from "../api/workspace.ts";
import { diagnose } from "../core/diagnose.ts";
import type { StepResult } from "../core/pipeline.ts";
import { listed } from "../core/text.ts";
import { askReview, unapproved } from "./review.ts";
import { seal, strayNote } from "./seal.ts";
import { WORDING } from "./wording.ts";

/** Hands the work to the landing queue. When it is refused, the agent gets the tree that it was tried against. */
export const landStep: Step = {
  lands: true,
  takesComments: true,

  async run(context) {
    const workspace = await context.workspace();
    const offered = await offer(context, workspace);
    if ("outcome" in offered) return offered;
    const { work, verdict } = offered;
    if (verdict.type === "landed") {
      return {
        outcome: "ok",
        summary: verdict.commit ? undefined : "it changed nothing",
        outputs: { commit: verdict.commit },
      };
    }

    const { place, redInQueue } = WORDING[workspace.isolation];
    const conflicts = await context.once("merge", () => workspace.mergeIn(verdict.onto));
    if (verdict.type === "conflict") {
      const files = listed(conflicts.length > 0 ? conflicts : verdict.files, 30);
      const output =
        `Other tasks have landed since you began, and your change conflicts with theirs in: ${files}. ` +
        `A merge of their work is in progress in ${place}. Resolve the conflicts so that both changes keep ` +
        "their purpose, and do not abort the merge.";
      return { outcome: "fail", summary: `conflict in ${files}`, output };
    }
    const { summary, output } = verdict.failure;
    return {
      outcome: "fail",
      summary: `with the landed work, ${summary}`,
      output: `${redInQueue}\n\n${output}${strayNote(work)}`,
      diagnosis: diagnose(output)?.name,
    };
  },
};

type Offered = { work: Sealed; verdict: Exclude<LandingVerdict, { type: "unapproved" }> };

/** Offers the work as it stands, and puts it to a person for as long as the queue wants that. */
async function offer(context: StepContext, workspace: Workspace): Promise<Offered | StepResult> {
  for (let round = 0; ; round++) {
    const work = await context.once(`seal ${round}`, () => seal(workspace));
    if ("outcome" in work) return work;
    const verdict = await context.once(`verdict ${round}`, () => context.land(work));
    if (verdict.type !== "unapproved") return { work, verdict };
    const { reason } = verdict;
    const text = reason === "changed" ? "It has changed since it was approved." : "Its change waits for your review.";
    const decision = await askReview(context, round, { text, work, reason });
    if (decision.verdict === "approved") continue;
    // A note goes back as a failed check does, by whatever loop or wire the pipeline has for that.
    const goesBack = decision.verdict === "rejected" && decision.text !== "";
    return { ...unapproved(decision), ...(goesBack && { outcome: "fail", sentBack: true }) };
  }
}
