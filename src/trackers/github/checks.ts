import { type CiCheck, unlistedCheck } from "../../core/pull-snapshot.ts";
import type { RawCheck, RawSuite } from "./pull-shapes.ts";

/** All that GitHub has shown of one commit's CI. */
interface CiReport {
  checks: RawCheck[];
  suites: RawSuite[];
  /** GitHub's own sum of the checks, the hidden ones too. Null if there are none. */
  rollup: string | null;
  /** GitHub holds that some check has not passed. */
  isUnstable: boolean;
  /** How many checks the token may not see, and how many of those GitHub Actions has shown all the same. */
  hidden: number;
  recovered: number;
  /** Something else is out of its sight, such as the workflows. */
  isBlind: boolean;
}

/** One run of a check or a workflow. A later run of the same `series` takes its place. */
interface Run extends CiCheck {
  series: string;
  suite: number | null;
  startMs: number;
  endMs: number;
}

const ENDINGS: Record<string, CiCheck["state"]> = {
  ...{ SUCCESS: "passed", NEUTRAL: "passed", SKIPPED: "skipped" },
  ...{ FAILURE: "failed", ERROR: "failed", TIMED_OUT: "failed", STARTUP_FAILURE: "failed" },
  ...{ CANCELLED: "stopped", ACTION_REQUIRED: "stopped", STALE: "stopped" },
};

const HIDDEN =
  "The GitHub token cannot see all its checks. It needs read access to Actions and Commit statuses. A fine-grained one sees no other app's checks: for those, use a classic token or gh auth login";

/** The checks that count now, with one more for whatever is not in sight. */
export function checksIn(report: CiReport): CiCheck[] {
  const runs = report.checks.map(runOf);
  const allWorkflows = report.suites.flatMap(workflowOf);
  const workflows = latest(allWorkflows);
  const replaced = new Set(allWorkflows.flatMap((it) => (workflows.includes(it) ? [] : it.suite)));
  // A run that was cancelled for a newer one may have jobs whose names were never filled in.
  const current = latest(runs).filter(({ state, suite }) => state !== "stopped" || !replaced.has(suite));
  // A workflow speaks for the jobs that it has yet to start, could not start, or that share a name.
  const unfinished = workflows.filter(
    (workflow) => !isGood(workflow) && current.every((run) => run.suite !== workflow.suite || isGood(run)),
  );
  const listed = [...current, ...unfinished].map(({ series, suite, startMs, endMs, ...check }) => check);
  return [...listed, ...unseen(report, [...runs, ...unfinished])];
}

function unseen({ rollup, isUnstable, hidden, recovered, isBlind }: CiReport, runs: Run[]): CiCheck[] {
  const isGoing = rollup === "PENDING" || rollup === "EXPECTED";
  const isRecovered =
    hidden === 0 || (rollup === "SUCCESS" ? recovered >= hidden : rollup !== null && recovered === hidden);
  if (isBlind || !isRecovered) return [unlistedCheck("hidden checks", isGoing ? "pending" : "unknown", HIDDEN)];
  // A run that has been replaced, or that may fail, accounts for GitHub's doubt.
  const isDoubted = isUnstable || (rollup !== null && rollup !== "SUCCESS");
  if (!isDoubted || !runs.every(isGood)) return [];
  const why = "GitHub says that not all its checks have passed, and does not show which";
  return [unlistedCheck("a check that is not listed", isGoing ? "pending" : "unknown", why)];
}

const isGood = ({ state }: CiCheck): boolean => state === "passed" || state === "skipped";

const stateOf = (status: string, conclusion: string | null): CiCheck["state"] =>
  (status === "COMPLETED" && ENDINGS[conclusion ?? ""]) || "pending";

/** A workflow runs once for each event, and its `push` run says nothing of its `pull_request` run. */
const seriesOf = ({ workflowRun: run, databaseId }: Pick<RawSuite, "workflowRun" | "databaseId">): string =>
  run ? `${run.workflow.databaseId} ${run.workflow.name} ${run.event}` : `suite ${databaseId}`;

function runOf(raw: RawCheck): Run {
  const required = raw.isRequired;
  if (raw.__typename === "StatusContext") {
    const { context: name, state, targetUrl: url, description } = raw;
    const check = { name, state: ENDINGS[state] ?? "pending", required, url, summary: description ?? "", job: null };
    return { ...check, series: `status ${name}`, suite: null, startMs: 0, endMs: 0 };
  }
  const { name, status, conclusion, detailsUrl: url, title, summary, databaseId, checkSuite } = raw;
  return {
    ...{ name, state: stateOf(status, conclusion), required, url },
    summary: [title, summary].filter(Boolean).join("\n"),
    job: checkSuite.workflowRun ? databaseId : null,
    series: `${seriesOf(checkSuite)} ${name}`,
    suite: checkSuite.databaseId,
    // One that has not started is the latest.
    startMs: Date.parse(raw.startedAt ?? "") || Infinity,
    endMs: Date.parse(raw.completedAt ?? "") || 0,
  };
}

/** Other apps get a suite for each push, which stays queued for ever if they have nothing to do. */
function workflowOf(suite: RawSuite): Run[] {
  if (!suite.workflowRun) return [];
  const { workflow, url } = suite.workflowRun;
  const check = { ...unlistedCheck(workflow.name, stateOf(suite.status, suite.conclusion)), url };
  return [
    { ...check, series: seriesOf(suite), suite: suite.databaseId, startMs: Date.parse(suite.createdAt), endMs: 0 },
  ];
}

const latest = (runs: Run[]): Run[] => runs.filter((run) => !runs.some((other) => replaces(other, run)));

function replaces(other: Run, run: Run): boolean {
  // A label or an edit can start a workflow again with its jobs skipped, which mends nothing.
  if (other.series !== run.series || other.state === "skipped") return false;
  if (run.state === "skipped") return true;
  // Suites are numbered as they are made. In one, jobs of one name that ran side by side are those of a matrix.
  if (other.suite !== run.suite) return (other.suite ?? 0) > (run.suite ?? 0);
  return other.startMs > run.startMs && other.startMs >= run.endMs;
}
