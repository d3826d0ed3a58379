import type { ReviewRequest, StepContext } from "../api/step.ts";
import type { StepResult } from "../core/pipeline.ts";
import type { Decision } from "../core/task.ts";
import { oneLine, shorten } from "../core/text.ts";

/** Puts the work to a person. After a comment, they are shown its answer instead of the text. */
export function askReview(context: StepContext, round: number, request: ReviewRequest): Promise<Decision> {
  const comment =
    round === 0 && context.history.findLast(({ kind }) => kind === "human.approve" || kind === "land")?.result.comment;
  const { outcome, output, summary } = context.previous ?? {};
  const answer =
    outcome === "ok" && output ? `The answer: ${output}` : `There is no answer${summary ? `: ${summary}` : "."}`;
  const text = comment ? `You asked: ${shorten(oneLine(comment.text), 200)}\n${answer}` : request.text;
  return context.review(String(round), { ...request, text });
}

/** The outcome of a comment or a rejection. With no note, there is nothing for an agent to do. */
export function unapproved({ verdict, by, text }: Decision): StepResult {
  if (verdict === "commented") return { outcome: "needs_human", output: text, comment: { text, by } };
  return {
    outcome: "rejected",
    summary: `rejected by ${by}${text && `: ${shorten(oneLine(text), 300)}`}`,
    output: `A reviewer has sent the work back${text ? `:\n\n${text}` : ", with no note."}`,
    outputs: { by, note: text },
    ...(!text && { final: true }),
  };
}
