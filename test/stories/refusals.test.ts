import fs from "node:fs";
import { expect, test } from "vitest";
import { PACKAGE, project, task } from "../support/project.ts";

function pretend(p, program, version) {
  p.write(`${p.top}/bin/${program}`, `#!/bin/sh\necho "${version}"\n`, 0o755);
  p.env.PATH = `${p.top}/bin:${p.env.PATH}`;
}
const withoutGit = (p) => fs.rmSync(`${p.root}/.git`, { recursive: true });
const backlog = (p, ...tasks) => p.write("tasks.json", JSON.stringify({ tasks }));

test.each([
  ["no repository", withoutGit, /not in a git repository.*git init/],
  ["no commit", (p) => withoutGit(p) ?? p.git("init", "--quiet"), /no commit yet/],
  ["no identity", (p) => p.write(`${p.home}/.gitconfig`, ""), /no identity.*user\.name/s],
  ["a branch named whilly", (p) => p.git("branch", "whilly"), /Rename it/],
  ["an old git", (p) => pretend(p, "git", "git version 2.34.1"), /git version 2\.34\.1 is too old.*2\.38/],
  ["an old tmux", (p) => pretend(p, "tmux", "tmux 2.9a"), /tmux 2\.9a is too old.*3\.2/],
  ["a missing agent", (p) => fs.rmSync(`${p.top}/agent.sh`), /"script" runs .*agent\.sh, which was not found/],
  [
    "a missing Claude Code",
    (p) => Object.assign(p.env, { WHILLY_AGENT_BACKEND: "claude", CLAUDE_BIN: "no-such-claude" }),
    /no-such-claude.*npm install/,
  ],
  ["an unknown agent", (p) => backlog(p, task("A", { agent: "robot" })), /task "A": There is no agent "robot".*human/],
  ["a cycle", (p) => backlog(p, task("A", { dependencies: ["A"] })), /tasks\.json:1:\d+: .*cycle/],
  ["no backlog", (p) => fs.rmSync(`${p.root}/tasks.json`), /tasks\.json: there is no such file/],
  ["broken TOML", (p) => p.write("whilly.toml", "\nchecks = [oops"), /whilly\.toml:2:/],
  [
    "worktrees in the repository",
    (p) => Object.assign(p.env, { WHILLY_WORKTREE_DIR: "trees" }),
    /inside the repository/,
  ],
])("%s gets one clear message before anything starts", async (_, spoil, message) => {
  const p = project();
  const path = p.env.PATH;
  spoil(p);
  for (const args of [
    ["tasks.json", "--detach"],
    ["validate", "tasks.json"],
  ]) {
    const { out, err } = await p.whilly(64, ...args);
    expect([out, err.match(/^whilly/gm).length]).toEqual(["", 1]);
    expect(err).toMatch(message);
    expect(err).not.toMatch(/^\s+at /m);
  }
  p.env.PATH = path;
  expect([p.has(".whilly"), p.has("whilly_logs"), p.sessions()]).toEqual([false, false, []]);
});

test("mistakes on the command line exit 64", async () => {
  const p = project();
  expect((await p.whilly(64, "stauts")).err).toMatch(/neither a command nor a file\. Did you mean status\?/);
  expect((await p.whilly(64, "run", "--hedless")).err).toMatch(/Did you mean --headless/);
  expect((await p.whilly(64, "resume")).err).toMatch(/Nothing has run/);
  expect((await p.whilly(64, "status", "--plan", "other")).err).toMatch(/no plan "other"/);
});

test("the reading commands write nothing", async () => {
  const p = project({ tasks: [task("B", { dependencies: ["A"] }), task("A")] });
  expect(JSON.parse((await p.whilly(0, "plan", "--json")).out)).toMatchObject({
    format: "whilly",
    tasks: [
      { id: "B", title: "Make B", status: "pending", dependencies: ["A"] },
      { id: "A", title: "Make A", status: "pending", dependencies: [] },
    ],
  });
  expect((await p.whilly(0, "plan")).out).toMatch(/1 +A +pending.*\n2 +B +pending +Make B +A\n/);
  expect(JSON.parse((await p.whilly(0, "validate", "--json")).out)).toMatchObject({ valid: true, tasks: 2 });
  expect(await p.status()).toMatchObject({ running: false, branch: null, tasks: [] });
  expect((await p.whilly(0, "--version")).out.trim()).toBe(JSON.parse(p.read(`${PACKAGE}/package.json`)).version);
  expect(p.git("status", "--porcelain", "--ignored")).toBe("");
});

test("from a subfolder and with no terminal, the run is headless and says how to attach", async () => {
  const p = project({ files: { "sub/keep": "" } });
  const { code, out, err } = await p.start(["../tasks.json"], { cwd: `${p.root}/sub` }).ended;
  expect([code, JSON.parse(out.trim().split("\n").at(-1)).event]).toEqual([0, "complete"]);
  expect(err).toMatch(/whilly attach/);
  expect(p.landed("A.txt")).toBe("made by A");
});
