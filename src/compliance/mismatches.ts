import { spellingOf } from "../config/keys/index.ts";
import { profileFor } from "../config/profile/index.ts";
import { unmetIn } from "../config/profile/stages.ts";
import { loadSettings } from "../config/settings.ts";
import { orIfBadInput } from "../core/errors.ts";
import { isLanded } from "../core/task.ts";
import { listed } from "../core/text.ts";
import { citeSetting, valueText } from "./cite.ts";
import type { ComplianceFacts } from "./facts.ts";

/** Where something that a person would read says otherwise than the settings or the record. */
export const mismatchesOf = (facts: ComplianceFacts): string[] => [
  ...unfoundedStatuses(facts),
  ...reviewTurnedOff(facts),
  ...unmetPromises(facts),
  ...facts.docs.map(
    ({ place, key, documented }) =>
      `${place} says ${spellingOf(key)} = ${valueText(documented)}, but ${citeSetting(facts, key)}.`,
  ),
];

export const unfoundedStatuses = ({ backlogs }: ComplianceFacts): string[] =>
  backlogs.flatMap(({ path, record, tasks }) => {
    if (!Array.isArray(tasks)) return [];
    const ids = tasks.flatMap(({ spec, status }) =>
      isLanded(status) && !record?.tasks.get(spec.id)?.landing ? spec.id : [],
    );
    return ids.length > 0 ? `${path} has ${listed(ids)} as done, but the journal has no such landing.` : [];
  });

export function reviewTurnedOff(facts: ComplianceFacts): string[] {
  const { id, review: asked } = facts.project.profile();
  const { review, pr } = facts.project.policy();
  if (asked === null || review === "land" || review === asked) return [];
  // A pull request is itself a review before the merge.
  if (pr && (asked === "merge" || (asked === "pr" && pr.approval))) return [];
  const setting = citeSetting(facts, review === null ? "review" : "review_before");
  return [`The profile ${id} asks for review before "${asked}", but ${setting}.`];
}

export function unmetPromises({ project }: ComplianceFacts): string[] {
  const { id, unmet } = project.policy().profile;
  return unmet.length > 0 ? [`The profile ${id} asks for what whilly does not do: ${unmet.join(", ")}.`] : [];
}

/** What the profiles of earlier runs asked for in vain, apart from what the present profile still asks for. */
export function unmetEarlier({ project, past }: ComplianceFacts): string[] {
  const { root, settings, policy } = project;
  const said = new Set(policy().profile.unmet);
  const usual = orIfBadInput(() => loadSettings(root, {}).settings.profile, settings.profile);
  return past.openings.flatMap(({ seq, flags, policy: then }) => {
    if (!then) return [];
    // The journal lists only what the whilly of that day knew to be unmet, so the profile's file is asked too.
    const name = typeof flags.profile === "string" ? flags.profile : usual;
    const profile = orIfBadInput(() => profileFor(root, name), null);
    const inFile = profile?.id === then.profile.id ? unmetIn(profile, then.pr !== undefined) : [];
    const unmet = [...new Set([...then.profile.unmet, ...inFile])].filter((part) => !said.has(part));
    for (const part of unmet) said.add(part);
    if (unmet.length === 0) return [];
    return `The profile ${then.profile.id} asked a run (event ${seq}) for what whilly does not do: ${unmet.join(", ")}.`;
  });
}
