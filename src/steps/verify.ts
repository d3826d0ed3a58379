import type { Step } from "../ports/step.ts";
import { MAX_REWRITES, offer, redResult, takeRewrite } from "./seal.ts";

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
      const remark = await context.blame(failure, onto ?? work.base);
      if (onto) await context.once("merge", () => workspace.mergeIn(onto));
      return redResult(workspace, work, failure, { remark, withLanded: onto !== null });
    }
  },
};
