import { assertDefined } from "../../core/errors.ts";
import type { StepResult } from "../../core/pipeline.ts";
import type { StepContext } from "../../ports/step.ts";
import { unapproved, withAnswer } from "../review.ts";
import { CiWatch, markReadyIfDue } from "./ci.ts";
import { heard, keepAnswer, nextComment } from "./comments.ts";
import { ended, publish } from "./publish.ts";
import { waitFor, watch } from "./watch.ts";

const approved = (by: string, note = ""): StepResult => ({ outcome: "ok", output: note, outputs: { by, note } });

/**
 * A gate that a review of the task's pull request decides, or `whilly approve`. `reviewers` are the logins that count;
 * with none, anyone with write access does.
 */
export function awaitPullReview(context: StepContext, reviewers: string[]): Promise<StepResult> {
  const { pull, history } = context;
  keepAnswer(context);
  const ci = new CiWatch(context);
  let published = false;
  return watch(context, async () => {
    if (pull.hasLanded) return approved("");
    const seen = await pull.look();
    if (seen?.merge) return approved(seen.merge.by);
    if (seen?.state === "closed") return ended(context, seen);
    const verdicts = (seen?.verdicts ?? []).filter(
      ({ by }) => reviewers.length === 0 || reviewers.includes(by.toLowerCase()),
    );
    // A bot whose words are passed over holds the gate, and leaves an agent nothing to go by.
    const objection = verdicts.find(
      ({ id, by, approves }) =>
        !approves && !seen?.outsiders.includes(by) && !history.some(({ result }) => result.outputs?.review === id),
    );
    if (seen && objection) {
      const text = heard(context, pull.unheard(seen)) || "They have asked for changes, and not said which.";
      const result = unapproved({ verdict: "rejected", by: objection.by, text });
      const summary = `changes requested by ${objection.by}`;
      return { ...result, summary, outputs: { ...result.outputs, review: objection.id, heard: true } };
    }
    const comment = seen && nextComment(context, seen);
    if (comment) return comment;
    if (!seen || !published) {
      const move = await publish(context);
      published = move === null;
      return move ?? "again";
    }

    await pull.reply(seen);
    ci.note(seen);
    await markReadyIfDue(context, seen, ci);
    const decision = await context.reviewPull();
    if (decision) return decision.verdict === "approved" ? approved(decision.by, decision.text) : unapproved(decision);
    const approval = verdicts.every(({ approves }) => approves) && pull.approval({ ...seen, verdicts });
    if (approval) return approved(approval.by);
    // An approval of what someone else has pushed counts once whilly has checked that too.
    published = seen.head === pull.record?.head?.commit;
    const text = `Its pull request waits for review: ${assertDefined(pull.record?.address).url}`;
    return waitFor("pull_request", "pull_waits", { text: withAnswer(context, text, true) });
  });
}
