import type { Step } from "../api/step.ts";
import { diagnose } from "../core/diagnose.ts";
import { listed } from "../core/text.ts";
import { seal, strayNote } from "./seal.ts";
import { WORDING } from "./wording.ts";

/** Hands the work to the landing queue. When it is refused, the agent gets the tree that it was tried against. */
export const landStep: Step = {
  async run(context) {
    const workspace = await context.workspace();
    const work = await context.once("seal", () => seal(workspace));
    if ("outcome" in work) return work;
    const verdict = await context.once("verdict", () => context.land(work));
    if (verdict.type === "landed") return { outcome: "ok", summary: verdict.commit ? undefined : "it changed nothing" };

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
