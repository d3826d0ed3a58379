import type { Shape } from "../../core/answers.ts";
import type { StepResult } from "../../core/pipeline.ts";
import type { PullSnapshot } from "../../core/pull-snapshot.ts";
import { listed } from "../../core/text.ts";
import type { Step, StepContext } from "../../ports/step.ts";
import { putToPerson, sendBack } from "../land.ts";
import { offer } from "../seal.ts";
import { keepAnswer } from "./comments.ts";
import { type PullMove, watch } from "./watch.ts";

export const OPENING_PARAMS: Shape = {
  draft: { type: "boolean", description: "Whether it opens as a draft. The default is pr_draft.", default: null },
};

/** Pushes the work, and opens its pull request or brings that up to date. */
export const publishStep: Step = {
  params: OPENING_PARAMS,
  publishes: true,
  takesComments: true,

  run(context) {
    const { pull } = context;
    keepAnswer(context);
    let published = false;
    return watch(context, async () => {
      const seen = await pull.look();
      if (seen?.state === "closed") return ended(context, seen);
      if (!published && seen?.state !== "merged" && !pull.hasLanded) {
        const move = await publish(context);
        published = move === null;
        return move ?? "again";
      }
      if (seen) await pull.reply(seen);
      return { outcome: "ok", outputs: outputsOf(context) };
    });
  },
};

/** Returns null once the pull request has the work, or the work has turned out to change nothing. */
export async function publish(context: StepContext, { withBase = false } = {}): Promise<PullMove | null> {
  const { pull, params } = context;
  await context.pause(0);
  const workspace = await context.workspace();
  const first = await offer(context, workspace);
  if ("outcome" in first) return first;
  const { conflicts, tip } = await pull.takeIn(workspace);
  if (conflicts.length > 0) {
    const summary = `conflict in ${listed(conflicts, 30)}`;
    const output = `Someone has pushed to your pull request, and merging their commits gave a ${summary}. Resolve it so that both changes keep their purpose, and do not abort the merge.`;
    return { outcome: "fail", summary, output };
  }
  const work = tip ? await workspace.seal() : first;
  const verdict = await pull.push(workspace, work, tip, withBase);
  if (verdict.type === "moved") return "again";
  if (verdict.type === "unapproved") return (await putToPerson(context, work.tree, work, verdict.reason)) ?? "again";
  if (verdict.type === "conflict" || verdict.type === "red") return sendBack(context, workspace, work, verdict);
  if (verdict.type === "pushed") await pull.open(typeof params.draft === "boolean" ? params.draft : pull.terms.draft);
  return null;
}

/** For a pull request that is merged or closed. */
export async function ended(context: StepContext, seen: PullSnapshot): Promise<StepResult> {
  const { pull } = context;
  await context.pause(0);
  await pull.reply(seen, `\n\n(The pull request was ${seen.state} meanwhile, so it has no further change.)`);
  await pull.finish(seen);
  const summary = `its pull request was closed: ${pull.record?.address?.url}`;
  return seen.state === "merged" ? landed(context) : { outcome: "rejected", summary, final: true };
}

export function landed(context: StepContext): StepResult {
  const url = context.pull.record?.end === "merged" && context.pull.record.address?.url;
  return { outcome: "ok", summary: url || "it changed nothing", outputs: outputsOf(context) };
}

const outputsOf = ({ pull: { record } }: StepContext) => ({
  number: record?.address?.number ?? null,
  url: record?.address?.url ?? null,
  branch: record?.branch ?? null,
});
