import assert from "node:assert/strict";
import { beforeAll, expect, test } from "vitest";
import { evolve } from "../../src/core/fold/index.ts";
import { isInRun } from "../../src/core/queries.ts";
import { emptyState } from "../../src/core/state.ts";
import { Journal } from "../../src/journal/journal.ts";
import { loadSnapshot } from "../../src/journal/snapshots.ts";
import { Sqlite } from "../../src/journal/sqlite.ts";
import { loadPipeline } from "../../src/pipeline/index.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { eventText } from "../../src/views/event-text.ts";
import { sandbox } from "../support/project.ts";
import { backlogCast } from "./backlog-cast.ts";
import { settingsWith, simulate } from "./simulate.ts";
import { randomFrom } from "./time.ts";

const PLANS = ["a", "b", "c", "d"];
const SEEDS = Array.from({ length: Number(process.env.SIMULATION_SEEDS ?? 8) }, (_, seed) => seed);

/** The events of whole simulated runs, with their crashes. */
const runs = [];
beforeAll(async () => {
  const pipeline = loadPipeline("recipe:default", { root: "/repo", attempts: 2, steps: builtInSteps });
  for (const [seed, kind] of ["mends", "hopeless", "conflicts"].entries()) {
    const { chance } = randomFrom(seed);
    const tasks = [kind, "good"].map((each, n) => ({ id: `T${n}`, kind: each, agent: n ? "living" : "one-shot" }));
    const scenario = { seed, tasks, pipeline, cast: backlogCast, settings: settingsWith({ max_parallel: 2 }) };
    runs.push((await simulate(scenario, () => chance(0.02))).events);
  }
});

/** One of those runs, as the first of a plan or as the one after a reset, which defines no task again. */
function runOf(plan, state, below) {
  const generation = (state.plans.get(plan)?.generation ?? 0) + 1;
  const known = (event) => event.type === "task_defined" && state.plans.get(plan)?.tasks.has(event.task);
  return runs[below(runs.length)].flatMap(({ seq: _, atMs: __, ...event }) =>
    known(event) ? [] : event.plan === null ? event : { ...event, plan, generation },
  );
}

const foldOf = (events) => events.reduce(evolve, emptyState());
const loaded = (state) => ({ ...state, plans: new Map([...state.plans].map(([name, plan]) => [name, { ...plan }])) });

function fresh() {
  const path = `${sandbox().root}/journal.db`;
  Journal.open(path).close();
  return { path, raw: new Sqlite(path, 1000) };
}

function writeRun(path, plan, below) {
  const journal = Journal.open(path);
  journal.append(runOf(plan, journal.state, below));
  journal.snapshotIfDue({ atRest: true });
  journal.close();
}

test.each(SEEDS)("a state loaded through snapshots is the plain fold, however late it is read: seed %i", (seed) => {
  const { below, chance } = randomFrom(seed);
  const { path, raw } = fresh();
  const readers = [];
  let nowMs = 0;
  for (let day = 0; day < 8; day++) {
    const writer = Journal.open(path, () => (nowMs += 1000));
    const whole = runOf(PLANS[below(PLANS.length)], writer.state, below);
    // A run that is cut short leaves tasks under way, whose phases the other plans' runs go on changing.
    const events = chance(0.3) ? whole.slice(0, below(whole.length)) : whole;
    while (events.length > 0) {
      writer.append(events.splice(0, 1 + below(80)));
      if (chance(0.5)) writer.snapshotIfDue({ atRest: true });
      if (chance(0.3)) readers.push({ journal: Journal.read(path), follows: chance(0.5) });
      for (const { journal, follows } of readers) if (follows && chance(0.2)) journal.catchUp();
    }
    writer.snapshotIfDue({ atRest: true });
    writer.close();
    readers.push({ journal: writer });
    if (writer.state.seq > 0 && chance(0.2)) raw.exec("UPDATE snapshot SET state = 'junk'");
    if (chance(0.1)) raw.exec("UPDATE snapshot SET maker = 'another build'");
  }
  const last = Journal.read(path);
  for (const { journal } of readers) if (journal.state.seq % 2 === 0) journal.close();
  const foldTo = (seq) => foldOf(last.past.between(0, seq));
  for (const { journal } of [...readers, { journal: last }])
    assert.deepEqual(loaded(journal.state), foldTo(journal.state.seq));
  for (const seq of [below(last.state.seq), last.state.seq]) assert.deepEqual(loaded(last.stateAt(seq)), foldTo(seq));
});

test.each(SEEDS.slice(0, 3))("a plan's own events tell its story as the whole journal does: seed %i", (seed) => {
  const { below } = randomFrom(seed);
  const { path } = fresh();
  for (let day = 0; day < 8; day++) writeRun(path, PLANS[below(PLANS.length)], below);
  const journal = Journal.read(path);
  for (const { plan, generation } of journal.state.plans.values()) {
    for (const subject of [{ plan }, { plan, since: generation, task: "T0" }]) {
      const told = (events, state = emptyState()) =>
        events.flatMap((event) => {
          const line = eventText(evolve(state, event), event) ?? event.type;
          if (subject.task)
            return event.plan === plan &&
              event.generation === generation &&
              event.task === "T0" &&
              event.type !== "task_defined"
              ? line
              : [];
          return (event.plan === null ? isInRun(state, plan) : event.plan === plan) ? `${event.seq} ${line}` : [];
        });
      const whole = told(journal.eventsAfter(0));
      expect(whole.join("\n")).toContain("T0: started");
      expect(told(journal.past.about(subject))).toEqual(whole);
    }
  }
});

test("the first reader of another build's journal leaves a snapshot of its own", () => {
  const { below } = randomFrom(1);
  const { path, raw } = fresh();
  for (const plan of [...PLANS, ...PLANS, ...PLANS]) writeRun(path, plan, below);
  raw.exec("DROP INDEX events_by_scope; UPDATE snapshot SET maker = 'an older build'");
  const { state } = Journal.read(path);
  expect(loadSnapshot(raw)).toEqual(state);
});
