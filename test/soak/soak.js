// A backlog on real git and tmux, with the controller, panes and the tmux server killed along the way.
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { inScratch, REPORT, tasks, WHILLY } from "../bench/scratch.js";
import { audit, LANDED } from "./audit.js";

/** With no landing for this long, the run is taken to hang. */
const PATIENCE_MS = 180_000;

/**
 * Each launch leaves a line of its own, and says so once it is written. A task's description names its habits. The
 * last task waits for the last kill, so that there is always a controller to kill.
 */
const AGENT = `
does() { grep -q "habit:$1" "$WHILLY_PROMPT_FILE"; }
ID=$WHILLY_TASK_ID
echo "$ID launch $$" >> "work-$ID.txt" && echo "$ID launch $$" >> "$OUT/written"
if does last; then until [ -e "$OUT/calm" ]; do [ -d "$OUT" ] || exit; sleep 0.1; done; fi
if does dawdles; then sleep 0.5; fi
if does errs && [ "$WHILLY_ATTEMPT" = 1 ]; then touch BROKEN; else rm -f BROKEN; fi
if does shares; then
  { grep -v '^[<=>]' shared.txt; echo "$ID"; } | sort -u > "$OUT/shared.$$" && mv "$OUT/shared.$$" shared.txt
fi
if does commits; then git add -A; git commit -qm work; fi
${REPORT}`;

const CHECK = `test ! -e BROKEN && git --no-optional-locks diff --quiet HEAD && git rev-parse 'HEAD^{tree}' >> "$OUT/passed"`;
const SETTINGS = `stack = true\nmax_parallel = 4\nmax_parallel_checks = 2\nmax_task_retries = 20\nchecks = [${JSON.stringify(CHECK)}]`;
const HABITS = { commits: 0.5, dawdles: 0.3, errs: 0.1, shares: 0.1 };

/** A seed fixes the backlog and the order of faults. Where each one falls is up to the machine. */
export async function soak({ seed, taskCount, kills, say = () => {} }) {
  const random = randomFrom(seed);
  const backlog = tasks(taskCount, (n) => {
    const habits = Object.keys(HABITS).filter((habit) => random() < HABITS[habit]);
    return {
      description: [`Task ${n}`, ...habits, ...(n === taskCount - 1 ? ["last"] : [])].join(" habit:"),
      dependencies: n > 0 && random() < 0.3 ? [`T-${Math.floor(random() * n)}`] : [],
    };
  });

  return inScratch({ tasks: backlog, agent: AGENT, settings: SETTINGS }, async (box) => {
    const killed = { controllers: 0, panes: 0, servers: 0 };
    const tmux = (...args) => {
      try {
        return box.run("tmux", ...args);
      } catch {
        return null; // There is no server just now, or the pane has ended.
      }
    };
    const killPane = () => {
      const panes = tmux("list-panes", "-a", "-F", "#{pane_id}")?.trim().split("\n") ?? [];
      const pane = panes[Math.floor(random() * panes.length)];
      if (pane && tmux("kill-pane", "-t", pane) !== null) killed.panes++;
    };
    const killServer = () => {
      const pid = Number(tmux("display-message", "-p", "#{pid}"));
      if (!pid) return;
      if (random() < 0.5) tmux("kill-server");
      else process.kill(pid, "SIGKILL");
      killed.servers++;
    };

    for (let n = 0; n < kills; n++) {
      const controller = startController(box);
      // Every fifth kill comes while the controller is still recovering from the one before.
      if (n % 5 !== 4) await controller.reaches(Math.ceil(((n + 1) / kills) * taskCount * 0.8));
      await sleep(random() * 600);
      const [other, isWatched] = [[killPane, killServer, killPane, null, null][n % 5], random() < 0.5];
      if (other && isWatched) {
        other();
        await sleep(random() * 600);
      }
      await controller.kill();
      if (other && !isWatched) other();
      if (++killed.controllers % 10 === 0) say(`${killed.controllers} kills, ${landings(box)} tasks landed`);
    }
    box.write(`${box.top}/calm`, "");
    await startController(box).finishes();
    return { killed, launches: box.read(`${box.top}/written`).split("\n").length - 1, ...(await audit(box, backlog)) };
  });
}

/** This is asked too often to start git each time. */
const landingsAt = new Map();

function landings(box) {
  const ref = `${box.root}/.git/refs/heads/${LANDED}`;
  if (!fs.existsSync(ref)) return 0;
  const tip = box.read(ref).trim();
  if (!landingsAt.has(tip)) landingsAt.set(tip, Number(box.run("git", "rev-list", "--count", `main..${tip}`)));
  return landingsAt.get(tip);
}

function startController(box) {
  const child = box.start(process.execPath, WHILLY, "run", "tasks.json", "--headless");
  const exited = once(child, "exit");
  let said = "";
  child.stderr.on("data", (text) => (said += text));
  const failure = (what) => new Error(`The controller ${what}:\n${said.slice(-3000)}`);

  async function waitFor(holds) {
    for (let [seen, sinceMs] = [0, Date.now()]; !holds(); await sleep(25)) {
      if (child.exitCode !== null) throw failure(`exited with code ${child.exitCode}`);
      if (landings(box) > seen) [seen, sinceMs] = [landings(box), Date.now()];
      if (Date.now() - sinceMs < PATIENCE_MS) continue;
      child.kill("SIGKILL");
      throw failure("hangs");
    }
  }

  // It starts again after a failure of its own, which would hide that failure.
  const requireNoFailure = () => {
    if (said.includes("The controller failed")) throw failure("failed");
  };

  return {
    reaches: (count) => waitFor(() => landings(box) >= count),
    async kill() {
      child.kill("SIGKILL");
      const [code] = await exited;
      if (code !== null) throw failure(`exited with code ${code}`);
      requireNoFailure();
    },
    finishes: () => waitFor(() => child.exitCode === 0).then(requireNoFailure),
  };
}

function randomFrom(seed) {
  let draws = 0;
  return () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
}
