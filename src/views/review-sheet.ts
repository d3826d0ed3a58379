import { awaitsMergeReview, liveCommits, needOf, openReview, summaryOf } from "../core/queries.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { type CheckResult, wordFor } from "../core/task.ts";
import { risksOf } from "./run-summary.ts";

export type ReviewSheet = NonNullable<ReturnType<typeof reviewSheet>>;

/** All that a reviewer reads beside the diff: of the change that waits, or else of what has landed. Null with neither. */
export function reviewSheet(plan: PlanState, task: TaskState) {
  const offered = openReview(task)?.[1].commit;
  const live = task.execution ? [] : liveCommits(task).map(({ commit }) => commit);
  const landed = awaitsMergeReview(task) ? task.unreviewed : live;
  const commits = offered ? [] : landed;
  const commit = offered ?? commits.at(-1);
  if (!commit) return null;
  const decisions = [
    ...task.verdicts,
    ...[...(task.execution?.reviews.values() ?? [])].flatMap(({ decision }) => decision ?? []),
  ];
  const risks = risksOf(task).map(({ text }) => text);
  return {
    commit,
    landed: !offered,
    commits,
    asks: needOf(task)?.text ?? `It has landed${risks.length > 0 ? `. Worth a look: ${risks.join("; ")}` : ""}.`,
    summary: summaryOf(task),
    /** Its agent's last words, where those are of a repair. */
    since: task.report && !summaryOf(task).includes(task.report.message) ? task.report.message : "",
    criteria: task.spec.criteria,
    checks: task.checks.filter(({ place }) => place !== "asked"),
    steers: task.steers.map(({ text }) => text),
    points: plan.policy?.profile.reviewPoints ?? [],
    earlier: decisions.map(({ verdict, by, text }) => ({ verdict, by, text })),
  };
}

export function checkVerdict({ passed, optional }: CheckResult): "passed" | "warning" | "failed" {
  if (passed) return "passed";
  return optional ? "warning" : "failed";
}

/** The sheet in words. A part with nothing to say is left out, but for the checks. */
export function sheetParts({ spec }: TaskState, sheet: ReviewSheet): { title: string; items: string[] }[] {
  const checks = sheet.checks.map((check) => {
    const place = check.place === "queue" ? " with the landed work" : "";
    return `${checkVerdict(check)}: ${check.name}${check.passed ? "" : ` ${check.ending}`}${place}`;
  });
  return Object.entries({
    Task: spec.description === spec.title ? [] : [spec.description],
    "Acceptance criteria": sheet.criteria,
    "The agent's summary": sheet.summary ? [sheet.summary] : [],
    "Its last report": sheet.since ? [sheet.since] : [],
    Checks: checks.length > 0 ? checks : ["None has run, so this change is unverified."],
    Steers: sheet.steers,
    "Earlier rounds": sheet.earlier.map((it) => `${wordFor(it)} by ${it.by}${it.text && `: ${it.text}`}`),
    "Review points": sheet.points,
  }).flatMap(([title, items]) => (items.length > 0 ? [{ title, items }] : []));
}
