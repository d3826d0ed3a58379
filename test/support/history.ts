import { evolve } from "../../src/core/fold/index.ts";
import { emptyState } from "../../src/core/state.ts";

const PIPELINE = {
  type: "sequence",
  nodes: ["agent", "verify", "land"].map((kind) => ({ type: "step", kind, params: {} })),
};
const BLANK = {
  priority: 2,
  phase: "",
  dependencies: [],
  keyFiles: [],
  criteria: [],
  testSteps: [],
  requirement: "",
  agent: null,
  model: null,
  checks: [],
};

/** A run's state, built by telling its events. `hear` gets each one with the state after it. */
export function history(specs, { maxParallel = 2, hear = () => {} } = {}) {
  const state = emptyState();
  const run = {
    state,
    nowMs: 0,
    tell(task, ...bodies) {
      for (const body of bodies) {
        const event = { plan: "tasks", generation: 1, task, ...body, seq: state.seq + 1, atMs: run.nowMs };
        hear(event, evolve(state, event));
      }
    },
    start: (id) =>
      run.tell(
        id,
        { type: "task_started", slug: "s", pipeline: PIPELINE, byPerson: false },
        { type: "step_started", key: "1", kind: "agent" },
      ),
    ask: (id, text, kind = "question") => run.tell(id, { type: "need_raised", source: "c", need: { kind, text } }),
    end: (id, status, reason = null) =>
      run.tell(id, ...(status === "done" ? [{ type: "task_landed", landing: { commit: "c", verified: true } }] : []), {
        type: "task_ended",
        status,
        reason,
      }),
    task: (id) => state.plans.get("tasks").tasks.get(id),
  };
  run.tell(null, { type: "plan_opened", path: "tasks.json", flags: {}, checks: [] });
  for (const spec of specs)
    run.tell(spec.id, { type: "task_defined", spec: { ...BLANK, title: spec.id, description: spec.id, ...spec } });
  const terms = { maxParallel, budgetUsd: 10, logs: "/logs", report: "/logs/r.json" };
  run.tell(null, { type: "tasks_listed", ids: specs.map(({ id }) => id) });
  run.tell(null, { type: "run_started", pid: 1, session: null, warnings: [], used: { ms: 0, turns: 0 }, terms });
  return run;
}
