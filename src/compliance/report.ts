import { landedBranch } from "../core/names.ts";
import { describeConcerns } from "../core/review-flags.ts";
import { version } from "../system/package.ts";
import { CAPABILITIES } from "./capabilities/index.ts";
import { type RatingStatus, statusOf, worst } from "./capabilities/rating.ts";
import type { ComplianceFacts } from "./facts.ts";
import type { Landed } from "./landed.ts";
import { mismatchesOf } from "./mismatches.ts";

export type ComplianceReport = ReturnType<typeof reportOf>;

/** Python Whilly's shape, with two more lists. */
export function reportOf(facts: ComplianceFacts, now: Date) {
  const rows = CAPABILITIES.map((capability) => {
    const rating = capability.rate(facts);
    return { ...capability, ...rating, status: statusOf(rating) };
  });
  const faults = rows.flatMap((row) => row.faults.map((fault) => ({ ...fault, row })));
  const gaps = (holds: (fault: (typeof faults)[number]) => unknown) =>
    faults.filter(holds).map(({ row, gap }) => `${row.name}: ${gap}`);
  return {
    summary: {
      overall_status: worst(rows.map(({ status }): RatingStatus => status)),
      target_spec_version: version(),
      repository_commit: facts.head,
      date: now.toISOString(),
    },
    matrix: rows.map(({ name, status, evidence, faults }) => ({
      capability: name,
      status,
      evidence: evidence.join(" "),
      gap: faults.map(({ gap }) => gap).join(" "),
      recommended_action: [...new Set(faults.map(({ action }) => action))].join(" "),
    })),
    findings: gaps(({ status }) => status === "FAIL"),
    doc_mismatches: mismatchesOf(facts),
    gaps: gaps(({ status }) => status !== "FAIL"),
    security_risks: gaps(({ status, row }) => row.guards && status !== "UNKNOWN"),
    implementation_tasks: [...new Set(faults.map(({ action }) => action))],
    acceptance_criteria: rows.flatMap(({ name, status, criterion }) =>
      status === "PASS" ? [] : `${name}: ${criterion}`,
    ),
    landed_commits: facts.landed.map(landedEntry),
    unverified_commits: unverified(facts),
  };
}

const landedEntry = ({ landing, approval, ...landed }: Landed) => ({
  commit: landing.commit,
  plan: landed.plan,
  generation: landed.generation,
  task: landed.task,
  title: landed.title,
  landed_at: new Date(landed.atMs).toISOString(),
  event: landed.seq,
  on: landed.on,
  verified: landed.proofSeq !== null,
  checks: landing.checks ?? [],
  proof_event: landed.proofSeq,
  review: landed.review,
  approver: approval?.by ?? null,
  approved_at: approval && new Date(approval.atMs).toISOString(),
  approved_commit: approval?.commit ?? null,
  approval_event: approval?.seq ?? null,
  concerns: describeConcerns(landed.concerns),
});

const unverified = ({ branches, landed }: ComplianceFacts) => [
  ...branches.strangers.map(({ commit, plan, subject, author, claims }) => ({
    commit,
    branch: landedBranch(plan),
    subject,
    reason: `The journal has no record of it. Its author is ${author}.${claims ? ` Its trailer claims the task ${claims}.` : ""}`,
  })),
  ...landed.flatMap(({ landing: { commit, verified }, proofSeq, plan, task, title }) => {
    if (commit === null || proofSeq !== null) return [];
    const reason = verified ? "The journal has no proof for its tree." : "It landed with no required check.";
    return { commit, branch: landedBranch(plan), subject: `${task}: ${title}`, reason };
  }),
];
