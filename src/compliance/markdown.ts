import { asText, section } from "../logs/markdown.ts";
import { short } from "./cite.ts";
import type { ComplianceReport } from "./report.ts";

/** Evidence that is cut short proves less. */
const WHOLE = Number.POSITIVE_INFINITY;

export function markdownOf(report: ComplianceReport): string {
  const { summary } = report;
  return [
    "# Whilly Compliance Validation Report\n",
    list("Summary", [
      `Overall status: ${summary.overall_status}`,
      `Target spec version: ${summary.target_spec_version}`,
      `Repository commit: ${summary.repository_commit ?? "none"}`,
      `Date: ${summary.date}`,
    ]),
    table(
      "Capability Matrix",
      ["Capability", "Status", "Evidence", "Gap", "Recommended action"],
      report.matrix.map((row) => [row.capability, row.status, row.evidence, row.gap, row.recommended_action]),
    ),
    list("Critical Findings", report.findings),
    list("Documentation Mismatches", report.doc_mismatches),
    list("Implementation Gaps", report.gaps),
    list("Security and Safety Risks", report.security_risks),
    list("Recommended Implementation Tasks", report.implementation_tasks),
    list("Acceptance Criteria for Remediation", report.acceptance_criteria),
    table(
      "Landed Commits",
      ["Commit", "Plan", "Task", "Landed", "Checks passed", "Approver", "Flagged", "Now on"],
      report.landed_commits.map(landedRow),
    ),
    table(
      "Unverified Commits",
      ["Commit", "Branch", "Subject", "Reason"],
      report.unverified_commits.map(({ commit, branch, subject, reason }) => [short(commit), branch, subject, reason]),
    ),
  ]
    .join("\n")
    .trimEnd();
}

const PLACES = { base: "base", landed: "landed branch", neither: "neither branch" };

const landedRow = (landed: ComplianceReport["landed_commits"][number]): string[] => [
  landed.commit ? short(landed.commit) : "no change",
  landed.generation > 1 ? `${landed.plan} (generation ${landed.generation})` : landed.plan,
  `${landed.task}: ${landed.title}`,
  `${landed.landed_at} (event ${landed.event})`,
  landed.verified ? `${landed.checks.join(", ")} (event ${landed.proof_event})` : "unverified",
  landed.approver === null ? "none" : `${landed.approver}, ${landed.approved_at} (event ${landed.approval_event})`,
  landed.concerns.join("; "),
  landed.on ? PLACES[landed.on] : "",
];

const table = (title: string, head: string[], rows: string[][]): string =>
  section(title, head, rows, WHOLE) || list(title, []);

const list = (title: string, items: string[]): string =>
  `## ${title}\n\n${items.map((item) => `- ${asText(item, WHOLE)}\n`).join("") || "None.\n"}`;
