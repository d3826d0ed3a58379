import type { StepResult } from "../../core/pipeline.ts";
import type { PullComment, PullSnapshot } from "../../core/pull-snapshot.ts";
import { shorten } from "../../core/text.ts";
import { untrusted } from "../../core/untrusted.ts";
import type { StepContext } from "../../ports/step.ts";
import { unapproved } from "../review.ts";

const MAX_COMMENT_CHARS = 20_000;

/** What has run since a comment was taken up is its answer. It is posted once the change that it speaks of is pushed. */
export function keepAnswer({ pull, previous, history }: StepContext): void {
  const since = history.slice(history.findLastIndex(({ result }) => result.outputs?.heard) + 1);
  const { outcome, output, summary } = since.findLast(({ kind }) => kind === "agent")?.result ?? previous ?? {};
  pull.answer(
    outcome === "ok" ? output?.trim() || "Done, with no remark." : `There is no answer: ${summary ?? outcome}`,
  );
}

/** Hands the oldest new comment to the step's `do`; null if there is none. */
export function nextComment(context: StepContext, seen: PullSnapshot): StepResult | null {
  const [comment] = context.pull.unheard(seen);
  if (!comment) return null;
  const result = unapproved({ verdict: "commented", by: comment.by, text: heard(context, [comment]) });
  return { ...result, outputs: { heard: true } };
}

/** Their texts, for an agent. */
export const heard = ({ pull }: StepContext, comments: PullComment[]): string =>
  pull
    .hear(comments)
    .map((text, n) =>
      untrusted(`a comment by ${comments[n]?.by} on the pull request`, shorten(text, MAX_COMMENT_CHARS)),
    )
    .join("\n\n");
