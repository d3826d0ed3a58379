import { expect, onTestFinished, test, vi } from "vitest";
import { skippedProof, standingOfCi } from "../../src/core/pull-snapshot.ts";
import { RateBudget } from "../../src/trackers/github/allowance.ts";
import { checksIn } from "../../src/trackers/github/checks.ts";

const at = (minute) => new Date(Date.UTC(2030, 0, 1, 0, minute)).toISOString();
const suiteOf = (databaseId, event = "pull_request") => ({
  databaseId,
  workflowRun: event && { event, url: "", workflow: { databaseId: 1, name: "CI" } },
});
const job = (conclusion, [from, to], checkSuite = suiteOf(1)) => ({
  ...{ __typename: "CheckRun", name: "test", status: "COMPLETED", conclusion, isRequired: false },
  ...{ startedAt: at(from), completedAt: at(to), checkSuite },
});
const seen = (checks, more) =>
  checksIn({ checks, suites: [], rollup: "FAILURE", isUnstable: false, hidden: 0, recovered: 0, ...more });
const standing = (...given) => standingOfCi(seen(...given), [], { overdue: false }).state;

test.each([
  ["a re-run", "green", job("SUCCESS", [6, 9])],
  ["a later run for the same event", "green", job("SUCCESS", [2, 9], suiteOf(2))],
  ["a run for another event", "failed", job("SUCCESS", [6, 9], suiteOf(2, "push"))],
  ["a run whose event is hidden", "failed", job("SUCCESS", [6, 9], suiteOf(2, null))],
  ["a job of the same name beside it", "failed", job("SUCCESS", [2, 9])],
  ["a later run that skips it", "failed", job("SKIPPED", [6, 6], suiteOf(2))],
])("after a failure, %s leaves CI %s", (_, state, later) => {
  expect([standing([job("FAILURE", [1, 5]), later]), standing([later, job("FAILURE", [1, 5])])]).toEqual([
    state,
    state,
  ]);
});

test.each([
  ["QUEUED", null, "pending"],
  ["COMPLETED", "STARTUP_FAILURE", "failed"],
  ["COMPLETED", "ACTION_REQUIRED", "stopped"],
  ["COMPLETED", "SKIPPED", "green"],
])(
  "a workflow with no job that is %s %s leaves CI %s, and another app's suite counts for nothing",
  (status, conclusion, state) => {
    const withSuite = (suite) => ({ rollup: "SUCCESS", suites: [{ ...suite, status, conclusion, createdAt: at(0) }] });
    expect(standing([job("SUCCESS", [1, 2])], withSuite(suiteOf(2)))).toBe(state);
    expect(standing([job("SUCCESS", [1, 2])], withSuite(suiteOf(2, null)))).toBe("green");
  },
);

test("a workflow's own result outranks its jobs' names, and a newer run outranks a later job", () => {
  const suite = (id, conclusion) => ({ ...suiteOf(id), status: "COMPLETED", conclusion, createdAt: at(id) });
  expect(standing([job("FAILURE", [1, 2]), job("SUCCESS", [3, 4])], { suites: [suite(1, "FAILURE")] })).toBe("failed");
  expect(standing([job("FAILURE", [1, 2], suiteOf(2)), job("SUCCESS", [3, 4])])).toBe("failed");
  const cancelled = [{ ...job("CANCELLED", [1, 1]), name: "test (matrix.os)" }, job("SUCCESS", [2, 3], suiteOf(2))];
  const suites = [suite(1, "CANCELLED"), suite(2, "SUCCESS")];
  expect(standing(cancelled, { suites, hidden: 2, recovered: 2 })).toBe("green");
  expect(standing(cancelled, { suites, hidden: 3, recovered: 2 })).toBe("unknown");
  expect(standing(cancelled, { suites, isBlind: true })).toBe("unknown");
});

test("a profile's required check is not proven by being skipped", () => {
  const checks = seen([job("SKIPPED", [1, 1]), { ...job("SUCCESS", [1, 2]), name: "label" }], { rollup: "SUCCESS" });
  const named = (optional) => [{ name: "test", command: "ci://test", optional }];
  expect([skippedProof(checks, named(false)), skippedProof(checks, named(true))]).toMatchObject([
    [{ name: "test" }],
    [],
  ]);
});

test.each([
  [1000, 0],
  [1000, 10],
  [5000, 60],
])("50 pull requests stay inside %d points an hour, while others spend %d a minute", (limit, byOthers) => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const allowance = new RateBudget();
  const nextLooks = Array(50).fill(0);
  let [remaining, looks] = [limit, 0];
  for (let second = 0; second < 3600; second++, vi.advanceTimersByTime(1000)) {
    if (second % 60 === 0) remaining = Math.max(0, remaining - byOthers);
    for (const [pull, due] of nextLooks.entries()) {
      if (due > second) continue;
      if (second < 3000 || byOthers === 0) expect(remaining, `at second ${second}`).toBeGreaterThan(0);
      const headers = { "x-ratelimit-remaining": String(--remaining), "x-ratelimit-reset": "3600" };
      allowance.noteBudget({ header: (name) => headers[name] });
      nextLooks[pull] = second + Math.max(30, allowance.periodFor(50) / 1000);
      looks++;
    }
  }
  expect(looks).toBeGreaterThan(limit / 4);
});
