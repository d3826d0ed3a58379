import { afterEach, expect, test, vi } from "vitest";
import { settingsSchema } from "../../src/config/schema.ts";
import { parseToml } from "../../src/config/toml.ts";
import { deadlineFor } from "../../src/controller/terms.ts";
import { momentOf, withDeadlineFixed, withoutPastDeadline } from "../../src/core/deadline.ts";
import { runChecks } from "../../src/landing/checks.ts";
import { typicalMsOf } from "../../src/views/pace.ts";
import { history } from "../support/history.ts";

const HOUR = 3_600_000;
afterEach(() => vi.unstubAllEnvs());

test.each([
  ["07:30", "2030-01-10T22:00-05:00", "2030-01-11T07:30-05:00"],
  ["7:30am", "2030-01-10T01:00-05:00", "2030-01-10T07:30-05:00"],
  ["7:30", "2030-01-31T07:30-05:00", "2030-02-01T07:30-05:00"],
  ["7 PM", "2030-01-10T01:00-05:00", "2030-01-10T19:00-05:00"],
  ["12am", "2030-01-10T01:00-05:00", "2030-01-11T00:00-05:00"],
  ["12pm", "2030-01-10T01:00-05:00", "2030-01-10T12:00-05:00"],
  ["2030-06-01 07:30", "2030-01-10T01:00-05:00", "2030-06-01T07:30-04:00"],
  ["2030-06-01T07:30:00+02:00", "2030-01-10T01:00-05:00", "2030-06-01T05:30Z"],
  // The clock goes forward on 10 March, and back on 3 November.
  ["7am", "2030-03-09T22:00-05:00", "2030-03-10T07:00-04:00"],
  ["02:30", "2030-03-09T22:00-05:00", "2030-03-10T03:30-04:00"],
  ["7am", "2030-11-02T22:00-04:00", "2030-11-03T07:00-05:00"],
  ["01:30", "2030-11-02T22:00-04:00", "2030-11-03T01:30-04:00"],
  ["01:30", "2030-11-03T01:45-04:00", "2030-11-03T01:30-05:00"],
])("in New York, until %s at %s is %s", (until, now, expected) => {
  vi.stubEnv("TZ", "America/New_York");
  expect(new Date(momentOf(until, Date.parse(now)))).toEqual(new Date(expected));
});

test("until takes TOML's own times, and nothing that is not a time", () => {
  const parsed = (until) => settingsSchema.shape.until.safeParse(until);
  const bad = ["7", "24:00", "7:60", "13pm", "0am", "7:3", "soon", "2030-06-01", "2030-02-30T07:30", 730];
  expect(bad.filter((until) => parsed(until).success)).toEqual([]);
  const { time, date } = parseToml("time = 07:30:00\ndate = 2030-06-01T07:30:00", "whilly.toml");
  expect([time, date].map((until) => momentOf(parsed(until).data, 0))).toEqual(
    ["07:30", "2030-06-01T07:30"].map((until) => momentOf(until, 0)),
  );
});

test("a deadline outlasts a restart and a backlog, but a resume only until it has passed", () => {
  const [untilMs, lateMs] = [momentOf("07:30", 0), momentOf("07:30", 0) + HOUR];
  const deadline = (end, until, nowMs, restarted) => {
    const state = { run: { end, terms: { untilMs } } };
    return deadlineFor(
      { journal: { state }, settings: { until }, world: { clock: { nowMs: () => nowMs } } },
      { restarted },
    );
  };
  expect(deadline(null, "07:30", lateMs, true)).toBe(untilMs);
  expect(deadline({}, "07:30", lateMs, true)).toBe(untilMs);
  expect(deadline({}, "07:30", lateMs, false)).toBe(untilMs + 24 * HOUR);
  expect(deadline(null, undefined, 0, false)).toBe(untilMs);
  expect(deadline(null, undefined, lateMs, false)).toBeUndefined();
  expect(deadline({}, undefined, 0, false)).toBeUndefined();
  const flags = withDeadlineFixed({ until: "07:30", model: "m" }, untilMs);
  expect(momentOf(withoutPastDeadline(flags, 0).until, 0)).toBe(untilMs);
  expect(withoutPastDeadline(flags, lateMs)).toEqual({ model: "m" });
});

test("the day between two runs and the wait for a usage limit are no part of a task's working time", () => {
  const run = history([{ id: "A" }]);
  const at = (hours, ...told) => {
    run.nowMs = hours * HOUR;
    run.tell(...told);
  };
  run.start("A");
  at(1, null, { type: "run_ended", exitCode: 3, reason: null });
  at(15, null, { type: "run_started", pid: 1, session: null, warnings: [], used: { ms: 0, turns: 0 } });
  at(16, "A", { type: "need_raised", source: "c", need: { kind: "limit", text: "" } });
  at(21, "A", { type: "need_cleared", source: "c" });
  run.nowMs = 22 * HOUR;
  run.end("A", "done");
  expect(typicalMsOf([run.task("A")])).toBe(3 * HOUR);
});

test.each([
  ["that fails each time is run as often as allowed", { exitCode: 1 }, [], 3],
  ["that the guard blocked is not run again", { exitCode: null, blocked: true }, [], 1],
  ["that is void is not run again", { exitCode: 1 }, ["a.txt"], 1],
])("a check %s", async (_, result, changed, runs) => {
  const workspace = { run: vi.fn(async () => result), changedSince: async () => changed, seal: async () => ({}) };
  const checked = await runChecks(workspace, [{ name: "t", command: "t" }], { key: "1", commit: "c", reruns: 2 });
  expect([checked !== null, workspace.run.mock.calls.length]).toEqual([true, runs]);
});
