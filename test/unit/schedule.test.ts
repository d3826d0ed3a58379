import fc from "fast-check";
import { expect, test } from "vitest";
import { conclude, schedule } from "../../src/core/schedule.ts";

const SEEDED = { seed: 20_26, numRuns: 400 };

const candidate = (id, { status = "pending", working = status === "in_progress", byPerson = false, ...spec } = {}) => ({
  spec: { id, priority: 2, phase: "", dependencies: [], keyFiles: [], ...spec },
  status,
  working,
  byPerson,
});
const ids = (tasks) => tasks.map(({ spec }) => spec.id);

const backlogs = fc
  .array(
    fc.record({
      priority: fc.nat(3),
      phase: fc.nat(11),
      after: fc.array(fc.nat(), { maxLength: 2 }),
      keyFiles: fc.subarray(["a", "b", "c", "d", "e"], { maxLength: 2 }),
      byPerson: fc.boolean(),
      fails: fc.nat(9).map((n) => n === 0),
    }),
    { minLength: 1, maxLength: 20, size: "max" },
  )
  .map((entries) =>
    entries.map(({ after, phase, ...rest }, index) =>
      candidate(`T${index}`, {
        ...rest,
        phase: `Phase ${phase}`,
        dependencies: index ? after.map((n) => `T${n % index}`) : [],
      }),
    ),
  );

test("over any whole run: limits hold, no slot idles, the best goes first, and all that can run does", () => {
  fc.assert(
    fc.property(backlogs, fc.integer({ min: 1, max: 5 }), fc.infiniteStream(fc.nat()), (generated, slots, picks) => {
      const tasks = structuredClone(generated);
      const byId = new Map(tasks.map((task) => [task.spec.id, task]));
      const ready = (task) => task.spec.dependencies.every((id) => byId.get(id).status === "done");
      const running = () => tasks.filter(({ working }) => working);
      const clashes = (task, others) =>
        others.some((other) => other !== task && other.spec.keyFiles.some((file) => task.spec.keyFiles.includes(file)));
      const rank = (task) => task.spec.priority * 1e4 + Number(task.spec.phase.slice(6)) * 100 + tasks.indexOf(task);

      for (;;) {
        const before = running();
        const started = schedule(tasks, slots);
        for (const task of started) {
          expect([task.status, ready(task)]).toEqual(["pending", true]);
          Object.assign(task, { status: "in_progress", working: true });
        }
        for (const task of running()) {
          expect(clashes(task, running())).toBe(false);
          expect(running().filter(({ byPerson }) => byPerson === task.byPerson).length).toBeLessThanOrEqual(slots);
        }
        // Whatever still waits is held back by what was running already, or by something better than itself.
        for (const task of tasks.filter((task) => task.status === "pending" && ready(task))) {
          const ahead = [...before, ...started.filter((other) => rank(other) < rank(task))];
          const full = ahead.filter(({ byPerson }) => byPerson === task.byPerson).length === slots;
          expect(full || clashes(task, ahead)).toBe(true);
        }
        if (running().length === 0) break;
        const ending = running()[picks.next().value % running().length];
        Object.assign(ending, { status: ending.spec.fails ? "failed" : "done", working: false });
      }
      for (const task of tasks) expect(task.status === "pending").toBe(!ready(task));
    }),
    SEEDED,
  );
});

test("a task that waits on a person holds no slot", () => {
  const parked = [
    candidate("asks", { status: "human_loop" }),
    candidate("handed", { status: "in_progress", working: false }),
  ];
  expect(ids(schedule([...parked, candidate("next")], 1))).toEqual(["next"]);
});

test.each([
  ["src/a.ts", "./src/a.ts", true],
  ["src/", "src/a.ts", true],
  ["src", "src/deep/a.ts", true],
  ["src/*.ts", "src/a.ts", true],
  ["src\\a.ts", "src/a.ts", true],
  ["src/a.ts", "src/a.tsx", false],
  ["src/*.ts", "docs/a.md", false],
])("key files %s and %s overlap: %s", (one, other, overlap) => {
  const tasks = [candidate("A", { keyFiles: [one] }), candidate("B", { keyFiles: [other] })];
  expect(ids(schedule(tasks, 2))).toEqual(overlap ? ["A"] : ["A", "B"]);
});

test.each([
  [["done", "merged", "skipped"], 0, false],
  [["done", "failed"], 1, false],
  [["blocked", "done"], 4, true],
  [["human_loop", "failed"], 1, true],
])("%j ends with exit code %i", (statuses, exitCode, waitsOnPerson) => {
  expect(conclude(statuses.map((status) => candidate(status, { status })))).toEqual({ exitCode, waitsOnPerson });
});

test("a task behind a skipped one waits on a person", () => {
  const tasks = [candidate("A", { status: "skipped" }), candidate("B", { dependencies: ["A"] })];
  expect(conclude(tasks)).toEqual({ exitCode: 4, waitsOnPerson: true });
});
