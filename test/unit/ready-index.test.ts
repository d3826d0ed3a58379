import fc from "fast-check";
import { expect, test } from "vitest";
import { chainLengths } from "../../src/core/graph.ts";
import { statusOf, tally, tasksOf } from "../../src/core/queries.ts";
import { ReadyIndex } from "../../src/core/ready-index.ts";
import { schedule } from "../../src/core/schedule.ts";
import { history } from "../support/history.ts";

const specs = fc
  .array(
    fc.record({
      priority: fc.nat(1),
      after: fc.array(fc.nat(), { maxLength: 2 }),
      keyFiles: fc.subarray(["a", "b", "c"], { maxLength: 1 }),
      agent: fc.constantFrom(null, "other"),
    }),
    { minLength: 1, maxLength: 15, size: "max" },
  )
  .map((entries) =>
    entries.map(({ after, ...rest }, n) => ({
      ...rest,
      id: `T${n}`,
      dependencies: n ? after.map((other) => `T${other % n}`) : [],
    })),
  );

const ids = (tasks) => tasks.map(({ spec }) => spec.id);

function watched(given) {
  let readyIndex = null;
  const run = history(given, { hear: (event) => readyIndex?.hear(event) });
  const plan = run.state.plans.get("tasks");
  readyIndex = new ReadyIndex(plan);
  return { run, plan, readyIndex };
}

test("after any events, the ready index offers what a pass over every task would", () => {
  const moves = fc.array(fc.tuple(fc.nat(), fc.constantFrom("done", "done", "failed", "skipped")), {
    maxLength: 50,
    size: "max",
  });
  fc.assert(
    fc.property(specs, moves, (given, picks) => {
      const { run, plan, readyIndex } = watched(given);
      const chains = chainLengths(given);
      for (const [pick, ending] of [[0, "done"], ...picks]) {
        const all = tasksOf(plan).map((task) => ({
          spec: task.spec,
          status: statusOf(task),
          working: false,
          byPerson: false,
          chain: chains.get(task.task),
        }));
        const offered = readyIndex.ready(Infinity).map(({ task }) => all.find(({ spec }) => spec === task.spec));
        const startable = all.filter((one) => {
          const others = all.filter((other) => other.status !== "pending");
          return schedule([...others, one], 1).includes(one);
        });
        expect(ids(offered).sort()).toEqual(ids(startable).sort());
        expect(offered[0]).toBe(schedule(all, 1)[0]);
        expect(ids(readyIndex.underWay).sort()).toEqual(ids(tasksOf(plan).filter(({ execution }) => execution)).sort());
        expect(readyIndex.tally).toEqual(tally(tasksOf(plan)));
        const { spec, status } = all[pick % all.length];
        if (status === "pending") run.start(spec.id);
        else if (status === "in_progress") run.end(spec.id, ending);
        else run.tell(spec.id, { type: "status_set", status: "pending" });
      }
    }),
    { seed: 9, numRuns: 100 },
  );
});

test("of equal priority and phase the longest chain starts first, and those behind running tasks are foreseen", () => {
  const { run, readyIndex } = watched([
    { id: "alone" },
    { id: "head" },
    { id: "middle", dependencies: ["head"] },
    { id: "tail", dependencies: ["middle"] },
    { id: "urgent", priority: 0 },
  ]);
  expect(readyIndex.ready(5).map(({ task }) => task.task)).toEqual(["urgent", "head", "alone"]);
  run.start("urgent");
  run.start("head");
  expect(readyIndex.upcoming(5).map(({ task }) => task)).toEqual(["middle", "alone"]);
});
