// Backlogs in the proportions of real work, with seconds for minutes. The bound is the agents' own time and one check.
import { COMMIT, chain, inScratch, median, REPORT, tasks } from "./scratch.js";

const RUNS = Number(process.env.RUNS ?? 3);
const [AGENT_S, CHECK_S, SLOTS] = [3, 3, 3];

const CHECK = `echo >> $OUT/checks; sleep ${CHECK_S}; test ! -e BROKEN`;
const settings = `stack = true\nmax_parallel = ${SLOTS}\nchecks = [${JSON.stringify(CHECK)}]`;

/** The tasks in `failing` break the check at their first attempt, and mend it at their second. */
async function paced(backlog, { atOnce, failing = [], most, mostChecks }) {
  const breaks = failing.map((n) => `[ $WHILLY_TASK_ID.$WHILLY_ATTEMPT != T-${n}.1 ] || touch BROKEN;`).join(" ");
  const agent = `sleep ${AGENT_S}; [ $WHILLY_ATTEMPT = 1 ] || rm -f BROKEN; ${breaks} ${COMMIT}; ${REPORT}`;
  const bound = ((backlog.length + failing.length) / atOnce) * AGENT_S + CHECK_S;
  const runs = [];
  for (let n = 0; n < RUNS; n++)
    runs.push(
      await inScratch({ tasks: backlog, agent, settings }, async (box) => ({
        seconds: (await box.timeRun()) / 1000,
        checks: box.read(`${box.top}/checks`).length,
      })),
    );
  const seconds = median(runs.map((run) => run.seconds));
  return [
    { measured: `${seconds.toFixed(1)} s, bound ${bound} s`, value: seconds / bound, most, unit: "× the bound" },
    { value: median(runs.map((run) => run.checks)), most: mostChecks, unit: "check runs" },
  ];
}

export default {
  "pace: 12 independent tasks, 3 at once": () => paced(tasks(12), { atOnce: SLOTS, most: 1.35, mostChecks: 13 }),
  "pace: 8 tasks in a chain": () => paced(chain(8), { atOnce: 1, most: 1.2 }),
  "pace: 15 independent tasks, of which 3 fail once": () =>
    paced(tasks(15), { atOnce: SLOTS, failing: [2, 7, 12], most: 1.6 }),
  "pace: 10 tasks in a chain, of which 2 fail once": () => paced(chain(10), { atOnce: 1, failing: [2, 7], most: 1.6 }),
};
