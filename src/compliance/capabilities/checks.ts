import { choosePlan } from "../../core/select.ts";
import { count, listed } from "../../core/text.ts";
import { citeLandings, citeSetting } from "../cite.ts";
import type { ComplianceFacts } from "../facts.ts";
import type { Landed } from "../landed.ts";
import { fail, NO_LANDING, partial, type Rating, rating } from "./rating.ts";

const ADD_CHECKS = 'Add checks to whilly.toml, such as checks = ["npm test"].';

export function checksConfigured(facts: ComplianceFacts): Rating {
  const { checks, profile } = facts.project.policy();
  const names = (some: { name: string }[]) => listed(some.map(({ name }) => name));
  const lastRun = choosePlan(facts.past.state, undefined)?.checks ?? [];
  const keys = (["checks", "verify_commands"] as const).filter(
    (key) => key === "checks" || facts.project.settings[key].length > 0,
  );
  return rating(
    [
      checks.length > 0 && `Required: ${names(checks)}.`,
      `From ${keys.map((key) => citeSetting(facts, key)).join(", ")} and the profile ${profile.id}.`,
    ],
    checks.length === 0 &&
      (lastRun.length > 0
        ? partial(`The last run had ${names(lastRun)}, but the settings here have no check.`, ADD_CHECKS)
        : fail("There is no required check, so tasks land unverified.", ADD_CHECKS)),
  );
}

export function checksPassed({ landed }: ComplianceFacts): Rating {
  const proven = landed.filter(({ proofSeq }) => proofSeq !== null);
  const unchecked = landed.filter(({ landing }) => !landing.verified);
  const unproven = landed.filter(({ landing, proofSeq }) => landing.verified && proofSeq === null);
  const action = "Run the checks on the unverified commits yourself.";
  const proofs = citeLandings(proven, ({ proofSeq }) => `by event ${proofSeq}`);
  return rating(
    [`Proven: ${proven.length} of ${count(landed.length, "landing")}${proofs && `: ${proofs}`}.`],
    landed.length === 0 && NO_LANDING,
    unproven.length > 0 &&
      fail(`Landed as verified, with no proof of the required checks for the tree: ${citeLandings(unproven)}.`, action),
    unchecked.length > 0 &&
      (proven.length > 0 ? partial : fail)(`Landed with no required check: ${citeLandings(unchecked)}.`, action),
  );
}

export function optionalChecks({ project, landed }: ComplianceFacts): Rating {
  const configured = project.policy().optionalChecks.map(({ name }) => name);
  const warningsOf = ({ optional }: Landed) =>
    optional.flatMap(({ name, result }) => (result?.passed ? [] : `${name} ${result?.ending ?? "did not run"}`));
  const subject = landed.filter(({ optional }) => optional.length > 0);
  const warned = subject.filter((one) => warningsOf(one).length > 0);
  return rating(
    [
      `Optional now: ${listed(configured) || "none"}.`,
      `${subject.length} of ${count(landed.length, "landing")} had optional checks, ${warned.length} with a warning.`,
    ],
    landed.length === 0 && NO_LANDING,
    warned.length > 0 &&
      partial(
        `Landed with a warning: ${citeLandings(warned, (one) => `after ${warningsOf(one).join(" and ")}`)}.`,
        "Mend what the optional checks report, or make them required.",
      ),
  );
}
