import { assertDefined } from "../core/errors.ts";
import type { Candidate, StepResult } from "../core/pipeline.ts";
import { fenced, oneLine, shorten } from "../core/text.ts";
import { letterOf } from "../core/walk.ts";
import type { Step, StepContext } from "../ports/step.ts";
import type { Sealed } from "../ports/workspace.ts";
import { unapproved, withAnswer } from "./review.ts";

const MAX_PATCH_CHARS = 30_000;

/** The work of each candidate that has a workspace. */
async function workOf(context: StepContext, { lane }: Candidate): Promise<Sealed | null> {
  return context.once(`seal ${lane.id}`, async () =>
    context.hasWorkspace(lane) ? (await context.workspace(lane)).seal(undefined, { withConflicts: true }) : null,
  );
}

/** What a judge reads. It has each change in full, since a judge on a worker could not ask git for them. */
export const compareStep: Step = {
  async run(context) {
    const parts: string[] = [];
    for (const [index, candidate] of (context.params.candidates as Candidate[]).entries()) {
      const work = candidate.outcome === "ok" && (await workOf(context, candidate));
      if (!work) continue;
      const patch = await context.patchOf(work);
      const cut =
        patch.length > MAX_PATCH_CHARS ? `\n\nIt goes on for ${patch.length - MAX_PATCH_CHARS} more characters.` : "";
      parts.push(
        `## Change ${letterOf(index)}\n\n${patch ? fenced(patch.slice(0, MAX_PATCH_CHARS)) : "It changes nothing."}${cut}`,
      );
    }
    return { outcome: "ok", output: parts.join("\n\n") };
  },
};

type Contestant = Candidate & { index: number; work: Sealed | null };
type Passed = Contestant & { work: Sealed };

/** The checks have decided who is left. Of several, the judge chooses, and failing that a person. */
export const pickStep: Step = {
  async run(context) {
    const { candidates, advice, asks } = context.params as {
      candidates: Candidate[];
      advice?: Record<string, unknown>;
      asks: boolean;
    };
    const all: Contestant[] = [];
    for (const [index, it] of candidates.entries()) all.push({ ...it, index, work: await workOf(context, it) });
    const passed = all.filter((it): it is Passed => it.outcome === "ok" && it.work !== null);
    const [first] = passed;
    if (!first) return settle(context, all, null, noneLeft(all));

    const advised = passed.find(({ index }) =>
      new RegExp(`^(change\\s+)?${letterOf(index)}\\W*$`, "i").test(String(advice?.best).trim()),
    );
    const why = advised && advice?.why ? `: ${shorten(oneLine(String(advice.why)), 300)}` : "";
    const take = async (winner: Passed, how: string, more = {}) => {
      await context.once("chosen", async () => {
        context.choose(winner, how);
        return null;
      });
      return settle(context, all, winner, { outcome: "ok", outputs: { agent: winner.lane.agent }, ...more });
    };
    if (!asks && passed.length === 1) return take(first, "the only one that passed");
    if (!asks && advised) return take(advised, `which the judge prefers${why}`);
    if (!asks && passed.every(({ work }) => work.tree === first.work.tree))
      return take(first, "since all made the same change");

    const among = passed.map(({ name, branch, work: { base, commit, tree } }) => ({
      name,
      branch,
      base,
      commit,
      tree,
    }));
    const text = withAnswer(context, why && `The judge prefers it${why}`);
    const decision = await context.review("0", { text, work: (advised ?? first).work, reason: "stage", among });
    const shown = assertDefined(passed.find(({ work }) => work.commit === decision.commit));
    if (decision.verdict === "approved")
      return take(shown, `which ${decision.by} has chosen`, { approved: shown.work.tree });
    const result = unapproved(decision);
    return result.final ? settle(context, all, null, result) : { ...result, outputs: { again: shown.index } };
  },
};

function noneLeft(all: Contestant[]): StepResult {
  const summary = all.map(({ name, outcome, summary }) => `${name}: ${summary ?? outcome}`).join("; ");
  return {
    outcome: all.some(({ outcome }) => outcome === "needs_human") ? "needs_human" : "fail",
    summary,
    output: summary,
  };
}

/** Brings the winner's work into the task's own workspace, and keeps each other's as a branch. */
async function settle(
  context: StepContext,
  all: Contestant[],
  winner: Passed | null,
  result: StepResult,
): Promise<StepResult> {
  for (const entry of all) {
    const { name, lane, outcome, work } = entry;
    if (!work) continue;
    await context.once(`settle ${lane.id}`, async () => {
      if (entry === winner) await (await context.workspace()).mergeIn(work.commit, work);
      else if (!(await context.changesNothing(work)))
        await context.keepAside(work.commit, name, outcome === "ok" ? "which was not chosen" : "which did not pass");
      return null;
    });
    await context.release(lane, work.commit);
  }
  return result;
}
