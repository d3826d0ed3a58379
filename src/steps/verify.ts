import type { Step } from "../api/step.ts";
import { diagnose, isMissingDependency } from "../core/diagnose.ts";
import { shortHash } from "../core/names.ts";
import { runChecks } from "../landing/checks.ts";
import { seal, strayNote } from "./seal.ts";

/** A formatter among the checks, or a person's edit, voids one run. Checks that void every run are at fault. */
const MAX_RUNS = 3;

/** Commits the work and runs the required checks on it, in the task's own workspace, and then the optional ones. */
export const verifyStep: Step = {
  edits: false,

  async run(context) {
    const { checks, checkTimeoutMs: timeoutMs, checkReruns: reruns } = context;
    const { optionalChecks } = context.policy;
    if (checks.length + optionalChecks.length === 0) return { outcome: "ok" };
    const workspace = await context.workspace();
    let reranSetup = false;
    for (let run = 1; ; run++) {
      let justSealed = false;
      const work = await context.once(`seal ${run}`, () => {
        justSealed = true;
        return seal(workspace);
      });
      if ("outcome" in work) return work;
      const checked = await context.once(`checks ${run}`, async () => {
        const commands = checks.map(({ command }) => command);
        if (context.isProven(work.tree, commands)) return { failure: null, void: false, commands };
        const result = await runChecks(workspace, checks, { key: String(run), commit: work.commit, timeoutMs, reruns });
        // New files are the checks' own only if nobody else was at work since the seal: no edits, and no restart.
        if (!result.void && justSealed) await workspace.disownUntracked(work.commit);
        return { ...result, commands };
      });
      if (checked.void && run < MAX_RUNS) continue;
      const { failure } = checked;
      if (failure) {
        const diagnosis = diagnose(failure.output)?.name;
        const mayRerun = !reranSetup && !context.history.some(({ result }) => result.reranSetup);
        // The work may have added a dependency that the first set-up could not know of.
        if (mayRerun && isMissingDependency(diagnosis)) {
          reranSetup = true;
          if (await context.once("setup again", () => workspace.setUpAgain())) continue;
        }
        return {
          outcome: "fail",
          summary: failure.summary,
          output: failure.output + strayNote(work),
          diagnosis,
          reranSetup,
        };
      }
      // A quick job may be approved while its agent works, so the checks may have read a file that came after the seal.
      const { strays } = context.task.quick ? await workspace.seal() : work;
      // With strays about, the landing queue has to check the commit by itself.
      if (work.strays.length + strays.length === 0 && !work.stale) context.prove(work.tree, checked.commands);
      const warnings: string[] = [];
      for (const { command: line, ...check } of optionalChecks) {
        const key = `optional ${shortHash(line)}`;
        const { exitCode, ending } = await workspace.run({ ...check, key, role: "check", line, timeoutMs });
        if (exitCode !== 0) warnings.push(`optional check \`${check.name}\` ${ending}`);
      }
      if (optionalChecks.length > 0 && justSealed) await workspace.disownUntracked(work.commit);
      return { outcome: "ok", summary: warnings.join("; ") || undefined, reranSetup };
    }
  },
};
