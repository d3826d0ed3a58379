import { describeConcerns } from "../../core/review-flags.ts";
import type { Concern } from "../../core/task.ts";
import { count, listed } from "../../core/text.ts";
import { citeLandings, citeSetting } from "../cite.ts";
import type { ComplianceFacts } from "../facts.ts";
import type { Landed } from "../landed.ts";
import { fail, NO_LANDING, partial, type Rating, rating } from "./rating.ts";

const READ_THEM = "Review the commits that landed without approval, and revert what should not stand.";

function approvals(landings: Landed[]): string | false {
  const approved = landings.filter(({ approval }) => approval);
  const cited = citeLandings(approved, ({ approval }) => `by ${approval?.by} in event ${approval?.seq}`);
  return approved.length > 0 && `Approved: ${cited}.`;
}

export function humanReview(facts: ComplianceFacts): Rating {
  const { landed } = facts;
  // A task that changed nothing leaves nothing to merge.
  const due = landed.filter(({ review, landing }) => review === "land" || (review === "merge" && landing.commit));
  const lacking = due.filter(({ approval }) => !approval);
  const mayWait = ({ review, merged, on }: Landed) => review === "merge" && !merged && on !== "base";
  const waiting = lacking.filter(mayWait);
  const passedBy = lacking.filter((one) => !mayWait(one));
  return rating(
    [
      `Now ${citeSetting(facts, "review")}.`,
      `By the policy of their runs, ${due.length} of ${count(landed.length, "landing")} needed approval.`,
      approvals(landed),
    ],
    landed.length === 0 && NO_LANDING,
    passedBy.length > 0 && fail(`Landed or merged without its approval: ${citeLandings(passedBy)}.`, READ_THEM),
    waiting.length > 0 &&
      partial(
        `The merge waits for the review of ${citeLandings(waiting)}.`,
        "Decide with whilly approve ID or whilly reject ID.",
      ),
  );
}

/** The landings with such a concern, and those of them that nobody approved, cited. */
function flagged(landed: Landed[], holds: (concern: Concern) => boolean) {
  const all = landed.filter(({ concerns }) => concerns.some(holds));
  const unapproved = citeLandings(
    all.filter(({ approval }) => !approval),
    ({ concerns }) => describeConcerns(concerns.filter(holds)).join("; "),
  );
  return { all, unapproved };
}

export function protectedPaths(facts: ComplianceFacts): Rating {
  const { landed, project } = facts;
  const { all, unapproved } = flagged(landed, ({ kind }) => kind === "protected");
  const { id, protected: ofProfile } = project.profile();
  return rating(
    [
      `Now ${citeSetting(facts, "protected")}.`,
      ofProfile.length > 0 && `The profile ${id} protects ${listed(ofProfile)}.`,
      `${all.length} of ${count(landed.length, "landing")} changed what was protected.`,
      approvals(all),
    ],
    landed.length === 0 && NO_LANDING,
    unapproved !== "" && fail(`Landed without approval: ${unapproved}.`, READ_THEM),
    project.policy().protected.length === 0 &&
      partial(
        "Only whilly's own files are protected, so an agent can change what the checks run.",
        'Protect the tests and the scripts that checks run, as in protected = ["test/**"].',
      ),
  );
}

export function flaggedChanges({ landed }: ComplianceFacts): Rating {
  const { all, unapproved } = flagged(landed, ({ kind }) => kind !== "protected");
  return rating(
    [`${all.length} of ${count(landed.length, "landing")} had a change that was flagged.`, approvals(all)],
    landed.length === 0 && NO_LANDING,
    unapproved !== "" && partial(`Landed without approval: ${unapproved}.`, READ_THEM),
  );
}
