import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { PACKAGE, project, sandbox } from "../support/project.ts";
import { until } from "../support/until.ts";

const DEMO = `${PACKAGE}/examples/demo/run.js`;

function demoBox() {
  const box = sandbox();
  // The demo needs no identity of the user's.
  box.write(`${box.home}/.gitconfig`, "");
  box.env.TMPDIR = box.top;
  return box;
}

test("with no terminal the demo runs headless, repairs a failed check, and exits 0", async () => {
  const { code, out, err } = await demoBox().start([], { script: [DEMO] }).ended;
  expect(err).toMatch(/scripted agent.*words: check `node --test` exited with code 1.*words: done.*card: started/s);
  expect([code, JSON.parse(out.trim().split("\n").at(-1)).done]).toEqual([0, 4]);
});

test("on a terminal the demo asks a question, and the answer lands", async () => {
  const box = demoBox();
  const terminal = box.terminal([process.execPath, DEMO]);
  await terminal.shows(/4 to run.*node --test.*Enter start/s);
  terminal.type("\r");
  const focused = () => box.tmux("capture-pane", "-p", "-t", box.tmux("list-clients", "-F", "#{pane_id}"));
  for (const [shown, keys] of [
    [/› ! excerpt/, "\r"],
    [/Type a number/, "12\r"],
    [/Merge 4 landed tasks/, "y"],
    [/Merged 4 tasks/, "q"],
  ]) {
    await until(`${shown}`, () => shown.test(focused()), focused);
    terminal.type(keys);
  }
  expect(await terminal.ended).toBe(0);
  const scratch = fs.readdirSync(box.top).find((name) => name.startsWith("whilly-demo-"));
  expect(box.read(`${box.top}/${scratch}/project/src/excerpt.js`)).toContain("EXCERPT_WORDS = 12");
});

test("the packed files alone build on first use and run a backlog", async () => {
  const p = project();
  const [{ files }] = JSON.parse(
    execFileSync("npm", ["pack", "--dry-run", "--json"], { cwd: PACKAGE, encoding: "utf8", stdio: "pipe" }),
  );
  const installed = `${p.top}/installed`;
  for (const { path } of files) fs.cpSync(`${PACKAGE}/${path}`, `${installed}/${path}`);
  fs.symlinkSync(`${PACKAGE}/node_modules`, `${installed}/node_modules`);
  expect(p.has(`${installed}/dist`)).toBe(false);
  expect((await p.start(["tasks.json"], { script: [`${installed}/bin/whilly.js`] }).ended).code).toBe(0);
  expect(p.landed("A.txt")).toBe("made by A");
  // Any of these would make npm prepare a git install in a way that fails.
  const scripts = Object.keys(JSON.parse(p.read(`${installed}/package.json`)).scripts);
  expect(scripts.filter((name) => /^(build|prepare|prepack|(pre|post)?install)$/.test(name))).toEqual([]);
});
