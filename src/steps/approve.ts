import { renderPrompt } from "../core/expressions.ts";
import { isAbsent, keysOf, parametersOf } from "../pipeline/source-node.ts";
import type { SourceNode, Step } from "../ports/step.ts";
import { isTable } from "../system/json.ts";
import { awaitPullReview } from "./pull/gate.ts";
import { unapproved, withAnswer } from "./review.ts";
import { seal } from "./seal.ts";

const PARAMS = {
  what: {
    type: "string",
    description: "diff, which binds the approval to that change, or a question",
    default: "diff",
  },
  wake: {
    type: "object",
    description: "What can decide it beside the command line: { github.pr_review: any }, or a list of logins for any",
    default: null,
  },
};

const BY_REVIEW = "github.pr_review";
const WAKERS = ["cli", BY_REVIEW];

/** Parks the task until a person approves, rejects or comments. It needs no controller meanwhile. */
export const approveStep: Step = {
  params: PARAMS,
  edits: false,
  takesComments: true,

  prepare(given, reader) {
    const { what } = parametersOf(given, "human.approve", PARAMS);
    if (!isAbsent(given.at("what"))) reader.template(given.at("what"));
    const reviewers = reviewersIn(given.at("wake"));
    const prepared = { params: { what }, label: String(what), outputs: ["by", "note"] };
    return reviewers ? { ...prepared, params: { what, reviewers }, publishes: true } : prepared;
  },

  async run(context) {
    if (context.params.reviewers) return awaitPullReview(context, context.params.reviewers as string[]);
    const workspace = await context.workspace();
    const work = await context.once("seal", () => seal(workspace));
    if ("outcome" in work) return work;
    const isDiff = context.params.what === "diff";
    const text = isDiff
      ? "Its change waits for your review."
      : renderPrompt(String(context.params.what), context.scope());
    const decision = await context.review("0", {
      text: withAnswer(context, text),
      work,
      reason: "stage",
      ...(!isDiff && { question: true }),
    });
    if (decision.verdict !== "approved") return unapproved(decision);
    const { by, text: note } = decision;
    return { outcome: "ok", output: note, outputs: { by, note }, ...(isDiff && { approved: work.tree }) };
  },
};

/** The logins whose review of the pull request decides, where none stands for anyone's. Null if no review does. */
function reviewersIn(wake: SourceNode): string[] | null {
  const entriesOf = (value: unknown): [string, unknown][] =>
    isTable(value)
      ? Object.entries(value).flatMap(([key, inner]) =>
          key === "any" ? [inner].flat().flatMap(entriesOf) : [[key, inner]],
        )
      : [[String(value), null]];
  const named = new Map(keysOf(wake, "wake").length > 0 ? entriesOf(wake.value) : []);
  const unknown = [...named.keys()].find((waker) => !WAKERS.includes(waker));
  if (unknown !== undefined) wake.fail(`wake cannot be ${JSON.stringify(unknown)}. It is one of: ${WAKERS.join(", ")}`);
  if (!named.has(BY_REVIEW)) return null;
  const logins = [named.get(BY_REVIEW) ?? "any"].flat().map((login) => String(login).replace(/^@/, "").toLowerCase());
  if (logins.some((login) => !/^[\w-]+$/.test(login))) wake.fail(`${BY_REVIEW} should be any, or a list of logins`);
  return logins.includes("any") ? [] : logins;
}
