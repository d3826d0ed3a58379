import { expect, test } from "vitest";
import { loadPipeline } from "../../src/pipeline/index.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { checkedRun } from "./kills.ts";
import { settingsWith } from "./simulate.ts";

const SLEEP_MS = 300_000;

/** The agent takes 20 s and the check `checkMs`. The machine sleeps once, `afterMs` into the run. */
function sleptThrough(afterMs, checkMs) {
  const cast = (stage) => {
    stage.time.after(afterMs, () => stage.time.suspend(SLEEP_MS));
    return {
      async agent(terminal) {
        await stage.time.sleep(20_000);
        if (terminal.end) return;
        stage.files.set(`${terminal.cwd}/A.txt`, "work");
        await stage.report(terminal, "complete");
      },
      async command(terminal) {
        await stage.time.sleep(stage.isOnBase(terminal) ? 5 : checkMs);
        if (!terminal.end) stage.check(terminal);
      },
    };
  };
  const limits = { verify_timeout: 60, process_timeout_minutes: 1, stall_minutes: 1, max_task_retries: 0 };
  return checkedRun({
    ...{ seed: 1, tasks: [{ id: "A" }], cast },
    pipeline: loadPipeline("recipe:default", { root: "/repo", attempts: 1, steps: builtInSteps }),
    settings: settingsWith({ agent_backend: "one-shot", ...limits }),
  });
}

const eventsOf = (run, type) => run.events.filter((event) => event.type === type);

test.each([
  ["an agent", 10_000],
  ["a check", 30_000],
])("a sleep under %s is no stall and no timeout", async (_, afterMs) => {
  const run = await sleptThrough(afterMs, 20_000);
  expect([run.exitCode, run.statuses.A, eventsOf(run, "machine_woke").length]).toEqual([0, "done", 1]);
  expect(eventsOf(run, "terminal_planned").map(({ role }) => role)).toEqual(["agent", "check"]);
});

test("a check that hangs is still timed out after a sleep", async () => {
  const run = await sleptThrough(30_000, 70_000);
  expect([run.exitCode, eventsOf(run, "check_ended")[0].check.timedOut]).toEqual([1, true]);
});
