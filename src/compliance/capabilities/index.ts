import type { ComplianceFacts } from "../facts.ts";
import { checksConfigured, checksPassed, optionalChecks } from "./checks.ts";
import type { Rating } from "./rating.ts";
import { auditTrail, backlogStatuses, branchIntegrity } from "./record.ts";
import { flaggedChanges, humanReview, protectedPaths } from "./review.ts";
import { permissions, secrets, shellGuard } from "./safety.ts";
import { isolation, limits, profile } from "./terms.ts";

interface Capability {
  name: string;
  /** What holds when it passes. */
  criterion: string;
  /** A fault in it is a risk to security or safety. */
  guards?: true;
  rate(facts: ComplianceFacts): Rating;
}

export const CAPABILITIES: Capability[] = [
  {
    name: "Required checks configured",
    criterion: "The settings or the profile name a required check.",
    rate: checksConfigured,
  },
  {
    name: "Required checks passed",
    criterion: "The journal shows the required checks passing on the tree of every landing.",
    rate: checksPassed,
  },
  {
    name: "Optional checks",
    criterion: "Every optional check ran and passed before its task landed.",
    rate: optionalChecks,
  },
  {
    name: "Landed branch integrity",
    criterion: "Every commit on a landed branch is the base's or in the journal, and no landing has been dropped.",
    guards: true,
    rate: branchIntegrity,
  },
  {
    name: "Human review where required",
    criterion: "Every landing that needed an approval has one.",
    rate: humanReview,
  },
  {
    name: "Protected paths",
    criterion: "Some paths are protected, and every landed change to one was approved.",
    guards: true,
    rate: protectedPaths,
  },
  {
    name: "Flagged changes",
    criterion: "Every landing that deletes or skips tests, or seems to add a secret, was approved.",
    guards: true,
    rate: flaggedChanges,
  },
  {
    name: "Shell guard",
    criterion: "No configured command trips the guard, and none has run with a warning.",
    guards: true,
    rate: shellGuard,
  },
  {
    name: "Secrets",
    criterion: "Checks are given no secret, and whilly.toml holds none.",
    guards: true,
    rate: secrets,
  },
  {
    name: "Agent permissions",
    criterion: "Every agent runs, and has run, under permissions that whilly sets, or in its sandbox.",
    guards: true,
    rate: permissions,
  },
  { name: "Isolation", criterion: "Tasks work, and have worked, in worktrees.", guards: true, rate: isolation },
  { name: "Spending limits", criterion: "Every run had a budget and kept to it, at a known cost.", rate: limits },
  { name: "Profile", criterion: "All that the profile asks for is in force.", rate: profile },
  {
    name: "Backlog statuses",
    criterion: "Every task that a backlog has as done has a landing in the journal.",
    rate: backlogStatuses,
  },
  { name: "Audit trail", criterion: "The event log agrees with the journal.", rate: auditTrail },
];
