import type { Event } from "../core/events.ts";
import { isOwnStep, namesIn, type Outcome, placeOf } from "../core/pipeline.ts";
import type { TaskState } from "../core/state.ts";
import type { CheckResult, Decision, Policy } from "../core/task.ts";
import { checkVerdict } from "../views/review-sheet.ts";
import { type Fields, seconds } from "./fields.ts";

const STAGE_ENDS: Record<Outcome, string> = {
  ok: "succeeded",
  fail: "failed",
  rejected: "failed",
  skip: "skipped",
  needs_human: "skipped",
};

/** The pipeline, verification, review and guard events, under Python Whilly's names. */
export function auditLines(event: Event, task: TaskState, policy: Policy | null): Fields[] {
  const profile = policy?.profile;
  const stage = (end: string, id: string | undefined, more: object = {}): Fields => ({
    event: `pipeline.stage.${end}`,
    stage_id: id,
    project_type: profile?.type ?? "generic",
    profile_id: profile?.id,
    ...more,
  });
  const required = (id: string | undefined, reason: string | undefined, commit: string): Fields => ({
    event: "human_review.required",
    stage_id: id,
    approval_channel: profile?.channel ?? undefined,
    reason,
    commit,
  });
  switch (event.type) {
    case "task_started":
      return (profile?.idleStages ?? []).map((id) => stage("skipped", id, { reason: "whilly has no step for it" }));
    case "step_started":
    case "step_ended": {
      const kind = task.execution?.steps.get(event.key)?.kind ?? "@";
      if (isOwnStep(kind)) return [];
      const id = namesIn(event.key).at(-1);
      const place = placeOf(event.key);
      const checks = [policy?.checks, policy?.optionalChecks, task.spec.checks].flatMap((list) => list?.length || []);
      if (kind === "verify" && checks.length === 0)
        return event.type === "step_ended" ? [stage("skipped", id, { place, reason: "no checks" })] : [];
      if (event.type === "step_started") return [stage("started", id, { place })];
      const { outcome, summary, comment } = event.result;
      return [stage(STAGE_ENDS[outcome], id, { place, reason: comment ? "a comment is answered first" : summary })];
    }
    case "terminal_planned":
      return event.role === "check" && event.name ? [{ event: "verification.started", name: event.name }] : [];
    case "check_ended":
      return [verdictLine(event.check)];
    case "review_asked": {
      const id = (event.reason !== "stage" && profile?.reviewStage) || namesIn(event.step).at(-1);
      return [required(id, event.reason, event.commit)];
    }
    case "task_landed": {
      const { reviewDue, commit } = event.landing;
      return reviewDue && commit ? [required(profile?.reviewStage ?? "merge", "merge", commit)] : [];
    }
    case "review_decided":
      return [{ ...decisionLine(event.decision), commit: task.execution?.reviews.get(event.review ?? "")?.commit }];
    case "landing_reviewed":
      return [{ ...decisionLine(event.decision), commit: event.commits.at(-1) }];
    case "concerns_found":
      return event.concerns.length > 0 ? [{ event: "change_flagged", concerns: event.concerns }] : [];
    case "guard_tripped": {
      const found = { pattern_matched: event.rule, redacted_command_excerpt: event.excerpt, where: event.where };
      return [{ event: event.blocked ? "shell_command_blocked" : "shell_command_warn", ...found }];
    }
    case "task_ended": {
      const last = task.checks.findLast(({ optional, place }) => !optional && place !== "asked");
      if (event.status !== "failed" || !last || last.passed) return [];
      return [{ event: "repair.escalated", name: last.name, attempts: task.attempts, reason: "verification_failed" }];
    }
    default:
      return [];
  }
}

function verdictLine(check: CheckResult): Fields {
  const { name, source = "settings", command, optional = false, passed, place, blocked } = check;
  return {
    event: `verification.${passed ? "succeeded" : checkVerdict(check)}`,
    name,
    source,
    command,
    required: !optional,
    succeeded: passed,
    warning: !passed && optional,
    returncode: check.exitCode ?? null,
    duration_s: seconds(check.tookMs),
    timed_out: check.timedOut ?? false,
    blocked: blocked !== undefined,
    pattern_matched: blocked,
    place,
  };
}

function decisionLine({ verdict, by, text }: Decision): Fields {
  const decision = verdict === "rejected" && text ? "changes_requested" : verdict;
  const said = decision === "changes_requested" ? { requested_changes: text } : { comment: text || undefined };
  return { event: `human_review.${decision}`, decision, reviewer: by, ...said };
}
