import { diagnose, symptomOf } from "../core/diagnose.ts";
import type { Step } from "../ports/step.ts";
import { MAX_REWRITES, offer, strayNote, takeRewrite } from "./seal.ts";
import { WORDING } from "./wording.ts";

/** Commits the work, and runs the required checks and then the optional ones on it, merged with what has landed. */
export const verifyStep: Step = {
  edits: false,

  async run(context) {
    if (context.checks.length + context.policy.optionalChecks.length === 0) return { outcome: "ok" };
    const workspace = await context.workspace();
    for (let run = 0; ; run++) {
      const work = await context.once(`offer ${run}`, () => offer(context, workspace, { beforeChecks: true }));
      if ("outcome" in work) return work;
      const { onto, failure, warnings } = await context.once(`verify ${run}`, () => context.verify(work));
      if (!failure) return { outcome: "ok", summary: warnings.join("; ") || undefined };
      if (failure.rewrite && run < MAX_REWRITES) {
        await context.once(`rewrite ${run}`, () => takeRewrite(workspace, onto, failure));
        continue;
      }
      if (onto) await context.once("merge", () => workspace.mergeIn(onto));
      const { redAlone, redInQueue } = WORDING[workspace.isolation];
      return {
        outcome: "fail",
        summary: `${onto ? "with the landed work, " : ""}${failure.summary}`,
        output: [onto ? redInQueue : redAlone, failure.output + strayNote(work)].filter(Boolean).join("\n\n"),
        diagnosis: diagnose(failure.output)?.name,
        symptom: symptomOf(failure.output),
      };
    }
  },
};
