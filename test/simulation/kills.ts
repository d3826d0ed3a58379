import assert from "node:assert/strict";
import { costOf } from "../../src/core/queries.ts";
import { THOROUGH } from "../support/sample.ts";
import { simulate } from "./simulate.ts";

export const LANDED = "whilly/tasks/landed";

/** Runs the scenario, and checks what must hold of any run, however often its controller died. */
export async function checkedRun(scenario, killAt) {
  const run = await simulate(scenario, killAt);
  const { stage, events, terminals, peak } = run;
  assert(stage.breaches.length === 0, stage.breaches.join("\n"));
  assert.deepEqual(
    events.filter(({ need }) => need?.kind === "fault"),
    [],
  );
  for (const what of doneTwice(events)) assert.fail(`${what} was done twice`);
  assert.equal(costOf(stage.tasks) ?? 0, stage.costUsd);
  assert(peak.agents <= (scenario.settings.max_agents || Infinity), `${peak.agents} agents lived at once`);
  assert(peak.checks <= (scenario.settings.max_parallel_checks || Infinity), `${peak.checks} checks ran at once`);
  assert.equal(terminals.size, 0);
  return run;
}

/** The steps that ended, and the landings, more than once in one pass of a task. */
function doneTwice(events) {
  const [passes, done] = [new Map(), new Set()];
  return events.flatMap(({ type, task, key, landing, seq }) => {
    if (type === "task_started") passes.set(task, seq);
    if (type !== "step_ended" && !(type === "task_landed" && landing.commit)) return [];
    const what = `${task} ${key ? `${passes.get(task)} ${key}` : `landed ${landing.commit}`}`;
    return done.size === done.add(what).size ? [what] : [];
  });
}

/** Runs the scenario once for each moment of its `calm` run, with a kill at that moment. The usual suite takes one in `stride`. */
export async function killEverywhere(scenario, calm, check, stride = 5) {
  for (let moment = 1; moment <= calm.moments; moment += THOROUGH ? 1 : stride) {
    try {
      const run = await checkedRun(scenario, (now) => now === moment);
      assert.equal(run.kills, 1);
      check(run);
    } catch (error) {
      throw new Error(`after a kill at moment ${moment}`, { cause: error });
    }
  }
}
