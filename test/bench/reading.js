// The commands that read the journal: on a large backlog, and after a year of runs. COMMAND=WORD picks some of the latter.
import fs from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import pty from "node-pty";
import { COMMIT, inScratch, median, REPORT, tasks, until, WHILLY } from "./scratch.js";

const RUNS = Number(process.env.RUNS ?? 9);
const [DAYS, DAY_MS] = [365, 86_400_000];
/** What two medians of the same command differ by on a quiet machine. */
const NOISE = 1.15;

const whilly = (box, ...args) => box.time(process.execPath, WHILLY, ...args);

/** The two take turns, so that a busy moment falls on both. The first round fills the caches, and is not counted. */
async function against(name, baseOf, measure, most, unit) {
  const pairs = [];
  for (let n = 0; n <= RUNS; n++) pairs.push([await baseOf(), await measure()]);
  const [base, ms] = [0, 1].map((side) => median(pairs.slice(1).map((pair) => pair[side])));
  return { measured: `${name}: ${ms.toFixed(0)} ms against ${base.toFixed(0)} ms`, value: ms / base, most, unit };
}

async function statusFigures(box, when) {
  const [bare, figures] = [() => box.time(process.execPath, "-e", "0"), []];
  for (const args of [["status"], ["status", "--json"]])
    figures.push(await against(`${args.join(" ")}, ${when}`, bare, () => whilly(box, ...args), 6, "× node -e 0"));
  return figures;
}

/** Puts a year before the journal's one day: that day's events again and again, as `change` makes them. */
function addYear(box, change) {
  const path = `${box.root}/.whilly/journal.db`;
  const old = new DatabaseSync(path);
  const schema = old.prepare("SELECT sql FROM sqlite_master WHERE sql NOT NULL AND type != 'index'").all();
  const rows = old.prepare("SELECT at_ms, body FROM events ORDER BY seq").all();
  const [{ user_version: format }] = old.prepare("PRAGMA user_version").all();
  old.close();
  for (const suffix of ["", "-wal", "-shm"]) fs.rmSync(path + suffix, { force: true });
  const database = new DatabaseSync(path);
  database.exec(
    `PRAGMA journal_mode = WAL; PRAGMA user_version = ${format}; ${schema.map(({ sql }) => sql).join(";")}`,
  );
  const insert = database.prepare("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)");
  database.exec("BEGIN");
  for (let day = 0; day <= DAYS; day++) {
    for (const { at_ms, body } of rows) {
      const event = JSON.parse(body);
      if (event.plan !== null) change(event, day);
      const { plan, generation, task, type } = event;
      insert.run(at_ms - (DAYS - day) * DAY_MS, plan, generation, task, type, JSON.stringify(event));
    }
  }
  database.exec("COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
  // The projections have heard it all.
  const cursors = `${box.root}/.whilly/cursors`;
  for (const name of fs.readdirSync(cursors)) fs.writeFileSync(`${cursors}/${name}`, `${rows.length * (DAYS + 1)}`);
}

function firstFrame({ root, env }) {
  const began = performance.now();
  const panel = pty.spawn(process.execPath, [WHILLY, "panel"], { cols: 200, rows: 50, cwd: root, env });
  let ms;
  panel.onData((text) => {
    if (ms || !text.includes("T-1")) return;
    ms = performance.now() - began;
    panel.kill();
  });
  return new Promise((resolve, reject) =>
    panel.onExit(() => (ms ? resolve(ms) : reject(new Error("The panel drew no task.")))),
  );
}

const typed = (line) => [line, (box) => whilly(box, ...line.split(" "))];
const [timeRun, rerun] = [(box) => box.timeRun(), (box) => whilly(box, "rerun", "T-0")];
const after = (prepare, measure) => (box) => prepare(box).then(() => measure(box));

const COMMANDS = [
  ...["status", "plan", "review", "logs", "logs T-1", "history", "history T-1", "cost", "diff T-1", "replay"].map(
    typed,
  ),
  ["the panel's first frame", firstFrame],
  typed("approve T-1"),
  ["rerun", after(timeRun, rerun)],
  ["a run of one task", after((box) => timeRun(box).then(() => rerun(box)), timeRun)],
];

/** `grows` names the commands that print the whole year. They have no target. */
function withAndWithout(change, grows = []) {
  const agent = `date +%s%N > "$WHILLY_TASK_ID.stamp"; echo $$ >> "$WHILLY_TASK_ID.stamp"; ${COMMIT}; ${REPORT}`;
  const day = { tasks: tasks(20), agent, settings: "max_parallel = 4" };
  return inScratch(day, (young) =>
    inScratch(day, async (old) => {
      for (const box of [young, old]) await box.timeRun();
      addYear(old, change);
      const figures = [{ value: await whilly(old, "status"), unit: "ms for the first command after an upgrade" }];
      for (const [name, measure] of COMMANDS.filter(([name]) => name.includes(process.env.COMMAND ?? ""))) {
        const most = grows.includes(name) ? undefined : NOISE;
        figures.push(
          await against(
            name,
            () => measure(young),
            () => measure(old),
            most,
            "× without the year",
          ),
        );
      }
      return figures;
    }),
  );
}

export default {
  "status: 1,000 tasks that have run": () =>
    inScratch(
      { tasks: tasks(1000), agent: `test -e "$OUT/hold" && sleep 600; ${REPORT}`, settings: "max_parallel = 8" },
      async (box) => {
        await box.timeRun();
        const atRest = await statusFigures(box, "no controller");
        box.write(`${box.top}/hold`, "");
        box.whilly("rerun", "T-0");
        box.whilly("run", "tasks.json", "--detach");
        await until(() => JSON.parse(box.whilly("status", "--json")).tasks[0].pane);
        return [...atRest, ...(await statusFigures(box, "during a run"))];
      },
    ),
  "year of plans: a new backlog of 20 tasks each day": () =>
    withAndWithout((event, day) => {
      if (day === DAYS) return;
      event.plan = `day-${day}`;
      if (event.type === "plan_opened") event.path = `day-${day}.json`;
      // Their work was merged, and their branches are gone.
      if (event.type === "plan_finished")
        Object.assign(event, { type: "plan_merged", tasks: tasks(20).map(({ id }) => id) });
    }),
  "year of resets: one backlog of 20 tasks, reset each day": () =>
    withAndWithout((event, day) => Object.assign(event, { generation: day + 1 }), ["history", "history T-1"]),
};
