import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";
import { thorough } from "../support/thorough.ts";
import { isAlive, until } from "../support/until.ts";

const HALF_THEN_REST = "if [ -e half ]; then edit; finish; else echo half > half; mark half; await never; fi";

async function kill(run) {
  run.child.kill("SIGKILL");
  await run.ended;
}

test("Ctrl-C stops the agents and their children, keeps their work, and costs no attempt", async () => {
  const p = project({
    settings: "max_task_retries = 0",
    agent: `[ -e half ] || { (trap '' HUP TERM; exec sleep 600) & echo $! > "$OUT/child"; }; ${HALF_THEN_REST}`,
  });
  const run = p.launch();
  await p.marked("half");
  process.kill(-run.child.pid, "SIGINT");
  const { code, out } = await run.ended;
  expect([code, JSON.parse(out.trim().split("\n").at(-1)).exit_code]).toEqual([130, 130]);
  expect([...p.starts(), Number(p.shared("child"))].map(isAlive)).toEqual([false, false]);
  expect(await p.status()).toMatchObject({ running: false, controller_pid: null, session: null });

  await p.whilly(0, "resume", "--headless");
  expect([p.landed("half"), (await p.task("A")).attempts]).toEqual(["half", 1]);
});

test("after kill -9 a restart adopts the living agent, collects the finished one, and counts what both spent", async () => {
  const p = project({
    tasks: [task("A"), task("B")],
    agent: `mark "$ID"; await killed; tell '{"type":"usage","cost_usd":1}'; await "go-$ID"; edit; finish`,
  });
  const first = p.launch();
  await Promise.all([p.marked("A"), p.marked("B")]);
  expect((await p.run(64)).err).toMatch(/already running.*whilly attach/);
  await kill(first);
  p.mark("killed");
  p.mark("go-A");
  await until("A's agent to end", () => !isAlive(p.starts("A")[0]));
  expect((await p.whilly(0, "status")).out).toMatch(/No controller is running, but agents still are/);

  const second = p.launch();
  await p.when("A", ({ status }) => status === "done");
  p.mark("go-B");
  expect((await second.ended).code).toBe(0);
  expect([p.starts().length, (await p.status()).cost_usd]).toEqual([2, 2]);
});

test("a check that is running at the kill is adopted, not run again", async () => {
  const p = project({ settings: `checks = ['echo run >> "$OUT/runs"; until [ -e "$OUT/go" ]; do sleep 0.05; done']` });
  const first = p.launch();
  await p.marked("runs");
  await kill(first);
  const second = p.launch();
  await until("the restart", async () => (await p.status()).controller_pid === second.child.pid);
  p.mark("go");
  expect((await second.ended).code).toBe(0);
  expect(p.shared("runs")).toBe("run\n");
});

test("a file added between a stop and the resume is checked before it lands", async () => {
  const check = 'touch "$OUT/checking"; until [ -e "$OUT/go" ]; do sleep 0.05; done; ls > "$OUT/checked"';
  const p = project({ settings: `checks = ['${check}']` });
  await p.detach();
  await p.marked("checking");
  await p.whilly(0, "stop");
  p.write(`${(await p.task("A")).worktree}/needed`, "x");
  p.mark("go");
  await p.whilly(0, "resume", "--headless");
  expect([p.landed("needed"), p.shared("checked")]).toEqual(["x", expect.stringContaining("needed")]);
});

test("a killed pane is relaunched in its worktree at no charge, but not for ever", async () => {
  const p = project({ settings: "max_task_retries = 0", agent: HALF_THEN_REST });
  const run = p.launch();
  await p.marked("half");
  p.tmux("kill-pane", "-t", (await p.when("A", ({ pane }) => pane)).pane);
  expect((await run.ended).code).toBe(0);
  expect([p.landed("half"), p.starts().length]).toEqual(["half", 2]);

  const doomed = project({ settings: "max_task_retries = 0", agent: "kill -9 $$" });
  await doomed.run(1);
  expect(doomed.starts()).toHaveLength(4);
});

test("a headless run outlives its tmux server", async () => {
  const p = project({ settings: "max_task_retries = 0", agent: HALF_THEN_REST });
  const run = p.launch();
  await p.marked("half");
  p.tmux("kill-server");
  expect((await run.ended).code).toBe(0);
  expect(p.landed("half")).toBe("half");
});

test("stop ends the agents that a killed controller left, and starts nothing", async () => {
  const p = project({ tasks: [task("A"), task("B")], settings: "max_parallel = 1", agent: HALF_THEN_REST });
  const run = p.launch();
  await p.marked("half");
  await kill(run);
  await p.whilly(0, "stop");
  expect([p.starts().map(isAlive), p.sessions()]).toEqual([[false], []]);
  expect((await p.whilly(0, "stop")).out).toBe("Nothing is running.\n");
});

test("when .whilly is deleted under it the controller stops, and a new run takes up the work", async () => {
  const p = project({ agent: HALF_THEN_REST });
  const run = p.launch();
  await p.marked("half");
  // git fails if the controller puts a file there meanwhile, but the journal has gone either way.
  await p.start(["clean", "--quiet", "-xfd"], { program: "git", script: [] }).ended;
  expect((await run.ended).err).toMatch(/\.whilly was deleted/);
  expect(p.starts().map(isAlive)).toEqual([false]);
  await p.run(0);
  expect(p.landed("half")).toBe("half");
});

thorough("a detached controller that is killed starts again by itself, three times at most", async () => {
  const p = project({ agent: "await go; edit; finish" });
  await p.detach();
  await p.when("A", ({ pane }) => pane);
  const killed = [];
  while (killed.length < 4) {
    const pid = await until("a controller", () =>
      p.status().then(({ controller_pid }) => !killed.includes(controller_pid) && controller_pid),
    );
    process.kill(pid, "SIGKILL");
    killed.push(pid);
  }
  await until("its window to close", () => !p.tmux("list-panes", "-a", "-F", "#{@whilly_role}").includes("controller"));
  p.mark("go");
  await p.whilly(0, "resume", "--headless");
  expect(p.starts()).toHaveLength(1);
});

test("a headless controller that fails starts again by itself, and keeps even the agent that it was launching", async () => {
  const p = project({ agent: "mark fault; await back; edit; finish" });
  // Once the agent runs, one look at the backlog meets a failing disk.
  p.write(
    `${p.top}/fault.cjs`,
    `const fs = require("fs"), { statSync } = fs, mark = "${p.out}/fault";
    fs.statSync = (path, ...rest) => {
      if (!String(path).endsWith("/tasks.json") || !fs.existsSync(mark)) return statSync(path, ...rest);
      fs.rmSync(mark);
      throw new Error("EIO");
    };
    require("module").syncBuiltinESMExports();`,
  );
  p.env.NODE_OPTIONS = `--require ${p.top}/fault.cjs`;
  // tmux tells of the agent's pane only once the controller has failed.
  const tmux = execFileSync("sh", ["-c", "command -v tmux"], { encoding: "utf8" }).trim();
  const late = `until [ -e ${p.out}/go ] || [ ! -d ${p.out} ]; do sleep 0.05; done`;
  p.write(
    `${p.top}/bin/tmux`,
    `#!/bin/sh\n${tmux} "$@" || exit\ncase "$*" in *new-session*) ;; *new-window*) ${late};; esac\n`,
    0o755,
  );
  p.env.PATH = `${p.top}/bin:${p.env.PATH}`;
  const run = p.launch();
  await until("the failure", () => /The controller failed: EIO.*starts again in 1 s/.test(run.err));
  p.mark("go");
  await until("the second controller", () => /starts again in 1 s.*Running /s.test(run.err));
  p.mark("back");
  expect((await run.ended).code).toBe(0);
  expect([p.landed("A.txt"), p.starts().length]).toEqual(["made by A", 1]);
});
