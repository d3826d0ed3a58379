import type { Step } from "../api/step.ts";
import { isAbsent, keysOf, parametersOf } from "../config/pipeline/spot.ts";
import { renderPrompt } from "../core/expressions.ts";
import { askReview, unapproved } from "./review.ts";
import { seal } from "./seal.ts";

const PARAMS = {
  what: {
    type: "string",
    description: "diff, which binds the approval to that change, or a question",
    default: "diff",
  },
  wake: { type: "object", description: "What can decide it: { any: [cli] }", default: null },
};

const WAKERS = ["cli"];

/** Parks the task until a person approves, rejects or comments. It needs no controller meanwhile. */
export const approveStep: Step = {
  params: PARAMS,
  edits: false,
  takesComments: true,

  prepare(given, reader) {
    const { what } = parametersOf(given, "human.approve", PARAMS);
    if (!isAbsent(given.at("what"))) reader.template(given.at("what"));
    const wake = given.at("wake");
    const named = keysOf(wake, "wake").flatMap((key) => (key === "any" ? [wake.at(key).value].flat() : [key]));
    const unknown = named.find((waker) => !WAKERS.includes(String(waker)));
    if (unknown !== undefined)
      wake.fail(`wake cannot be ${JSON.stringify(unknown)} in this version. It is one of: ${WAKERS.join(", ")}`);
    return { params: { what }, label: String(what), outputs: ["by", "note"] };
  },

  async run(context) {
    const workspace = await context.workspace();
    const work = await context.once("seal", () => seal(workspace));
    if ("outcome" in work) return work;
    const isDiff = context.params.what === "diff";
    const text = isDiff
      ? "Its change waits for your review."
      : renderPrompt(String(context.params.what), context.scope());
    const decision = await askReview(context, 0, { text, work, reason: "stage", ...(!isDiff && { question: true }) });
    if (decision.verdict !== "approved") return unapproved(decision);
    const { by, text: note } = decision;
    return { outcome: "ok", output: note, outputs: { by, note }, ...(isDiff && { approved: work.tree }) };
  },
};
