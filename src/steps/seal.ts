import { diagnose, symptomOf } from "../core/diagnose.ts";
import type { Sha } from "../core/events.ts";
import type { StepResult } from "../core/pipeline.ts";
import { describeConcerns } from "../core/review-flags.ts";
import { bullets, listed } from "../core/text.ts";
import type { Failure, StepContext } from "../ports/step.ts";
import type { Sealed, Workspace } from "../ports/workspace.ts";
import { WORDING } from "./wording.ts";

/** A formatter among the checks rewrites files once or twice. Checks that do so every time are at fault. */
export const MAX_REWRITES = 2;

const refuse = (summary: string, fix: string): StepResult => ({
  outcome: "fail",
  summary,
  output: `It cannot land: ${summary}. ${fix}`,
});

/** Commits the work as it stands. Work that cannot land whole is sent back instead. */
export async function seal(workspace: Workspace, message?: string): Promise<Sealed | StepResult> {
  const work = await workspace.seal(message);
  if (work.unresolved.length > 0) {
    return refuse(
      `a conflict is unresolved in ${listed(work.unresolved)}`,
      "Take out all conflict markers, and indent a line that only looks like one. Where a file has none, as a " +
        "binary or a deleted one, put the right version there and git add it.",
    );
  }
  if (work.foreignWork.length === 0) return work;
  return refuse(
    `${listed(work.foreignWork)} is a repository of its own, with changes that exist only in this worktree`,
    "Only this repository's own files can land. Make them ordinary files here, or report that a person must decide.",
  );
}

/**
 * The same for work that is to land, which must also be what the agent meant to hand in. `beforeChecks`, an agent that
 * was refused a call is let through, since a failed check may show it another way.
 */
export async function offer(
  context: StepContext,
  workspace: Workspace,
  { beforeChecks = false } = {},
): Promise<Sealed | StepResult> {
  const work = await throughHooks(context, workspace);
  if ("outcome" in work) return work;
  if (work.tiedHere?.length && context.checks.length > 0) {
    return refuse(
      `${listed(work.tiedHere)} leads to ${workspace.path}, which is removed once the work has landed`,
      "Use a path that is relative to the file or to the repository.",
    );
  }
  return (
    ((await context.changesNothing(work))
      ? whyNothing(context.history, beforeChecks ? null : context.refused)
      : await question(context, work)) ?? work
  );
}

/** The sealed work, once the repository's hooks take it, with whatever they have rewritten. */
async function throughHooks(context: StepContext, workspace: Workspace): Promise<Sealed | StepResult> {
  for (let rewrites = 0; ; rewrites++) {
    const work = await seal(workspace);
    const failure = !("outcome" in work) && (await context.runHooks(work));
    if ("outcome" in work || !failure) return work;
    if (failure.rewrite && rewrites < MAX_REWRITES) await takeRewrite(workspace, null, failure);
    else
      return redResult(workspace, work, failure, {
        remark: await context.blame(failure, work.base),
        withLanded: false,
      });
  }
}

/** To change nothing is a result only if nothing has kept the agent from its worktree. */
function whyNothing(history: StepContext["history"], refused: string | null): StepResult | null {
  if (refused !== null)
    return { outcome: "fail", summary: `it changed nothing, and its agent was refused \`${refused}\``, final: true };
  const edits = [...new Set(history.flatMap(({ result }) => result.checkoutEdits ?? []))];
  if (edits.length === 0) return null;
  const summary = `it changed nothing in its worktree, while these changed in your checkout: ${listed(edits)}`;
  const output =
    `Your worktree has no change, and these files in the person's own checkout changed while you worked: ${listed(edits)}. ` +
    "Only what is in your worktree can land. Do the work there, and leave the checkout as it is now.";
  return { outcome: "fail", summary, output, final: history.some(({ result }) => result.summary === summary) };
}

async function question(context: StepContext, work: Sealed): Promise<StepResult | null> {
  if (!context.returnsToAgent || context.history.some(({ result }) => result.questioned)) return null;
  const phrases = describeConcerns(await context.flagsIn(work));
  if (phrases.length === 0) return null;
  const output =
    `Your change needs a second look:\n\n${bullets(phrases.map((phrase) => `It ${phrase}`))}\n\n` +
    "Undo whatever of this the task does not call for, and make the code pass the checks as they were. If the task " +
    "does call for it, leave it and say why in your report. It then waits for a person's approval.";
  const summary = "its agent is asked to undo that, or to stand by it";
  return { outcome: "fail", summary, output, sentBack: true, questioned: true };
}

/** Gives the workspace the tracked files as the checks rewrote them on the work, merged with `onto`. */
export async function takeRewrite(workspace: Workspace, onto: Sha | null, { rewrite }: Failure): Promise<null> {
  if (onto) await workspace.mergeIn(onto);
  if (rewrite) await workspace.takeFiles(rewrite);
  return null;
}

/** What goes back to the agent for a check or a hook that has failed. `remark` is from `blame`. */
export function redResult(
  workspace: Workspace,
  work: Sealed,
  { summary, output, run }: Failure,
  { remark, withLanded }: { remark: string; withLanded: boolean },
): StepResult {
  const { redAlone, redInQueue } = WORDING[workspace.isolation];
  const log = run?.log && `All that it printed is in ${workspace.shareLog(run.log)}`;
  return {
    outcome: "fail",
    summary: `${summary}${withLanded ? ", with the landed work" : ""}`,
    output: [withLanded ? redInQueue : redAlone, output, log, remark].filter(Boolean).join("\n\n") + strayNote(work),
    diagnosis: diagnose(output)?.name ?? (run?.failing && "failed test"),
    symptom: symptomOf(output),
  };
}

/** A check may pass for the agent thanks to a file that the commit lacks, so it is told of them with any failure. */
const strayNote = ({ strays }: Sealed): string =>
  strays.length === 0
    ? ""
    : `\n\nThese files are in your worktree but not in your commit: ${listed(strays)}. If one belongs there, git add it.`;
