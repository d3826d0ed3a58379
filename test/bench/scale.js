// What must stay small as a run grows, waits or meets slow checks and set-ups.
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { COMMIT, chain, eventsOf, inScratch, median, REPORT, tasks, until, WHILLY } from "./scratch.js";

/** A file's time is the one clock that `sh` has on every system. */
const STAMPED = `: > "$OUT/start.$WHILLY_TASK_ID"; BODY; : > "$OUT/end.$WHILLY_TASK_ID"; ${REPORT}`;
const stamp = (box, name) => fs.statSync(`${box.top}/${name}`).mtimeMs;
const gaps = (box, from, count) =>
  Array.from(
    { length: count - from },
    (_, n) => stamp(box, `start.T-${from + n}`) - stamp(box, `end.T-${from + n - 1}`),
  );

function usageOf(box, pid) {
  const megabytes = Number(box.run("ps", "-o", "rss=", "-p", `${pid}`)) / 1024;
  // Linux's ps gives whole seconds only.
  const nanoseconds = (thread) =>
    Number(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0]);
  const cpuMs = fs.existsSync("/proc/self")
    ? fs.readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread) / 1e6, 0)
    : box
        .run("ps", "-o", "time=", "-p", `${pid}`)
        .split(":")
        .reduce((sum, part) => 60 * sum + 1000 * Number(part), 0);
  return { megabytes, cpuMs };
}

async function usageOver(box, pid, { afterMs, forMs }) {
  await sleep(afterMs);
  const before = usageOf(box, pid);
  await sleep(forMs);
  const { cpuMs, megabytes } = usageOf(box, pid);
  return { percent: (100 * (cpuMs - before.cpuMs)) / forMs, megabytes };
}

/** The first `SAMPLE` tasks of a backlog, or with WHOLE=1 all of them. */
const SAMPLE = 300;
const perTask = (count) =>
  inScratch({ tasks: tasks(count), settings: "max_parallel = 8" }, async (box) => {
    const done = process.env.WHOLE ? count : SAMPLE;
    const child = box.start(process.execPath, WHILLY, "run", "tasks.json", "--headless", "--max-iterations", `${done}`);
    child.stderr.resume();
    let megabytes = 0;
    const looking = setInterval(() => {
      if (child.exitCode === null) megabytes = Math.max(megabytes, usageOf(box, child.pid).megabytes);
    }, 2000);
    await once(child, "exit");
    clearInterval(looking);
    const times = eventsOf(box).flatMap(({ event, ts }) => (event === "task_complete" ? Date.parse(ts) : []));
    return { ms: (times.at(-1) - times[0]) / (times.length - 1), megabytes };
  });

const freedSlot = (setting, more) =>
  inScratch(
    {
      tasks: chain(5),
      agent: STAMPED.replace("BODY", `${COMMIT}; sleep 6`),
      ...more,
      settings: `${more.settings ?? ""}\n${setting}`,
    },
    async (box) => {
      await box.timeRun();
      return median(gaps(box, 1, 5));
    },
  );

async function ahead(more) {
  const [ms, without] = [await freedSlot("", more), await freedSlot("prepare_ahead = false", more)];
  return {
    value: ms,
    unit: "ms from a result to the next agent",
    measured: `${without.toFixed(0)} ms with prepare_ahead off`,
  };
}

export default {
  "latency: from a result to the next agent's start": () =>
    inScratch({ tasks: chain(21), agent: STAMPED.replace("BODY", COMMIT) }, async (box) => {
      await box.timeRun();
      return { value: median(gaps(box, 1, 21)), unit: "ms, the median" };
    }),

  "idle: the controller of 20 agents": () =>
    inScratch(
      { tasks: tasks(20), agent: ': > "$OUT/up.$WHILLY_TASK_ID"; exec sleep 600', settings: "max_parallel = 20" },
      async (box) => {
        box.whilly("run", "tasks.json", "--detach");
        await until(() => fs.readdirSync(box.top).filter((name) => name.startsWith("up.")).length === 20);
        const pid = JSON.parse(box.whilly("status", "--json")).controller_pid;
        // For its first minute Node is still compiling, and keeps the heap that the 20 starts needed.
        const early = await usageOver(box, pid, { afterMs: 10_000, forMs: 20_000 });
        const { percent, megabytes } = await usageOver(box, pid, { afterMs: 30_000, forMs: 60_000 });
        return [
          { value: percent, most: 1, unit: "% of a core", measured: `${early.percent.toFixed(2)} in the first 30 s` },
          { value: megabytes, most: 100, unit: "MB", measured: `${early.megabytes.toFixed(0)} after 30 s` },
        ];
      },
    ),

  async "flat: a task among 10,000 against one among 1,000"() {
    const [small, large] = [await perTask(1000), await perTask(10_000)];
    const both = (key, unit) => `${small[key].toFixed(0)} and ${large[key].toFixed(0)} ${unit}`;
    return [
      { value: large.ms / small.ms, most: 1.25, unit: "× the time", measured: both("ms", "ms a task") },
      {
        value: large.megabytes / 10 / small.megabytes,
        most: 1,
        unit: "× the memory for each",
        measured: both("megabytes", "MB in all"),
      },
    ];
  },

  "ahead: a set-up of 3 s": () => ahead({ settings: 'setup = "sleep 3"' }),
  "ahead: a repository of 20,000 files": () => ahead({ files: 20_000 }),
};
