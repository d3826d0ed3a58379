import { expect, test } from "vitest";
import { costOf } from "../../src/core/queries.ts";
import { STUMBLES } from "./fake-host.ts";
import { ATTEMPTS, simulate } from "./simulate.ts";
import { randomFrom } from "./time.ts";

const LANDED = "whilly/tasks/landed";

/** What must hold after any run, however often its controller died. */
function expectPromisesKept({ tasks, maxParallel, autoMerge }, run) {
  const expected = {};
  const landedStatus = autoMerge === "yes" && tasks.every(({ kind }) => kind !== "hopeless") ? "merged" : "done";
  for (const { id, kind, dependencies = [] } of tasks) {
    const held = dependencies.some((other) => expected[other] !== landedStatus);
    expected[id] = held ? "pending" : kind === "hopeless" ? "failed" : landedStatus;
  }
  expect(run.statuses).toEqual(expected);
  expect(run.exitCode).toBe(Object.values(expected).includes("failed") ? 1 : 0);

  const states = run.state.plans.get("tasks").tasks;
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
    expect(run.counts.turns[id] ?? 0).toBe(attempts);
    expect(run.counts.checks[id] ?? 0).toBe(attempts);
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
    expect((run.counts.launches[id] ?? 0) - replaced).toBe(
      launches + (launches > 0 && (kind === "vanishes" || (kind in STUMBLES && agent === "one-shot")) ? 1 : 0),
    );
  }
  expect(costOf(states.values()) ?? 0).toBe(run.counts.costUsd);

  const ended = run.events.filter(({ type }) => type === "step_ended").map(({ task, key }) => `${task} ${key}`);
  expect(ended).toEqual([...new Set(ended)]);
  expect(run.events.filter(({ need }) => need?.kind === "fault")).toEqual([]);
  const working = new Set();
  for (const { type, task, byPerson } of run.events) {
    if (type === "task_started" && !byPerson) working.add(task);
    if (type === "task_ended") working.delete(task);
    if (working.size > maxParallel) expect.fail(`${[...working]} worked at once`);
  }
  expect(run.terminals.size).toBe(0);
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
  const scenario = { seed: 1, tasks, maxParallel, autoMerge: "yes" };
  const calm = await simulate(scenario);
  expectPromisesKept(scenario, calm);
  expect(calm.events.find(({ result }) => result?.outcome === "fail").key).toContain(failingStep);
  for (let moment = 1; moment <= calm.moments; moment++) {
    const run = await simulate({ ...scenario, killAt: (now) => now === moment });
    try {
      expect(run.kills).toBe(1);
      expectPromisesKept(scenario, run);
    } catch (error) {
      throw new Error(`after a kill at moment ${moment}`, { cause: error });
    }
  }
});

const KINDS = ["good", "good", "mends", "conflicts", "clashes", "vanishes", "hopeless", ...Object.keys(STUMBLES)];
const AGENTS = ["one-shot", "one-shot", "living", "living", "human"];
const SEEDS = Number(process.env.SIMULATION_SEEDS ?? 40);

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  "a random backlog, killed again and again: seed %i",
  async (seed) => {
    const { below, chance } = randomFrom(seed);
    const tasks = Array.from({ length: 2 + below(5) }, (_, index) => ({
      id: `T${index}`,
      kind: KINDS[below(KINDS.length)],
      agent: AGENTS[below(AGENTS.length)],
      dependencies: Array.from({ length: index }, (_, other) => `T${other}`).filter(() => chance(0.2)),
    }));
    const scenario = { seed, tasks, maxParallel: 1 + below(3), autoMerge: chance(0.5) ? "yes" : "no" };
    expectPromisesKept(scenario, await simulate({ ...scenario, killAt: () => chance(0.015) }));
  },
);
