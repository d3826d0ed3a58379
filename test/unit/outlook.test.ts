import { expect, test } from "vitest";
import { nextId } from "../../src/core/names.ts";
import { nearest } from "../../src/core/nearest.ts";
import { tasksOf } from "../../src/core/queries.ts";
import { alerter } from "../../src/views/alerts.ts";
import { estimator } from "../../src/views/pace.ts";
import { history } from "../support/history.ts";

const leftMs = (run, maxParallel, more = {}) =>
  estimator(tasksOf(run.state.plans.get("tasks")), { maxParallel, ...more })?.(run.nowMs);

test("the estimate counts checks outside the slots, and once in a chain that is stacked", () => {
  const measured = (rest) => {
    const run = history([{ id: "A" }, ...rest]);
    run.start("A");
    run.nowMs = 100;
    run.tell("A", { type: "step_started", key: "v", kind: "verify" });
    run.nowMs = 400;
    run.end("A", "done");
    return run;
  };
  const wide = measured([..."BCDEFGHI"].map((id) => ({ id })));
  expect([leftMs(wide, 2), leftMs(wide, 2, { checkSlots: 1 })]).toEqual([700, 1200]);
  const chain = measured([..."BCD"].map((id, at) => ({ id, dependencies: ["ABC"[at]] })));
  expect([leftMs(chain, 2), leftMs(chain, 2, { stack: true })]).toEqual([1200, 600]);
});

test("the estimate goes by working time, the slots and the longest chain, and leaves out what cannot run", () => {
  const after = (id, dependency) => ({ id, dependencies: [dependency] });
  const run = history([
    { id: "A" },
    { id: "B" },
    after("C", "B"),
    after("D", "C"),
    { id: "E" },
    { id: "F" },
    after("G", "F"),
  ]);
  run.start("A");
  expect(leftMs(run, 1)).toBeUndefined();
  run.nowMs = 60;
  run.ask("A", "Which?");
  run.nowMs = 9000;
  run.tell("A", { type: "need_cleared", source: "c" });
  run.nowMs = 9040;
  run.end("A", "done");
  run.tell("F", { type: "status_set", status: "skipped" });
  expect([leftMs(run, 1), leftMs(run, 8)]).toEqual([400, 300]);
  run.start("B");
  run.nowMs += 30;
  expect([leftMs(run, 1), leftMs(run, 8)]).toEqual([370, 270]);
});

test("a cause alerts once, and what passes by itself or was asked for never does", () => {
  const [alertOf, heard] = [alerter(), []];
  const hear = (event, state) =>
    heard.push(...[alertOf(event, state) ?? []].flat().map(({ kind, title }) => `${kind}: ${title}`));
  const run = history([{ id: "A" }, { id: "B" }], { hear });
  for (const id of "AB") run.start(id);
  for (const kind of ["permission", "permission", "limit"]) run.ask("A", "rm -rf build", kind);
  run.tell("A", { type: "usage_reported", usage: { costUsd: 1, inputTokens: 0, outputTokens: 0 } });
  run.ask("A", "rm -rf build", "permission");
  for (const id of "AB") run.ask(id, "401", "auth");
  run.tell(
    null,
    { type: "run_paused", cause: "auth", reason: "401" },
    { type: "run_paused", cause: "person", reason: "" },
  );
  run.end("B", "failed", "red");
  run.tell(null, ...[130, 2, 1].map((exitCode) => ({ type: "run_ended", exitCode, reason: null })));
  expect(heard).toEqual([
    "needs_you: A needs you",
    "needs_you: A needs you",
    "auth: An agent cannot sign in",
    "needs_you: B failed",
    "budget: The budget is spent",
    "run_ended: The run has ended, with failures",
  ]);
});

test.each([
  [["TASK-009", "TASK-002"], "TASK-010"],
  [["slug", "words"], "T-1"],
  [["t-4", "T-2", "GH-700"], "T-5"],
  [["1", "2"], "3"],
])("after %j comes %s", (taken, id) => expect(nextId(taken)).toBe(id));

test.each([
  ["stauts", "status"],
  ["LOG", "logs"],
  ["deploy", undefined],
])("%s is a slip for %s", (typed, meant) => expect(nearest(typed, ["stop", "status", "logs"])).toBe(meant));
