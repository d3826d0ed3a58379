// How quickly the real panel answers a key during a live run of 10,000 tasks: node test/bench/panel.js
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import pty from "node-pty";

const TASKS = 10_000;
const PRESSES = 200;

const whilly = path.resolve(import.meta.dirname, "../../bin/whilly.js");
const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "wb-")));
const cwd = path.join(top, "repo");
const env = { PATH: process.env.PATH, HOME: top, TMUX_TMPDIR: top, LANG: "C.UTF-8", TERM: "xterm-256color" };
const run = (program, ...args) => execFileSync(program, args, { cwd, env, stdio: "pipe" });

fs.mkdirSync(cwd);
const tasks = Array.from({ length: TASKS }, (_, n) => ({
  id: `T-${n}`,
  description: `Task ${n} 漢字 🚀`,
  dependencies: n > 9 ? [`T-${n - 10}`] : [],
}));
fs.writeFileSync(path.join(cwd, "tasks.json"), JSON.stringify({ tasks }));
fs.writeFileSync(path.join(cwd, "whilly.toml"), 'agent_backend = "idle"\n[agents.idle]\ncommand = ["sleep", "600"]\n');
fs.writeFileSync(path.join(top, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n");
for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) run("git", ...args);
run(process.execPath, whilly, "run", "--detach");

const panel = pty.spawn(process.execPath, [whilly, "panel"], { cols: 200, rows: 50, cwd, env });
let onOutput = () => {};
panel.onData((data) => onOutput(data));

function msUntil(text, keys = "") {
  const startMs = performance.now();
  let printed = "";
  return new Promise((resolve) => {
    onOutput = (data) => {
      printed += data;
      if (printed.includes(text)) resolve(performance.now() - startMs);
    };
    panel.write(keys);
  });
}

try {
  console.log(`first frame: ${(await msUntil(`1 of ${TASKS}`)).toFixed(0)} ms`);
  const times = [];
  for (let row = 2; row < PRESSES + 2; row++) times.push(await msUntil(`${row} of ${TASKS}`, "j"));
  times.sort((a, b) => a - b);
  console.log(
    `a key: median ${times[PRESSES / 2].toFixed(1)} ms, 95th percentile ${times[PRESSES * 0.95].toFixed(1)} ms`,
  );
  console.log(`the dependency tree: ${(await msUntil("DEPENDS ON", "3")).toFixed(0)} ms`);
} finally {
  panel.kill();
  run(process.execPath, whilly, "stop");
  fs.rmSync(top, { recursive: true, force: true, maxRetries: 5 });
}
