import { expect, test } from "vitest";
import { expectPromisesKept, scenarioOf } from "./backlog-runs.ts";
import { checkedRun, killEverywhere } from "./kills.ts";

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
    "verify",
  ],
])("killed before and after every effect of %s", async (_, maxParallel, tasks, failingStep) => {
  const scenario = scenarioOf(1, tasks, { max_parallel: maxParallel, auto_merge: "yes" });
  const calm = await checkedRun(scenario);
  expectPromisesKept(scenario, calm);
  expect(calm.events.find(({ result }) => result?.outcome === "fail").key).toContain(failingStep);
  await killEverywhere(scenario, calm, (run) => expectPromisesKept(scenario, run));
});
