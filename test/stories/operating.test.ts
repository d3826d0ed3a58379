import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";
import { until } from "../support/until.ts";

const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test("diff shows what would land and changes nothing, and then shows what did", async () => {
  const p = project({
    files: { "old.txt": "old\n", ".worktreeinclude": "local.cfg\n" },
    settings: 'setup = "echo made > from-setup.txt"',
    agent: `echo more >> old.txt; git commit -qam part; printf 'new\\033[2J\\n' > 'né w.txt'; echo junk >> tasks.json; mark edited; await go; finish`,
  });
  p.write("local.cfg", "private\n");
  p.git("config", "diff.noprefix", "true");
  const run = p.launch();
  await p.marked("edited");
  const { worktree } = await p.task("A");
  const status = p.git("-C", worktree, "status", "--porcelain");
  const files = [
    { path: "né w.txt", added: 1, removed: 0 },
    { path: "old.txt", added: 1, removed: 0 },
  ];
  expect(JSON.parse((await p.whilly(0, "diff", "A", "--json")).out)).toMatchObject({ id: "A", landed: false, files });
  expect(p.git("-C", worktree, "status", "--porcelain")).toBe(status);

  const terminal = p.onTerminal(["diff", "A"]);
  await terminal.shows(/\+new␛\[2J.*\+more.*exit code 0/s);
  p.write(`${p.out}/a.patch`, (await p.whilly(0, "diff", "A")).out);
  p.git("apply", "--check", `${p.out}/a.patch`);

  p.mark("go");
  await run.ended;
  expect(JSON.parse((await p.whilly(0, "diff", "A", "--json")).out)).toMatchObject({ landed: true, files });
  expect((await p.whilly(64, "diff", "a")).err).toMatch(/Did you mean A\?/);
});

test("with no run going: add changes only the end of the file, and check judges a kept worktree", async () => {
  const p = project({ tasks: [task("TASK-009")], settings: 'checks = ["true", "cat mended"]\nmax_task_retries = 0' });
  await p.run(1);
  const before = p.read("tasks.json");
  const add = async (...args) => JSON.parse((await p.whilly(0, "add", "--json", ...args)).out);
  expect(await add("Say", '"hi"', "--after", "TASK-009")).toEqual({
    id: "TASK-010",
    backlog: "tasks.json",
    added: true,
  });
  expect(await add('Say "hi"')).toMatchObject({ id: "TASK-010", added: false });
  expect(p.read("tasks.json").startsWith(before.replace(/\n {2}\]\n\}\n$/, ",\n"))).toBe(true);
  expect(JSON.parse(p.read("tasks.json")).tasks[1]).toMatchObject({
    description: 'Say "hi"',
    dependencies: ["TASK-009"],
  });
  expect((await p.whilly(64, "add", "More", "--after", "TASK-090")).err).toMatch(/no task "TASK-090"\. Did you mean/);

  expect((await p.whilly(1, "check", "TASK-009")).err).toMatch(
    /1 of 2 checks failed.*passed: true.*FAILED: cat mended.*No such file/s,
  );
  p.write(`${(await p.task("TASK-009")).worktree}/mended`, "");
  expect((await p.whilly(0, "check", "TASK-009")).out).toMatch(/2 checks passed/);
  expect((await p.task("TASK-009")).status).toBe("failed");
  expect(p.sessions()).toEqual([]);
  expect((await p.whilly(64, "parallel", "2")).err).toMatch(/No run is going/);
});

test("each cause is notified once, across a crash, and its text stays text", async () => {
  const p = project({
    tasks: [task("A"), task("B", { dependencies: ["A"], status: "blocked" })],
    settings: `budget_usd = 1\nnotify_command = 'cat >> "$OUT/heard"'`,
    agent: `for n in 1 2; do tell '{"type":"working"}'; tell '{"type":"waiting","text":"-u <b>$(touch pwned)</b>?"}'; done
      await go; tell '{"type":"usage","cost_usd":0.9}'; edit; finish`,
  });
  const program = process.platform === "darwin" ? "osascript" : "notify-send";
  p.write(`${p.top}/bin/${program}`, `#!/bin/sh\nprintf '%s|' "$@" >> "$OUT/desktop"; echo >> "$OUT/desktop"\n`, 0o755);
  p.write(`${p.top}/bin/say`, "#!/bin/sh\n", 0o755);
  p.env.PATH = `${p.top}/bin:${p.env.PATH}`;
  const heard = () => jsonLines(p.shared("heard"));

  const first = p.launch("--wait");
  await until("the call", () => heard().length > 0 && p.shared("desktop").includes("\n"));
  first.child.kill("SIGKILL");
  await first.ended;
  const second = p.launch("--wait");
  p.mark("go");
  await until("the standstill", () => heard().at(-1).event === "stuck");
  await p.whilly(0, "cancel", "B");
  expect((await second.ended).code).toBe(0);

  expect(heard().map(({ event }) => event)).toEqual(["needs_you", "budget", "stuck", "run_ended"]);
  expect(heard()[0]).toMatchObject({
    task: "A",
    text: "-u <b>$(touch pwned)</b>?",
    backlog: "tasks.json",
    repository: p.root,
  });
  expect(heard()[3]).toMatchObject({ exit_code: 0, text: expect.stringContaining("1 done, 1 skipped") });
  const shown = p.shared("desktop").trim().split("\n");
  expect(shown).toHaveLength(4);
  expect(shown[0]).toMatch(/\|whilly \(repo\): A needs you\|-u (&lt;|<)b/);
  expect(p.has("pwned")).toBe(false);
});

test("a notify_command that fails is reported once, and stops nothing", async () => {
  const p = project({
    agent: "finish failed",
    settings: "max_task_retries = 0\nnotify_command = 'echo no token >&2; exit 7'",
  });
  const { err } = await p.run(1);
  expect(err.match(/notify_command: it exited with code 7: no token/g)).toHaveLength(1);
});
