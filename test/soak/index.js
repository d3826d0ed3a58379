// npm run soak [-- --seed 1 --tasks 200 --kills 100]
import { parseArgs } from "node:util";
import { soak } from "./soak.js";

const option = (usual) => ({ type: "string", default: String(usual) });
const { values } = parseArgs({ options: { seed: option(1), tasks: option(200), kills: option(100) } });
const [seed, taskCount, kills] = [values.seed, values.tasks, values.kills].map(Number);

const began = Date.now();
const { killed, launches, trees, breaches } = await soak({ seed, taskCount, kills, say: console.log });
console.log(
  `Seed ${seed}: ${taskCount} tasks in ${Math.round((Date.now() - began) / 1000)} s, with ${launches} agent launches. ` +
    `Killed: ${killed.controllers} controllers, ${killed.panes} panes, ${killed.servers} tmux servers. ` +
    `The landed branch pointed at ${trees} trees.`,
);
console.log(breaches.length > 0 ? breaches.join("\n") : "Every promise held.");
process.exitCode = breaches.length > 0 ? 1 : 0;
