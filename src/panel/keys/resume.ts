import { assertDefined } from "../../core/errors.ts";
import { dollars } from "../../core/text.ts";
import type { Controls } from "../controls.ts";
import type { Binding } from "../keys.ts";
import type { Model } from "../model.ts";
import { noPlan } from "./why-not.ts";

export const RESUME: Binding = {
  keys: ["R"],
  effect: "acts",
  does: "Resume after a pause or a fault, or continue a run that has ended",
  hint: ({ live, state, digest }) => (live ? state.paused !== null : digest.canGoOn) && "resume",
  whyNot(model) {
    const { plan, live, digest } = model;
    if (!plan) return noPlan(model);
    if (live) return !isHeld(model) && "The run is going, and is not paused.";
    if (digest.canGoOn || model.backlogEdited()) return false;
    const { failed, blocked, human_loop, skipped } = digest.counts;
    return failed + blocked + human_loop + skipped > 0
      ? "No task can start. e retries the selected one, and :add adds one."
      : "Every task is done. :add adds one.";
  },
  run(controls, model) {
    const { plan } = assertDefined(model.plan);
    if (model.live) controls.go.resume(plan);
    else if (!model.running && lacksMoney(model)) askForBudget(controls, model, "The budget is spent.");
    else controls.go.start(plan, {});
  },
};

/** What `whilly resume` lifts in a run that is going. */
const isHeld = ({ state, nowMs, digest, pausing }: Model): boolean =>
  state.paused !== null ||
  pausing ||
  Math.max(state.backOffUntilMs, ...state.limitedUntilMs.values()) > nowMs ||
  digest.underWay.some(({ execution }) => [...(execution?.needs.values() ?? [])].some(({ kind }) => kind === "fault"));

/** Sums of prices are not exact. */
const covers = (budgetUsd: number, { digest }: Model): boolean => budgetUsd === 0 || budgetUsd > digest.spentUsd + 1e-9;

/** A handoff is checked and landed for free. */
const lacksMoney = (model: Model): boolean =>
  !covers(model.nextBudgetUsd(), model) && !model.digest.underWay.some(({ execution }) => execution?.byPerson);

function askForBudget(controls: Controls, model: Model, why: string): void {
  const question = `${why} A new one in dollars, above ${dollars(model.digest.spentUsd)}, or 0 for none:`;
  controls.ui.ask(question, "resume", (answer) => {
    const amount = /^\$?(\d*\.?\d+)$/.exec(answer.trim())?.[1];
    if (amount && covers(Number(amount), model))
      controls.go.start(assertDefined(model.plan).plan, { budget_usd: amount });
    else askForBudget(controls, model, amount ? "That budget is spent too." : "That is not a budget.");
  });
}
