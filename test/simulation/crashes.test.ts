import { expect, test } from "vitest";
import { loadPipeline } from "../../src/config/pipeline/index.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { backlogCast, STUMBLES } from "./backlog-cast.ts";
import { checkedRun, killEverywhere, LANDED, SEEDS } from "./kills.ts";
import { settingsWith } from "./simulate.ts";
import { randomFrom } from "./time.ts";

const ATTEMPTS = 6;
const pipeline = loadPipeline("recipe:default", { root: "/repo", attempts: ATTEMPTS, steps: builtInSteps });

const scenarioOf = (seed, tasks, given) => ({
  seed,
  tasks,
  pipeline,
  cast: backlogCast,
  settings: settingsWith({ setup: ["setup"], ...given }),
});

/** What must hold after any run of the default loop. */
function expectPromisesKept({ tasks, settings: { max_parallel: maxParallel, auto_merge: autoMerge } }, run) {
  const expected = {};
  const landedStatus = autoMerge === "yes" && tasks.every(({ kind }) => kind !== "hopeless") ? "merged" : "done";
  for (const { id, kind, dependencies = [] } of tasks) {
    const held = dependencies.some((other) => expected[other] !== landedStatus);
    expected[id] = held ? "pending" : kind === "hopeless" ? "failed" : landedStatus;
  }
  expect(run.statuses).toEqual(expected);
  expect(run.exitCode).toBe(Object.values(expected).includes("failed") ? 1 : 0);

  const states = run.stage.state.plans.get("tasks").tasks;
  const content = run.contentAt(landedStatus === "merged" ? "main" : LANDED);
  for (const { id, kind, agent } of tasks) {
    const { attempts, landing } = states.get(id);
    const landed = expected[id] === landedStatus;
    // Each task lands once, with its work; a failed one keeps its work on its branch.
    expect(run.log(LANDED).filter((message) => message.includes(`Whilly-Task: ${id}\n`))).toHaveLength(landed ? 1 : 0);
    expect([`${id}.txt` in content, Boolean(landing?.commit)]).toEqual([landed, landed]);
    if (landed && kind === "conflicts") expect(content.list).toContain(`${id}\n`);
    if (expected[id] === "failed")
      expect([attempts, run.contentAt(`whilly/tasks/task/${id}`)[`${id}.txt`]]).toEqual([ATTEMPTS, "BROKEN"]);
    // No turn, launch or check happens twice, and a relaunch is not charged.
    expect(run.cast.counts.turns[id] ?? 0).toBe(attempts);
    expect(run.cast.counts.checks[id] ?? 0).toBe(attempts);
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
    expect((run.cast.counts.launches[id] ?? 0) - replaced).toBe(
      launches + (launches > 0 && (kind === "vanishes" || (kind in STUMBLES && agent === "one-shot")) ? 1 : 0),
    );
  }

  const working = new Set();
  for (const { type, task, byPerson } of run.events) {
    if (type === "task_started" && !byPerson) working.add(task);
    if (type === "task_ended") working.delete(task);
    if (working.size > maxParallel) expect.fail(`${[...working]} worked at once`);
  }
  expect([...run.worktrees.keys()].sort()).toEqual(
    tasks.flatMap(({ id }) => (expected[id] === "failed" ? `/trees/tasks/task/${id}` : [])).sort(),
  );
}

test.each([
  [
    "a nudge, a repair by a living agent, a handoff and the final merge",
    1,
    [
      { id: "T0", kind: "mumbles", agent: "living" },
      { id: "T1", kind: "mends", agent: "living" },
      { id: "T2", kind: "good", agent: "human", dependencies: ["T1"] },
    ],
    "verify",
  ],
  [
    "a conflict",
    2,
    [
      { id: "T1", kind: "conflicts", agent: "one-shot" },
      { id: "T2", kind: "conflicts", agent: "one-shot" },
    ],
    "land",
  ],
  [
    "two changes that fail only together",
    2,
    [
      { id: "T1", kind: "clashes", agent: "living" },
      { id: "T2", kind: "clashes", agent: "living" },
    ],
    "land",
  ],
])("killed before and after every effect of %s", async (_, maxParallel, tasks, failingStep) => {
  const scenario = scenarioOf(1, tasks, { max_parallel: maxParallel, auto_merge: "yes" });
  const calm = await checkedRun(scenario);
  expectPromisesKept(scenario, calm);
  expect(calm.events.find(({ result }) => result?.outcome === "fail").key).toContain(failingStep);
  await killEverywhere(scenario, calm, (run) => expectPromisesKept(scenario, run));
});

const KINDS = ["good", "good", "mends", "conflicts", "clashes", "vanishes", "hopeless", ...Object.keys(STUMBLES)];
const AGENTS = ["one-shot", "one-shot", "living", "living", "human"];

test.each(SEEDS)("a random backlog, killed again and again: seed %i", async (seed) => {
  const { below, chance } = randomFrom(seed);
  const tasks = Array.from({ length: 2 + below(5) }, (_, index) => ({
    id: `T${index}`,
    kind: KINDS[below(KINDS.length)],
    agent: AGENTS[below(AGENTS.length)],
    dependencies: Array.from({ length: index }, (_, other) => `T${other}`).filter(() => chance(0.2)),
  }));
  const scenario = scenarioOf(seed, tasks, {
    max_parallel: 1 + below(3),
    auto_merge: chance(0.5) ? "yes" : "no",
    max_parallel_checks: below(3),
  });
  expectPromisesKept(scenario, await checkedRun(scenario, () => chance(0.025)));
});
