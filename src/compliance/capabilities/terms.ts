import { count, dollars, listed } from "../../core/text.ts";
import { promisesGivenUp } from "../../workspaces/isolation.ts";
import { citeEvents, citeSetting } from "../cite.ts";
import type { ComplianceFacts } from "../facts.ts";
import { reviewTurnedOff, unmetEarlier, unmetPromises } from "../mismatches.ts";
import { fail, NO_RUN, partial, type Rating, rating } from "./rating.ts";

export function isolation(facts: ComplianceFacts): Rating {
  const { project, past } = facts;
  const givenUp = promisesGivenUp(project.root, project.settings.isolation);
  const without = past.runs.filter(({ terms }) => (terms?.isolation ?? "worktree") !== "worktree");
  const action = 'Run in a git repository, with isolation = "worktree".';
  return rating(
    [
      `Now ${citeSetting(facts, "isolation")}.`,
      `${past.runs.length - without.length} of ${count(past.runs.length, "run")} used worktrees.`,
    ],
    givenUp !== null && partial(givenUp, action),
    without.length > 0 && partial(`A run had no worktrees: ${citeEvents(without.map(({ seq }) => seq))}.`, action),
  );
}

export function limits(facts: ComplianceFacts): Rating {
  const { runs, totalUsd, unpriced } = facts.past.spending;
  const unlimited = runs.filter(({ budgetUsd }) => budgetUsd === 0);
  const over = runs.flatMap(({ seq, budgetUsd, spentUsd }) =>
    budgetUsd > 0 && spentUsd > budgetUsd ? `${dollars(spentUsd)} of ${dollars(budgetUsd)} (event ${seq})` : [],
  );
  const keys = ["budget_usd", "task_budget_usd", "timeout", "max_task_retries"] as const;
  const setBudget = "Set budget_usd in whilly.toml.";
  return rating(
    [
      `Now ${keys.map((key) => citeSetting(facts, key)).join(", ")}.`,
      `Cost of ${count(runs.length, "run")}: ${totalUsd === null ? "unknown" : dollars(totalUsd)}.`,
    ],
    runs.length === 0 && NO_RUN,
    facts.project.settings.budget_usd === 0 && partial("No budget is set.", setBudget),
    unlimited.length > 0 && partial(`A run had no budget: ${citeEvents(unlimited.map(({ seq }) => seq))}.`, setBudget),
    over.length > 0 &&
      partial(
        `A run went over its budget: ${listed(over)}.`,
        "Leave room in the budget for the calls that are under way when it is reached.",
      ),
    unpriced.length > 0 &&
      partial(
        `No budget covers the unknown cost of ${listed(unpriced.map(({ task, seq }) => `${task} (event ${seq})`))}.`,
        "Give the model a price under [prices], or have the agent report its cost.",
      ),
  );
}

export function profile(facts: ComplianceFacts): Rating {
  const { checks, stages, review } = facts.project.profile();
  return rating(
    [
      `Now ${citeSetting(facts, "profile")}.`,
      `It has ${count(checks.length, "check")}, ${count(stages.length, "stage")} and ${review ? `review before "${review}"` : "no review"}.`,
    ],
    ...reviewTurnedOff(facts).map((gap) => fail(gap, "Remove the setting that overrides the profile's review.")),
    ...unmetPromises(facts).map((gap) =>
      partial(gap, "See to those parts outside whilly, or take them out of the profile."),
    ),
    ...unmetEarlier(facts).map((gap) => partial(gap, "See to those parts outside whilly, for that run's work.")),
  );
}
