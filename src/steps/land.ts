import type { Step, StepContext } from "../api/step.ts";
import type { Sealed, Workspace } from "../api/workspace.ts";
import { diagnose } from "../core/diagnose.ts";
import type { StepResult } from "../core/pipeline.ts";
import { listed } from "../core/text.ts";
import { sentBack } from "./approve.ts";
import { seal, strayNote } from "./seal.ts";
import { WORDING } from "./wording.ts";

/** Hands the work to the landing queue. When it is refused, the agent gets the tree that it was tried against. */
export const landStep: Step = {
  lands: true,

  async run(context) {
    const workspace = await context.workspace();
    const work = await approvedWork(context, workspace);
    if ("outcome" in work) return work;
    const verdict = await context.once("verdict", () => context.land(work));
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

/** The work as it stands. If a person has approved another tree, they are asked about this one. */
async function approvedWork(context: StepContext, workspace: Workspace): Promise<Sealed | StepResult> {
  let approved = context.history.findLast(({ result }) => result.approved)?.result.approved;
  for (let asked = 0; ; asked++) {
    const work = await context.once(asked === 0 ? "seal" : `seal ${asked}`, () => seal(workspace));
    if ("outcome" in work || !approved || work.tree === approved) return work;
    const decision = await context.review(`again ${asked}`, { text: "It has changed since it was approved.", work });
    // With words, it goes back like a failed check: no wire of the review's own leads from here.
    if (decision.verdict !== "approved") return { ...sentBack(decision), ...(decision.text && { outcome: "fail" }) };
    approved = work.tree;
  }
}
