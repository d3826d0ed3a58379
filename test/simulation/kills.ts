import assert from "node:assert/strict";
import { costOf } from "../../src/core/queries.ts";
import { simulate } from "./simulate.ts";

export const LANDED = "whilly/tasks/landed";

const [FIRST_SEED, COUNT] = [process.env.SIMULATION_FIRST_SEED ?? 0, process.env.SIMULATION_SEEDS ?? 40].map(Number);
export const SEEDS = Array.from({ length: COUNT }, (_, index) => FIRST_SEED + index);

/** Runs the scenario, and checks what must hold of any run, however often its controller died. */
export async function checkedRun(scenario, killAt) {
  const run = await simulate(scenario, killAt);
  const { stage, events, terminals, peak } = run;
  assert.deepEqual(stage.breaches, []);
  assert.deepEqual(
    events.filter(({ need }) => need?.kind === "fault"),
    [],
  );
  const ended = events.filter(({ type }) => type === "step_ended").map(({ task, key }) => `${task} ${key}`);
  assert.deepEqual(ended, [...new Set(ended)]);
  assert.equal(costOf(stage.state.plans.get("tasks").tasks.values()) ?? 0, stage.costUsd);
  assert(peak.agents <= (scenario.settings.max_agents || Infinity), `${peak.agents} agents lived at once`);
  assert(peak.checks <= (scenario.settings.max_parallel_checks || Infinity), `${peak.checks} checks ran at once`);
  assert.equal(terminals.size, 0);
  return run;
}

/** Runs the scenario once for each moment of its `calm` run, with a kill at that moment. */
export async function killEverywhere(scenario, calm, check) {
  for (let moment = 1; moment <= calm.moments; moment++) {
    try {
      const run = await checkedRun(scenario, (now) => now === moment);
      assert.equal(run.kills, 1);
      check(run);
    } catch (error) {
      throw new Error(`after a kill at moment ${moment}`, { cause: error });
    }
  }
}
