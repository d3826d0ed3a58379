import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { SecretStore } from "../../src/config/secret-store.ts";
import { secretValues } from "../../src/core/secrets.ts";
import { bareSpec } from "../../src/core/task.ts";
import { IN_MEMORY } from "../../src/journal/database.ts";
import { Journal } from "../../src/journal/journal.ts";
import { Archive } from "../../src/logs/archive.ts";
import { taskFiles } from "../../src/logs/files.ts";
import { recordKeepers } from "../../src/logs/index.ts";
import { excerptOf } from "../../src/logs/raw-log.ts";
import { Tail } from "../../src/logs/tail.ts";
import { Projector } from "../../src/runtime/projector.ts";
import { readable } from "../../src/system/readable.ts";
import { starOut } from "../../src/system/star-out.ts";
import { costsOf } from "../../src/views/costs.ts";

const SECRET = "hunter2_hunter2";
const MB = 1024 * 1024;
const PIPELINE = { type: "step", kind: "agent", params: {} };

const storeOf = (env) => new SecretStore(secretValues(env), () => []);

function scratch() {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "wt-"));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return root;
}

/** The real projections on a journal in memory, whose events the test makes up. */
function archive(given = {}) {
  const root = scratch();
  const [logs, cursors] = [`${root}/logs`, `${root}/cursors`];
  fs.mkdirSync(logs);
  const journal = Journal.open(IN_MEMORY);
  const settings = { agent_backend: "mine", log_ttl_days: 14, max_log_mb: 32, ...given };
  const start = () =>
    recordKeepers(new Archive(settings, { root, logs }, storeOf({ MY_TOKEN: SECRET }), journal)).map(
      (projection) => new Projector(projection, journal, cursors, (text) => complaints.push(text)),
    );
  const complaints = [];
  let projectors = start();
  let [plan, serial] = ["tasks", 0];
  const add = (task, ...bodies) => journal.append(bodies.map((body) => ({ plan, generation: 1, task, ...body })));
  const a = {
    root,
    logs,
    journal,
    add,
    write(file, text) {
      fs.mkdirSync(path.dirname(path.resolve(logs, file)), { recursive: true });
      fs.writeFileSync(path.resolve(logs, file), text);
    },
    read: (file) => fs.readFileSync(path.resolve(logs, file), "utf8"),
    lines: (file) =>
      a
        .read(file)
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    files: () =>
      fs
        .readdirSync(logs, { recursive: true })
        .filter((file) => fs.statSync(`${logs}/${file}`).isFile())
        .sort(),
    async drain() {
      await Promise.all(projectors.map((projector) => projector.drain()));
      expect(complaints).toEqual([]);
    },
    /** As after a crash that came when every effect was done, but no cursor saved. */
    async replay() {
      for (const name of fs.readdirSync(cursors)) fs.writeFileSync(`${cursors}/${name}`, "0");
      projectors = start();
      await a.drain();
    },
    run(ids, { name = "tasks", budgetUsd = 0, title = "Do it" } = {}) {
      plan = name;
      add(null, { type: "plan_opened", path: `${name}.json`, flags: {}, checks: [] });
      for (const id of ids) add(id, { type: "task_defined", spec: bareSpec(id, title, "") });
      const terms = { maxParallel: 3, budgetUsd, logs, report: `${logs}/reports/run.json` };
      add(null, { type: "tasks_listed", ids });
      add(null, { type: "run_started", pid: 1, session: null, warnings: [], used: { ms: 0, turns: 0 }, terms });
    },
    begin(id, agent = "mine") {
      const conversation = `${plan} ${id}`;
      add(id, { type: "task_started", slug: `s${++serial}`, pipeline: PIPELINE, byPerson: false });
      add(id, { type: "conversation_opened", conversation, agent, folder: `${root}/mailbox${serial}` });
      a.write(`${root}/mailbox${serial}/prompt.md`, `Prompt of ${conversation} with ${SECRET}\n`);
      a.attempt(id);
    },
    attempt: (id) =>
      add(id, { type: "turn_opened", conversation: `${plan} ${id}`, step: `k${++serial}`, charged: true }),
    terminal(id, output, { role = "agent", exitCode = 0, check = "" } = {}) {
      const terminal = String(++serial).padStart(8, "0");
      const { slug } = journal.state.plans.get(plan).tasks.get(id);
      const log = `${logs}/${plan}/${slug}/20260101T000000-${role}-${terminal}.log`;
      a.write(log, output);
      add(id, { type: "terminal_planned", terminal, owner: role === "agent" ? `${plan} ${id}` : "k", role, log });
      const result = {
        name: check,
        place: "worktree",
        passed: !exitCode,
        ending: `exited with code ${exitCode}`,
        tookMs: 5,
        log,
      };
      if (check) add(id, { type: "check_ended", check: result });
      add(id, { type: "terminal_closed", terminal, lost: false, log, exitCode });
      return log;
    },
    spend: (id, costUsd, model = null) =>
      add(id, { type: "usage_reported", usage: { costUsd, inputTokens: 10, outputTokens: 1 }, model }),
    end: (id, status = "done", reason = null) => add(id, { type: "task_ended", status, reason }),
    finish: (exitCode = 0) => add(null, { type: "run_ended", exitCode, reason: null, offerMerge: false }),
  };
  return a;
}

/** A is repaired once and lands, B fails, and the budget goes. */
async function eventfulRun(settings = {}) {
  const a = archive(settings);
  a.run(["A", "B"], { budgetUsd: 1, title: `a | b \`c\` <img src=x>\n[d](e) ${SECRET}` });
  a.begin("A");
  a.spend("A", 0.5, "big");
  const raw = a.terminal("A", `\x1b[31mfirst\x1b[0m try ${SECRET}\r\n`);
  a.terminal("A", "it broke\r\n", { role: "check", check: "unit", exitCode: 1 });
  a.attempt("A");
  a.spend("A", 0.5, "small");
  a.spend("A", 0.25, "big");
  a.terminal("A", "second try\r\n");
  a.end("A");
  a.begin("B", "other");
  a.end("B", "failed", "it | broke");
  a.finish(2);
  await a.drain();
  return { ...a, raw };
}

describe("a task's files", () => {
  test("the log has a header and a section for each terminal, and nothing holds a secret", async () => {
    const a = await eventfulRun({ verbose: true });
    const [header, body] = a.read("A.log").split("# ---\n");
    expect(header).toMatch(/^(# \w+ +: .*\n)+$/);
    expect(header).toContain("# task_id    : A\n");
    expect(
      body
        .replace(/ \(.*\)/g, "")
        .trim()
        .split("\n\n"),
    ).toEqual([
      "# === agent mine, attempt 1\nfirst try <MY_TOKEN>\nEXIT_CODE=0",
      "# === check `unit`, attempt 1\nit broke\nEXIT_CODE=1",
      "# === agent mine, attempt 2\nsecond try\nEXIT_CODE=0",
    ]);
    expect(a.read("A_prompt.txt")).toBe("Prompt of tasks A with <MY_TOKEN>\n");
    expect(a.read(a.raw)).toBe(`\x1b[31mfirst\x1b[0m try ${"*".repeat(SECRET.length)}\r\n`);
    expect(a.files().filter((file) => a.read(file).includes("hunter2"))).toEqual([]);
  });

  test("the prompt is kept though its mailbox goes at once", async () => {
    const a = archive();
    a.run(["A"]);
    a.begin("A");
    a.terminal("A", "");
    fs.rmSync(`${a.root}/mailbox1`, { recursive: true });
    await a.drain();
    expect(a.read("A_prompt.txt")).toContain("Prompt of tasks A");
  });

  test("no id leaves the folder or takes another's file, in its plan, in another, or the user's", async () => {
    const a = archive();
    const ids = [
      "A",
      "a",
      "../../up",
      "/",
      "..",
      "a/b",
      "a-b",
      "ログ",
      "直す",
      "whilly",
      "WHILLY",
      "reports",
      "tasks",
      "mine",
      "x".repeat(400),
    ];
    a.write("mine_prompt.txt", "the user's");
    const plans = ["tasks", "other"];
    for (const name of plans) {
      a.run(ids, { name });
      for (const id of ids) {
        a.begin(id);
        a.terminal(id, `output of ${name} ${id}.`);
      }
    }
    await a.drain();
    for (const [plan, task] of plans.flatMap((name) => ids.map((id) => [name, id]))) {
      const files = taskFiles(a.logs, { plan, task });
      expect(path.dirname(files.log)).toBe(a.logs);
      expect(a.read(files.log).match(/^output of .*/gm)).toEqual([`output of ${plan} ${task}.`]);
      expect(a.read(files.prompt)).toContain(`Prompt of ${plan} ${task} with`);
      expect(new Set(a.lines(files.events).map((line) => `${line.plan} ${line.task_id}`))).toEqual(
        new Set([`${plan}.json ${task}`]),
      );
    }
    expect(a.read("A.log")).toContain("output of tasks A.");
    expect(a.read("mine_prompt.txt")).toBe("the user's");
    expect(a.read("whilly.log")).not.toContain("output of");
  });
});

describe("events", () => {
  test("they have Python Whilly's names and fields, and the budget is exceeded once", async () => {
    const a = await eventfulRun();
    const lines = a.lines("whilly_events.jsonl");
    const named = (name) => lines.filter(({ event }) => event === name);
    expect(lines[0]).toMatchObject({
      event: "plan_start",
      plan: "tasks.json",
      project: path.basename(a.root),
      tasks: 2,
    });
    expect(lines[0].ts).toMatch(/^\d{4}-.*T.*\+00:00$/);
    expect(named("batch_start").map(({ iteration, tasks }) => `${iteration}${tasks}`)).toEqual(["1A", "2A", "3B"]);
    expect(named("budget_exceeded")).toMatchObject([{ cost: 1, budget: 1 }]);
    expect(named("task_complete")).toMatchObject([{ task_id: "A", cost_usd: 1.25, duration_s: expect.any(Number) }]);
    expect(named("task_failed")).toMatchObject([{ task_id: "B", reason: "it | broke", cost_usd: null, attempts: 1 }]);
    expect(lines.at(-1)).toMatchObject({ event: "plan_done", iterations: 3, done: 1, total: 2, cost_usd: 1.25 });
    expect(a.lines("tasks/A.events.jsonl")).toEqual(lines.filter(({ task_id }) => task_id === "A"));
  });

  test("a replay after a crash changes no file, and mends a torn line", async () => {
    const a = await eventfulRun({ verbose: true });
    const contents = () => a.files().map((file) => [file, a.read(file)]);
    const before = contents();
    await a.replay();
    expect(contents()).toEqual(before);
    const whole = a.read("whilly_events.jsonl");
    a.write("whilly_events.jsonl", whole.slice(0, -20));
    await a.replay();
    expect(a.read("whilly_events.jsonl")).toBe(`${whole.slice(0, -20)}\n${whole.split("\n").at(-2)}\n`);
  });

  test("whilly.log rotates at 10 MB and keeps five", async () => {
    const a = archive();
    a.write("whilly.log", "x".repeat(10 * MB));
    for (const n of [1, 2, 3, 4, 5]) a.write(`whilly.log.${n}`, `old ${n}`);
    a.run([]);
    await a.drain();
    expect(a.read("whilly.log")).toMatch(/^\S+ Running tasks.json\n$/);
    expect([a.read("whilly.log.1").length, a.read("whilly.log.5")]).toEqual([10 * MB, "old 4"]);
    expect(a.files()).not.toContain("whilly.log.6");
  });

  test("the trace lists the calls that an agent printed", async () => {
    const a = archive({ trace_http: true });
    a.run(["A"]);
    a.begin("A");
    a.terminal("A", "hello\r\n[log_15090d] post http://127.0.0.1:1/v1/messages succeeded with status 200 in 30ms\r\n");
    await a.drain();
    expect(a.lines("tasks/http_trace.jsonl")).toMatchObject([
      { task_id: "A", method: "POST", status: 200, duration_ms: 30 },
    ]);
  });
});

describe("reports and costs", () => {
  test("the JSON has an iteration for each attempt, and null for an unknown cost", async () => {
    const report = JSON.parse((await eventfulRun()).read("reports/run.json"));
    expect(report).toMatchObject({ plan_file: "tasks.json", agent: "mine", exit_code: 2 });
    expect(report.totals).toMatchObject({ cost_usd: 1.25, input_tokens: 30, tasks_initial: 2, tasks_done: 1 });
    expect(report.iterations).toMatchObject([
      { task_ids: ["A"], cost_usd: 0.5, task_completed: false, tasks_before: 2, tasks_after: 2, agent_exit: 0 },
      { task_ids: ["A"], cost_usd: 0.75, task_completed: true, tasks_before: 2, tasks_after: 1 },
      { task_ids: ["B"], cost_usd: null, task_completed: false, agent_exit: null },
    ]);
    expect(report.tasks).toMatchObject([
      { id: "A", status: "done", attempts: 2, checks: [{ name: "unit", passed: false }] },
      { id: "B", status: "failed", reason: "it | broke", cost_usd: null },
    ]);
  });

  test("a title stays text in the Markdown", async () => {
    expect((await eventfulRun()).read("reports/run.md")).toContain(
      "| B | a \\| b \\`c\\` \\<img src=x\\> \\[d\\](e) \\<MY\\_TOKEN\\> | failed | 1 | 0s | unknown |  | it \\| broke |\n",
    );
  });

  test("costs are grouped, the dearest first, and an agent that reports none is unknown", async () => {
    const { byTask, byAgent, byModel, total } = costsOf((await eventfulRun()).journal.state.plans.get("tasks"));
    const brief = (rows) => rows.map(({ name, costUsd }) => `${name} ${costUsd}`);
    expect(brief(byTask)).toEqual(["A 1.25", "B null"]);
    expect(brief(byAgent)).toEqual(["mine 1.25", "other null"]);
    expect(brief(byModel)).toEqual(["big 0.75", "small 0.5", "null null"]);
    expect(total).toMatchObject({ costUsd: 1.25, tokens: { input: 30, output: 3 } });
  });
});

test.each([14, 0])("with log_ttl_days = %i, only whilly's own spent logs can go", async (days) => {
  const a = archive({ log_ttl_days: days });
  a.run(["old", "busy", "fresh"]);
  const [raw] = ["old", "busy", "fresh"].map((id) => {
    a.begin(id);
    return path.relative(a.logs, a.terminal(id, "words"));
  });
  const ofStep = path.relative(a.logs, a.terminal("old", "words", { role: "step" }));
  a.end("old");
  a.end("fresh");
  a.finish();
  await a.drain();
  const users = ["app.log", "app_prompt.txt", "tasks/app.events.jsonl", `${path.dirname(raw)}/notes.log`];
  for (const file of [...users, "controller-0123abcd.log"]) a.write(file, "# task_id : app\n");
  const before = a.files();
  const age = (file, ageDays) => fs.utimesSync(`${a.logs}/${file}`, 0, Date.now() / 1000 - ageDays * 86_400);
  for (const file of before) age(file, 15);
  age("tasks/fresh.events.jsonl", 13);
  age(path.relative(a.logs, a.journal.state.plans.get("tasks").tasks.get("fresh").logs[0].path), 13);
  a.run(["old", "busy", "fresh"]);
  await a.drain();
  const expired = ["controller-0123abcd.log", "old.log", "old_prompt.txt", "tasks/old.events.jsonl", raw, ofStep];
  expect(before.filter((file) => !a.files().includes(file))).toEqual(days ? expired : []);
});

describe("raw logs", () => {
  test("a long one is cut in the middle, and says so", async () => {
    const log = `${scratch()}/raw.log`;
    fs.writeFileSync(log, "the start\n");
    fs.truncateSync(log, 1024 * MB);
    fs.appendFileSync(log, "\nthe end\n");
    expect(await excerptOf(log)).toMatch(
      /^the start\n\[… 1,072,69\d,\d+ bytes left out\. All of it is in .*\]\nthe end\n$/,
    );
  });

  test("a secret is blanked across a chunk's edge and a terminal's line ends", async () => {
    const log = `${scratch()}/raw.log`;
    const filler = "é".repeat(MB / 2 - 2);
    fs.writeFileSync(log, `${filler}${SECRET} pärt one\r\npart two`);
    await starOut(log, storeOf({ A_TOKEN: SECRET, PRIVATE_KEY: "pärt one\npart two", PLAIN: "éééééééé" }).forBytes());
    expect(fs.readFileSync(log, "utf8").replace(filler, "")).toBe(`${"*".repeat(15)} ${"*".repeat(19)}`);
  });

  test("a tail gives whole lines once, and of a drawn screen the lines that changed", async () => {
    const log = `${scratch()}/raw.log`;
    const tail = new Tail(log);
    const printing = (text) => {
      fs.appendFileSync(log, text);
      return tail.read({ last: false });
    };
    expect(await printing("one\r\none\r\ntw")).toBe("one\none");
    expect(await printing("o\r\n")).toBe("two");
    await printing("\x1b[5;1Hworking");
    expect(await printing("\x1b[5;1Hfinished")).toBe("finished");
  });

  test.each([
    ["colours", "\x1b[1mbold\x1b[0m\r\n10%\r100%\r\n", "bold\n100%\n"],
    ["a redrawn line", "ask\r\nthinking\r\n\x1b[1A\x1b[2Kan\x1b[1Canswer\r\n", "ask\nan answer\n"],
    ["the last full screen", "\x1b[?1049h\x1b[2;1Hold\x1b[2;1Hnew\x1b[2J\x1b[?1049lbye\r\n", "new\n\nbye\n"],
    ["a screen that was never left", "hello\r\n\x1b[?1049h\x1b[3;3Hログ", "hello\n\n  ログ\n"],
    ["an absurd count", "\x1b[2000000000Sstill here", "still here\n"],
  ])("readable: %s", async (_, raw, text) => {
    expect(await readable(raw)).toEqual(text);
  });
});
