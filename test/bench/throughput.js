// Whole runs, from launch to exit, beside a bare shell that does the same git and tmux work.
import path from "node:path";
import { COMMIT, inScratch, median, REPORT, tasks } from "./scratch.js";

const RUNS = Number(process.env.RUNS ?? 5);
const agent = `${COMMIT}; ${REPORT}`;

const floor = (count, atOnce) =>
  inScratch({ agent }, (box) => box.time("bash", path.join(import.meta.dirname, "floor.sh"), `${count}`, `${atOnce}`));

const whilly = (backlog, settings) => inScratch({ tasks: backlog, agent, settings }, (box) => box.timeRun());

/** The two take turns, so that a busy moment falls on both. The first run warms the disk, and is not counted. */
async function against(floorOf, run, most) {
  await run();
  const pairs = [];
  for (let n = 0; n < RUNS; n++) pairs.push([await floorOf(), await run()]);
  const [base, ms] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return { measured: `${ms.toFixed(0)} ms, floor ${base.toFixed(0)} ms`, value: ms / base, most, unit: "× the floor" };
}

export default {
  "wide: 24 instant tasks, 8 at once": () =>
    against(
      () => floor(24, 8),
      () => whilly(tasks(24), "max_parallel = 8"),
      4,
    ),
};
