import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { THOROUGH } from "../support/sample.ts";
import { expectPromisesKept, scenarioOf } from "./backlog-runs.ts";
import { checkedRun } from "./kills.ts";
import { pipelineSeed } from "./pipeline-runs.ts";
import { runSeed } from "./seeds.ts";
import { Stage } from "./stage.ts";

// By the script, since bundled code runs them faster.
test("the first seeds keep every invariant", async () => {
  const seeds = THOROUGH ? 1000 : 60;
  const script = fileURLToPath(new URL("index.js", import.meta.url));
  const { all, exitCode } = await execa(process.execPath, [script, String(seeds)], { all: true, reject: false });
  expect(all).toMatch(new RegExp(`^${seeds} of ${seeds} seeds run, 0 failed`));
  expect(exitCode).toBe(0);
});

test("rare: a turn opens while its idle agent is being closed to make room", () => pipelineSeed(883));

test("rare: an agent is closed while it is being launched", () => runSeed(812));

test("rare: a stacked task is taken back during its set-up", () => runSeed(182));

test("rare: a plan with a task under way joins a run whose slots are full", () => runSeed(748));

test("file events are dropped, repeated, and delayed past a sweep", async () => {
  const stage = new Stage(1);
  const fates = new Set();
  for (let event = 0; event < 100; event++) {
    const [sentAtMs, delays] = [stage.time.now, []];
    stage.wake = () => delays.push(stage.time.now - sentAtMs);
    stage.fileEvent();
    stage.time.after(3000, () => {});
    await stage.time.runUntil(() => stage.time.now === sentAtMs + 3000, 3000);
    fates.add(delays.length === 0 ? "dropped" : delays.length > 1 ? "repeated" : delays[0] > 1000 ? "late" : "prompt");
  }
  expect([...fates].sort()).toEqual(["dropped", "late", "prompt", "repeated"]);
});

test("with every file event dropped, the sweep alone ends a run", async () => {
  const tasks = ["living", "one-shot", "human"].map((agent, index) => ({ id: `T${index}`, kind: "mends", agent }));
  const scenario = { ...scenarioOf(1, tasks, {}), fileEvents: { dropped: 1 } };
  expectPromisesKept(scenario, await checkedRun(scenario));
});
