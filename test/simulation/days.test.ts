import assert from "node:assert/strict";
import { test } from "vitest";
import { openReview, statusOf } from "../../src/core/queries.ts";
import { expectDayKept, scenarioOf } from "./day-runs.ts";
import { checkedRun, killEverywhere, LANDED } from "./kills.ts";

/** A day has hundreds of moments, so the suite kills at every seventh. `KILL_STRIDE=1` takes them all. */
const STRIDE = 7;

const tasksNamed = (...ids) => ids.map((id) => ({ id }));
const isDone = (task) => statusOf(task) === "done";

/** `holds` is given each run, with a function that lists the work on a branch. */
async function killedAnywhere(settings, day, holds) {
  const scenario = scenarioOf(1, { agent_backend: "one-shot", ...settings }, day);
  const check = (run) => {
    expectDayKept(run);
    holds(run, (branch) => run.cast.witness.workIn(run.contentAt(branch)).sort());
  };
  const calm = await checkedRun(scenario);
  check(calm);
  await killEverywhere(scenario, calm, check, STRIDE);
}

test("killed anywhere in a review, a comment and a note each get one turn, and a later change is read again", () => {
  async function play(person) {
    const pat = person("Pat");
    const decide = async (...decision) => {
      await pat.decide(await pat.sees("T1", openReview), ...decision);
      await pat.resume("tasks.json");
    };
    await pat.run("tasks.json");
    await decide("commented", "Why?");
    await decide("rejected", "Not so.");
    pat.touchUp(await pat.sees("T1", openReview));
    await pat.finish();
  }
  return killedAnywhere({ review: true }, { tasks: tasksNamed("T1"), play }, ({ stage, cast }, workOn) => {
    assert.deepEqual(workOn(LANDED), ["T1.0", "T1.1", "T1.2"]);
    assert.deepEqual([stage.costUsd, stage.tasks[0].attempts], [0.75, 1]);
    assert.equal(cast.said.filter(({ command }) => command.verdict === "approved").length, 2);
  });
});

test("killed anywhere, a part is merged, and two people's reverts of it make one commit", () => {
  async function play(person) {
    const [pat, sam] = [person("Pat"), person("Sam")];
    await pat.run("tasks.json");
    await pat.sees("T2", isDone);
    const first = await pat.sees("T1", isDone);
    pat.commit();
    await pat.merge("tasks", "T1");
    await Promise.all([pat.revert(first), sam.revert(first)]);
    await pat.finish();
  }
  const tasks = [{ id: "T1" }, { id: "T2", dependencies: ["T1"] }];
  return killedAnywhere({}, { tasks, play }, ({ statuses, cast, stage }, workOn) => {
    assert.deepEqual([statuses, workOn("main"), workOn(LANDED)], [{ T1: "skipped", T2: "done" }, ["T1.0"], ["T2.1"]]);
    // A controller that is there for one command tells the other person to try again.
    assert.match(
      cast.said
        .map(({ answer }) => answer.exitCode)
        .sort()
        .join(),
      /^0,0,(0|130)$/,
    );
    assert.equal(stage.tasks[0].commits.length, 2);
  });
});

test("killed anywhere, a rerun with a note lands one further commit, and an agent reverts both", () => {
  async function play(person) {
    const pat = person("Pat");
    await pat.run("tasks.json");
    const task = await pat.sees("T1", isDone);
    await pat.rerun(task, "Once more.");
    await pat.finish();
    await pat.revert(await pat.sees("T1", isDone), true);
    await pat.finish();
  }
  return killedAnywhere({}, { tasks: tasksNamed("T1"), play }, ({ statuses, stage }, workOn) => {
    assert.deepEqual([statuses, workOn(LANDED), stage.costUsd], [{ T1: "skipped" }, [], 0.75]);
    assert.deepEqual(
      stage.tasks[0].commits.map(({ reverts = false }) => reverts),
      [false, false, true],
    );
  });
});

test("killed anywhere, a backlog and a quick job join a run, and each lands on its own branch", () => {
  async function play(person) {
    const pat = person("Pat");
    await pat.run("tasks.json");
    await pat.sees("T1", (task) => task.execution);
    await pat.run("other.json");
    await pat.quickJob();
    await pat.finish();
  }
  const day = { tasks: tasksNamed("T1"), others: { "other.json": tasksNamed("U1") }, play };
  return killedAnywhere({ max_parallel: 1 }, day, ({ kills, stage }, workOn) => {
    const owners = (plan) => workOn(`whilly/${plan}/landed`).map((name) => name.split(".")[0]);
    assert.deepEqual(["tasks", "other", "quick-jobs"].map(owners), [["T1"], ["U1"], ["do-1"]]);
    if (kills === 0) assert.deepEqual(stage.state.run.plans, ["tasks", "other", "quick-jobs"]);
  });
});

test.each(["merge", "cancel"])("killed anywhere, a %s given as a task lands finds that it has", (first) => {
  async function play(person, { time }) {
    const pat = person("Pat");
    await pat.run("tasks.json");
    const task = await pat.sees("T1", (it) => it.execution);
    const { git } = pat.repository;
    while ([null, git.tip("main")].includes(git.tip(LANDED))) await time.sleep(20);
    if (first === "cancel") await pat.cancel(task);
    assert.equal((await pat.merge("tasks")).exitCode, 4);
    await pat.finish();
    await pat.merge("tasks");
  }
  return killedAnywhere({ review: true, review_before: "merge" }, { tasks: tasksNamed("T1"), play }, (_, workOn) =>
    assert.deepEqual(workOn("main"), ["T1.0"]),
  );
});

test("two reverts of one task that wait in a run's queue together make one commit", async () => {
  async function play(person) {
    const [pat, sam] = [person("Pat"), person("Sam")];
    await pat.run("tasks.json");
    const task = await pat.sees("T1", isDone);
    await Promise.all([pat.revert(task), sam.revert(task)]);
    await pat.finish();
  }
  const run = await checkedRun(
    scenarioOf(1, {}, { tasks: [{ id: "T1" }, { id: "T2", review: true }], play, wait: true, pace: { checkMs: 3000 } }),
  );
  expectDayKept(run);
  assert.equal(run.stage.tasks[0].commits.length, 2);
});

test("a quick job that is approved while its agent works lands its late edit too, after a check of its own", async () => {
  async function play(person) {
    const pat = person("Pat");
    await pat.quickJob();
    const task = await pat.sees("do-1", openReview);
    await pat.decide(task, "rejected", "More.");
    await pat.sees("do-1", () => [...pat.stage.state.conversations.values()].some(({ turn }) => turn?.report === null));
    await pat.decide(task, "approved");
    await pat.finish();
  }
  const run = await checkedRun(
    scenarioOf(1, {}, { tasks: tasksNamed("T1"), play, wait: true, pace: { agentMs: 3000, checkMs: 6000 } }),
  );
  expectDayKept(run);
  assert.deepEqual(run.cast.witness.workIn(run.contentAt("whilly/quick-jobs/landed")), ["do-1.0", "do-1.1"]);
});

test("killed anywhere, a red batch is halved until its culprit is alone, and the next task's worktree is ready", () => {
  async function play(person) {
    const pat = person("Pat");
    await pat.run("tasks.json");
    await pat.sees("T1", (task) => task.execution);
    await pat.finish();
  }
  const tasks = [{ id: "T1" }, ...["T2", "T3", "T4"].map((id) => ({ id, kind: "clashes" })), { id: "T5" }];
  const day = { tasks, play, pace: { checkoutMs: 450, checkMs: 600 } };
  return killedAnywhere({ max_parallel: 4, max_parallel_checks: 1 }, day, ({ kills, events, statuses }) => {
    assert.deepEqual(Object.values(statuses), Array(5).fill("done"));
    if (kills > 0) return;
    assert(events.some(({ candidate }) => candidate?.standing === "red" && candidate.covers.length > 0));
    assert(events.some(({ type }) => type === "workspace_taken"));
  });
});
