import assert from "node:assert/strict";
import { backlogCast, STUMBLES } from "./backlog-cast.ts";
import { checkedRun, LANDED } from "./kills.ts";
import { recipe, settingsWith } from "./simulate.ts";
import { randomFrom } from "./time.ts";

const ATTEMPTS = 6;
const pipeline = recipe("default", ATTEMPTS);

export const scenarioOf = (seed, tasks, given) => ({
  seed,
  tasks,
  pipeline,
  cast: backlogCast,
  settings: settingsWith({ setup: ["setup"], ...given }),
});

/** What must hold after any run of the default loop. */
export function expectPromisesKept({ tasks, settings: { auto_merge: autoMerge } }, run) {
  const expected = {};
  const landedStatus = autoMerge === "yes" && tasks.every(({ kind }) => kind !== "hopeless") ? "merged" : "done";
  for (const { id, kind, dependencies = [] } of tasks) {
    const held = dependencies.some((other) => expected[other] !== landedStatus);
    expected[id] = held ? "pending" : kind === "hopeless" ? "failed" : landedStatus;
  }
  assert.deepEqual(run.statuses, expected);
  assert.equal(run.exitCode, Object.values(expected).includes("failed") ? 1 : 0);

  const isPutBack = (id) => expected[id] === "pending" && run.events.some(({ task, stack }) => task === id && stack);
  const states = run.stage.state.plans.get("tasks").tasks;
  const content = run.contentAt(landedStatus === "merged" ? "main" : LANDED);
  for (const { id, kind, agent } of tasks) {
    const { attempts, landing } = states.get(id);
    const landed = expected[id] === landedStatus;
    // Each task lands once, with its work; a failed one keeps its work on its branch.
    assert.equal(run.log(LANDED).filter((message) => message.includes(`Whilly-Task: ${id}\n`)).length, landed ? 1 : 0);
    assert.deepEqual([`${id}.txt` in content, Boolean(landing?.commit)], [landed, landed]);
    if (landed && kind === "conflicts") assert(content.list.includes(`${id}\n`));
    if (expected[id] === "failed")
      assert.deepEqual([attempts, run.contentAt(`whilly/tasks/task/${id}`)[`${id}.txt`]], [ATTEMPTS, "BROKEN"]);
    // No turn or launch happens twice, and a relaunch is not charged.
    // A stacked task may have been put back in the middle of one.
    if (isPutBack(id)) {
      assert(!run.cast.counts.turns[id] || run.stage.files.has(`/trees/tasks/task/${id}/${id}.txt`), `${id} is lost`);
      continue;
    }
    assert.equal(run.cast.counts.turns[id] ?? 0, attempts);
    const launches = {
      human: 0,
      living: kind === "hopeless" ? attempts / 2 : Math.min(1, attempts),
      "one-shot": attempts,
    }[agent];
    // A living agent is also replaced when the same conflict comes back, which depends on the others' timing.
    const replaced =
      agent === "living" && kind !== "hopeless"
        ? Math.max(
            0,
            run.events.filter((event) => event.task === id && event.type === "conversation_opened").length - 1,
          )
        : 0;
    assert.equal(
      (run.cast.counts.launches[id] ?? 0) - replaced,
      launches + (launches > 0 && (kind === "vanishes" || (kind in STUMBLES && agent === "one-shot")) ? 1 : 0),
    );
  }

  assert.deepEqual(
    [...run.worktrees.keys()].filter((folder) => !isPutBack(folder.split("/").at(-1))).sort(),
    tasks.flatMap(({ id }) => (expected[id] === "failed" ? `/trees/tasks/task/${id}` : [])).sort(),
  );
}

const KINDS = ["good", "good", "mends", "conflicts", "clashes", "vanishes", "hopeless", ...Object.keys(STUMBLES)];
const AGENTS = ["one-shot", "one-shot", "living", "living", "human"];

/** A random backlog, killed again and again. */
export async function backlogSeed(seed) {
  const { below, chance } = randomFrom(seed);
  const tasks = Array.from({ length: 2 + below(5) }, (_, index) => ({
    id: `T${index}`,
    kind: KINDS[below(KINDS.length)],
    agent: AGENTS[below(AGENTS.length)],
    dependencies: Array.from({ length: index }, (_, other) => `T${other}`).filter(() => chance(0.3)),
  }));
  const scenario = scenarioOf(seed, tasks, {
    max_parallel: 1 + below(3),
    auto_merge: chance(0.5) ? "yes" : "no",
    max_parallel_checks: below(3),
    stack: chance(0.6),
  });
  expectPromisesKept(scenario, await checkedRun(scenario, () => chance(0.025)));
}
