import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { recordingsIn, replay } from "../../src/core/replay.ts";
import { fromPipeline } from "../../src/pipeline/header.ts";
import { loadPipeline } from "../../src/pipeline/index.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { filesIn } from "./fake-disk.ts";
import { checkedRun, LANDED } from "./kills.ts";
import { pipelineCast } from "./pipeline-cast.ts";
import { randomPipeline } from "./random-pipeline.ts";
import { settingsWith } from "./simulate.ts";
import { randomFrom } from "./time.ts";

const STATUS_AFTER = { fail: "failed", skip: "skipped", rejected: "skipped", needs_human: "human_loop" };

export function scenarioOf(seed, files, ids) {
  const root = mkdtempSync(join(tmpdir(), "whilly-simulation-"));
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
    const options = { root, attempts: 2, steps: builtInSteps, canFork: true, requireAgent() {} };
    const given = Object.fromEntries(fromPipeline(root, "flow.yaml").map(({ key, value }) => [key, value]));
    return {
      seed,
      tasks: ids.map((id) => ({ id })),
      pipeline: loadPipeline("flow.yaml", options),
      cast: pipelineCast,
      settings: settingsWith({ max_parallel: ids.length, ...given }),
    };
  } finally {
    rmSync(root, { recursive: true });
  }
}

/** All that a kill must leave as it is. On the way it checks the run against its own journal and its agents' work. */
export function resultOf({ stage, cast, events, statuses, exitCode, worktrees, contentAt }) {
  const outcomes = {};
  const recordings = recordingsIn(events);
  assert.deepEqual(recordings.map(({ task }) => task).sort(), Object.keys(statuses));
  for (const recording of recordings) {
    const { task, steps } = recording;
    const { reached, walked } = replay(recording);
    const started = events.filter((event) => event.task === task && event.type === "step_started");
    assert.deepEqual(reached.map(({ key }) => key).sort(), started.map(({ key }) => key).sort());
    assert.equal(walked.type, "ended");
    const hasLanded = steps.some(({ kind, result }) => kind === "land" && result.outcome === "ok");
    assert.equal(statuses[task], STATUS_AFTER[walked.result.outcome] ?? (hasLanded ? "done" : "skipped"));
    for (const { key, result } of steps) outcomes[`${task} ${key}`] = result.outcome;
  }

  // Every branch has come back, and what has not landed is in its task's own worktree.
  const kept = [...worktrees.keys()].sort();
  assert.deepEqual(
    kept.filter((folder) => !/\/T\d$/.test(folder)),
    [],
  );
  const landed = contentAt(LANDED);
  const held = Object.assign({}, landed, ...kept.map((folder) => filesIn(stage.files, folder)));
  for (const [name, text] of cast.work) assert.equal(held[name], text, `the work of ${text} is lost`);

  return { statuses, exitCode, outcomes, landed, kept, costUsd: stage.costUsd };
}

/** A random pipeline ends the same way, however often it is killed. */
export async function pipelineSeed(seed) {
  const random = randomFrom(seed);
  const files = randomPipeline(random);
  try {
    const scenario = scenarioOf(seed, files, random.chance(0.4) ? ["T1", "T2"] : ["T1"]);
    const calm = await checkedRun(scenario);
    const kills = new Set(Array.from({ length: 12 }, () => 1 + random.below(calm.moments)));
    assert.deepEqual(resultOf(await checkedRun(scenario, (now) => kills.has(now))), resultOf(calm));
  } catch (error) {
    throw new Error(Object.entries(files).flat().join("\n"), { cause: error });
  }
}
