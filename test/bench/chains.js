// What starting the longest chain first gains, by the real reader and scheduler and made-up durations:
// [UNIT=task] node test/bench/chains.js BACKLOG…
import fs from "node:fs";
import { register } from "node:module";

register("../fuzz/typescript.js", import.meta.url);
const { BacklogText } = await import("../../src/backlog/backlog-text.ts");
const { chainLengths } = await import("../../src/core/graph.ts");
const { schedule } = await import("../../src/core/schedule.ts");

const TRIALS = 100;
const SLOTS = [2, 3, 4, 8];

/** From 1 to 10, with the short ones more common, and the same on every run. */
let seed = 1;
function duration() {
  seed = (seed * 48_271) % 2_147_483_647;
  return 10 ** (seed / 2_147_483_647);
}

function timeToFinish(specs, durations, slots, chains) {
  const tasks = specs.map((spec, n) => ({ spec, status: "pending", chain: chains.get(spec.id), takes: durations[n] }));
  for (let now = 0; ; ) {
    for (const task of schedule(tasks, slots))
      Object.assign(task, { status: "in_progress", working: true, endsAt: now + task.takes });
    const [next] = tasks.filter(({ working }) => working).sort((a, b) => a.endsAt - b.endsAt);
    if (!next) return now;
    Object.assign(next, { status: "done", working: false });
    now = next.endsAt;
  }
}

function gains(specs) {
  const trials = Array.from({ length: TRIALS }, () => specs.map(duration));
  const total = (slots, chains) => trials.reduce((sum, each) => sum + timeToFinish(specs, each, slots, chains), 0);
  const gain = (slots) => 100 * (1 - total(slots, chainLengths(specs)) / total(slots, new Map()));
  return SLOTS.map((slots) => gain(slots).toFixed(1).padStart(6)).join("");
}

console.log(`% of the time saved with ${SLOTS.join(", ")} slots: as written | with priorities and phases ignored`);
for (const file of process.argv.slice(2)) {
  const { backlog } = new BacklogText(fs.readFileSync(file, "utf8"), file, { unit: process.env.UNIT });
  const specs = backlog.tasks.map(({ spec }) => spec);
  const level = specs.map((spec) => ({ ...spec, priority: 2, phase: "" }));
  console.log(`${gains(specs)} |${gains(level)}  ${file}, ${specs.length} tasks`);
}
