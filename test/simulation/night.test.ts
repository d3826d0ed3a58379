import { expect, test } from "vitest";
import { checkedRun, killEverywhere } from "./kills.ts";
import { recipe, settingsWith, simulate } from "./simulate.ts";
import { exited } from "./stage.ts";
import { randomFrom, Time } from "./time.ts";

const START_MS = new Time().now;
const after = (seconds) => new Date(START_MS + seconds * 1000).toISOString();
const pipeline = recipe("default", 1);
const eventsOf = (run, type) => run.events.filter((event) => event.type === type);
/** The kill came after the run had ended, so the next controller began a new one. */
const ranAgain = (run) => eventsOf(run, "run_ended").length > 1;
const isOnBase = ({ onBase }) => onBase;

/** Agents take `workMs` and write `writes`. Checks take `checkMs`, and fail where `fails` says so. */
function night(count, given, { workMs = () => 50, checkMs = () => 50, writes = () => "work", fails, begin } = {}) {
  const cast = (stage) => {
    begin?.(stage);
    const checks = [];
    return {
      checks,
      async agent(terminal) {
        const id = terminal.env.WHILLY_TASK_ID;
        await stage.time.sleep(workMs(id));
        if (terminal.end) return;
        stage.files.set(`${terminal.cwd}/${id}.txt`, writes(id));
        await stage.report(terminal, "complete");
      },
      async command(terminal) {
        checks.push(Object.assign(terminal, { onBase: stage.isOnBase(terminal) }));
        await stage.time.sleep(checkMs(terminal));
        if (fails?.(terminal, checks)) terminal.finish(exited(1));
        else stage.check(terminal);
      },
    };
  };
  const tasks = Array.from({ length: count }, (_, index) => ({ id: `T${index + 1}` }));
  return { seed: 1, tasks, pipeline, cast, settings: settingsWith({ agent_backend: "one-shot", ...given }) };
}

const statuses = (run) => Object.values(run.statuses).join(" ");

test("no task starts that would end after the deadline, and the run ends without waiting for it", async () => {
  const run = await checkedRun(night(4, { max_parallel: 1, until: after(55) }, { workMs: () => 20_000 }));
  expect([run.exitCode, statuses(run)]).toEqual([3, "done done pending pending"]);
  const [end] = eventsOf(run, "run_ended");
  expect(end.reason).toMatch(/^No more tasks start: a task takes about 2\ds/);
  expect(end.atMs - START_MS).toBeLessThan(46_000);
});

test("the run stops at the deadline with its work kept, however often it was restarted", async () => {
  const { chance } = randomFrom(1);
  let stage = null;
  const begin = (given) => {
    stage = given;
  };
  const scenario = night(2, { max_parallel: 1, until: after(30) }, { workMs: () => 90_000, begin });
  const run = await checkedRun(scenario, () => stage.time.now < START_MS + 20_000 && chance(0.3));
  expect([run.kills > 0, run.exitCode, statuses(run)]).toEqual([true, 3, "in_progress pending"]);
  expect(eventsOf(run, "run_ended")[0].atMs - START_MS - 30_000).toBeLessThan(1200);
  expect([...run.worktrees.keys()]).toEqual(["/trees/tasks/task/T1"]);
});

test("a machine that slept through the deadline stops, and blames no check for the time", async () => {
  const begin = ({ time }) => time.after(5000, () => time.suspend(300_000));
  const given = { max_parallel: 1, until: after(100), verify_timeout: 60 };
  const run = await checkedRun(night(1, given, { checkMs: () => 20_000, begin }));
  expect([run.exitCode, statuses(run), run.cast.checks.length]).toEqual([3, "in_progress", 1]);
  expect(eventsOf(run, "check_ended")).toEqual([]);
});

test("work that waits for the one check slot is checked together, and waiting is not held against them", async () => {
  const given = { max_parallel: 5, max_parallel_checks: 1, verify_timeout: 8 };
  const run = await checkedRun(night(5, given, { workMs: (id) => 6000 - 1000 * id[1], checkMs: () => 6000 }));
  expect(run.exitCode).toBe(0);
  expect(run.cast.checks.map(({ env }) => env.WHILLY_TASK_ID)).toEqual(["T5", "T1"]);
  expect(eventsOf(run, "task_landed").map(({ task }) => task)).toEqual(["T5", "T4", "T3", "T2", "T1"]);
  expect(run.stage.state.checks.waiting).toEqual([]);
});

test("killed anywhere, checks keep to their number, and a flake is run again and recorded once", async () => {
  const fails = (check, all) => check === all.find((other) => other.label === check.label && !isOnBase(other));
  const scenario = night(2, { max_parallel_checks: 1, flaky_reruns: 2 }, { checkMs: () => 700, fails });
  const holds = (run) => {
    expect([run.exitCode, run.cast.checks.filter((check) => !isOnBase(check)).length]).toEqual([0, 4]);
    expect(
      eventsOf(run, "check_flaked")
        .map(({ task }) => task)
        .sort(),
    ).toEqual(["T1", "T2"]);
    if (!ranAgain(run)) expect(run.stage.state.checks.flakes).toHaveLength(2);
  };
  const calm = await checkedRun(scenario);
  holds(calm);
  await killEverywhere(scenario, calm, holds);
});

test("killed anywhere, a red base is tried once by each controller, and stops the third task", async () => {
  const scenario = night(3, { max_parallel: 1 }, { checkMs: () => 3000, fails: () => true });
  const holds = (run) => {
    expect([run.exitCode, statuses(run)]).toEqual([1, `failed failed ${ranAgain(run) ? "failed" : "pending"}`]);
    expect(eventsOf(run, "base_checked")[0]).toMatchObject({ command: "check", red: true });
    expect(eventsOf(run, "base_checked").length).toBeLessThanOrEqual(1 + run.kills);
  };
  const calm = await checkedRun(scenario);
  holds(calm);
  await killEverywhere(scenario, calm, holds);
});

test("tasks that fail on a green base hold nothing back", async () => {
  const run = await checkedRun(night(4, { max_parallel: 1 }, { writes: (id) => (id === "T4" ? "work" : "BROKEN") }));
  expect(statuses(run)).toBe("failed failed failed done");
  expect(eventsOf(run, "base_checked")).toMatchObject([{ red: false }]);
});

test("a task under way goes on over a red base, and its landing lets the rest start", async () => {
  const workMs = (id) => (id === "T1" ? 20_000 : 3000);
  const fails = ({ env }) => ["T2", "T3", ""].includes(env.WHILLY_TASK_ID);
  const run = await checkedRun(night(4, { max_parallel: 2 }, { workMs, fails }));
  expect(statuses(run)).toBe("done failed failed done");
  expect(eventsOf(run, "task_started").at(-1).seq).toBeGreaterThan(eventsOf(run, "task_landed")[0].seq);
});

test("failures on a base that has moved on since do not count", async () => {
  const workMs = (id) => ({ T1: 1000, T2: 50, T3: 60, T4: 20_000, T5: 20_000, T6: 50 })[id];
  const checkMs = ({ env }) => (["T2", "T3"].includes(env.WHILLY_TASK_ID) ? 5000 : 50);
  const fails = (check) =>
    ["T2", "T3"].includes(check.env.WHILLY_TASK_ID) || (isOnBase(check) && !check.label.startsWith("T"));
  const run = await checkedRun(night(6, { max_parallel: 3, max_parallel_checks: 3 }, { workMs, checkMs, fails }));
  expect(eventsOf(run, "base_checked")).toMatchObject([{ red: true }]);
  expect(eventsOf(run, "starts_held")).toEqual([]);
});

test("a task's own check is held against the base only if a task to come has it too", async () => {
  const withChecks = (...lists) => {
    const scenario = night(3, { max_parallel: 1, checks: [] }, { fails: () => true });
    return { ...scenario, tasks: scenario.tasks.map((task, index) => ({ ...task, checks: lists[index] })) };
  };
  expect(statuses(await simulate(withChecks(["a"], ["b"], ["c"])))).toBe("failed failed failed");
  expect(statuses(await simulate(withChecks(["a"], ["a"], ["a"])))).toBe("failed failed pending");
});
