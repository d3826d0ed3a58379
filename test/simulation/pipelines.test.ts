import assert from "node:assert/strict";
import { test } from "vitest";
import { checkedRun, killEverywhere } from "./kills.ts";
import { resultOf, scenarioOf } from "./pipeline-runs.ts";

test.each([
  [
    "a map whose items edit, with one agent between them",
    `
max_agents: 1
pipeline:
  - agent
  - map: { over: "['a', 'b']", as: part, parallel: 2, do: agent }
`,
    2,
  ],
  [
    "branches that edit, read and wait for a review",
    `
pipeline:
  parallel:
    - shell: edit
    - gate.shell: look
    - { human.approve: { what: diff }, do: { shell: edit } }
`,
    2,
  ],
])("killed before and after every effect of %s", async (_, yaml, lanes) => {
  const scenario = { ...scenarioOf(1, { "flow.yaml": yaml }, ["T1"]), lucky: true, wait: true };
  const calm = await checkedRun(scenario);
  const expected = resultOf(calm);
  assert.deepEqual(expected.statuses, { T1: "done" });
  assert.equal(
    calm.events.filter(({ type, path }) => type === "workspace_planned" && path.includes("+")).length,
    lanes,
  );
  await killEverywhere(scenario, calm, (run) => assert.deepEqual(resultOf(run), expected));
});
