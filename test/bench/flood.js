// What an agent or a check that prints 1 GB costs: the controller's memory, the panel's time for a key, and the disk.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pty from "node-pty";
import { inScratch, median, REPORT, tasks, until, WHILLY } from "./scratch.js";

const MB = 2 ** 20;
const FLOOD_MB = Number(process.env.FLOOD_MB ?? 1024);
const PATIENCE_MS = 30_000;
const TEXT = `yes 'A line of a build that has far too much to say, as some builds do' | head -c ${FLOOD_MB * MB}`;
const JUNK = `head -c ${FLOOD_MB * MB} /dev/urandom`;
const SIGNALS = `yes '{"type":"usage","output_tokens":1}' | head -c ${FLOOD_MB * MB} >> "$WHILLY_SIGNAL_FILE"; sleep 3`;

const waitFor = (mark) => `until [ -e "$OUT/${mark}" ]; do sleep 0.1; done`;
const between = (work) => `: > "$OUT/ready"; ${waitFor("go")}; ${work}; : > "$OUT/printed"; ${waitFor("measured")}`;

const bytesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .reduce((sum, file) => sum + (fs.statSync(path.join(folder, file), { throwIfNoEntry: false })?.size ?? 0), 0);

/** Keys switch a panel of its own between the help and the log that is flooded. */
function measure({ agent = ":", check, settings = "" }) {
  const checks = check ? `checks = [${JSON.stringify(between(check))}]` : "";
  const script = `${check ? "" : between(agent)}\necho done > done.txt; ${REPORT}`;
  return inScratch({ tasks: tasks(1), agent: script, settings: `${settings}\n${checks}` }, async (box) => {
    const has = (mark) => fs.existsSync(path.join(box.top, mark));
    const run = box.start(process.execPath, WHILLY, "run", "tasks.json", "--headless");
    run.stderr.resume();
    await until(() => has("ready"));
    const panel = pty.spawn(process.execPath, [WHILLY, "panel"], { cols: 160, rows: 50, cwd: box.root, env: box.env });
    let onOutput = () => {};
    panel.onData((data) => onOutput(data));
    const msUntil = (text, keys) =>
      new Promise((resolve, reject) => {
        const began = performance.now();
        let printed = "";
        setTimeout(() => reject(new Error(`The panel did not show "${text}".`)), PATIENCE_MS).unref();
        onOutput = (data) => {
          printed = printed.slice(-text.length) + data;
          if (printed.includes(text)) resolve(performance.now() - began);
        };
        panel.write(keys);
      });
    try {
      await msUntil("Overview", "");
      await msUntil("following", "l");
      box.write(path.join(box.top, "go"), "");
      const [keys, began] = [[], performance.now()];
      let [memory, seconds] = [0, 0];
      while (run.exitCode === null) {
        memory = Math.max(memory, Number(box.run("sh", "-c", `ps -o rss= -p ${run.pid} || true`)) / 1024);
        if (!has("printed")) {
          keys.push(await msUntil("Keys", "?"), await msUntil("following", "l"));
          seconds = (performance.now() - began) / 1000;
        } else if (!has("measured")) box.write(path.join(box.top, "measured"), "");
        await sleep(40);
      }
      if (run.exitCode !== 0) throw new Error(`The run exited with ${run.exitCode}.`);
      const disk = (bytesIn(path.join(box.root, "whilly_logs")) + bytesIn(path.join(box.root, ".whilly"))) / MB;
      return { memory, keys: keys.toSorted((a, b) => a - b), disk, seconds };
    } finally {
      panel.kill();
    }
  });
}

const figure = (flood) => async () => {
  const quiet = await measure({ agent: "echo working; sleep 3", settings: flood.settings });
  const loud = await measure(flood);
  const slow = ({ keys }) => keys[Math.floor(keys.length * 0.95)].toFixed(1);
  return [
    {
      value: loud.memory - quiet.memory,
      most: 100,
      unit: "MB more at the controller's peak",
      measured: `${loud.memory.toFixed(0)} MB, quiet ${quiet.memory.toFixed(0)} MB, over ${loud.seconds.toFixed(0)} s`,
    },
    {
      value: median(loud.keys),
      most: 16,
      unit: "ms for a key",
      measured: `quiet ${median(quiet.keys).toFixed(1)} ms; 95th percentile ${slow(loud)} ms, quiet ${slow(quiet)} ms`,
    },
    { value: loud.disk, most: 40, unit: "MB on disk", measured: `quiet ${quiet.disk.toFixed(1)} MB` },
  ];
};

export default {
  [`flood of text: an agent prints ${FLOOD_MB} MB`]: figure({ agent: TEXT }),
  [`flood of junk: an agent prints ${FLOOD_MB} MB of random bytes`]: figure({ agent: JUNK }),
  [`flood from a check: ${FLOOD_MB} MB`]: figure({ check: TEXT }),
  [`flood without tmux: ${FLOOD_MB} MB of random bytes`]: figure({ agent: JUNK, settings: "use_tmux = false" }),
  [`flood of signals: ${FLOOD_MB} MB of valid lines`]: figure({ agent: SIGNALS }),
};
