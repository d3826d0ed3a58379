import fs from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { project, sandbox, task, WHILLY } from "../support/project.ts";
import { until } from "../support/until.ts";

const DUMMY = "dummy-secret-value";

test("config shows, finds and edits the settings, outside a repository too", async () => {
  const box = sandbox();
  box.env.XDG_CONFIG_HOME = `${box.home}/my config`;
  box.write("whilly.toml", `checks = ["login ${DUMMY}"]\njira.token = "${DUMMY}"\ngithub.token = "env:MINE"`);
  const file = `${box.home}/my config/whilly/config.toml`;
  expect((await box.whilly(0, "--config", "path")).out).toBe(`${file}\n`);
  box.env.VISUAL = `sh -c 'echo "$0" >> "$1"' "budget_usd = 17"`;
  await box.whilly(0, "config", "edit");
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);

  const { out, err } = await box.whilly(0, "--config", "--max-parallel=6");
  expect(out).toMatch(/^max_parallel = 6 +# --max-parallel$/m);
  expect(out).toMatch(/^budget_usd = 17 +# .*config.toml:2/m);
  expect(out).toMatch(/^github.token = env:MINE /m);
  const json = (await box.whilly(0, "config", "show", "--json", "--changed")).out;
  expect(JSON.parse(json).settings["jira.token"]).toEqual({
    value: "<redacted: 18 chars>",
    layer: "repository",
    origin: "whilly.toml:2: jira.token",
  });
  expect(out + err + json).not.toContain(DUMMY);
  expect((await box.whilly(64, "help", "stauts")).err).toMatch(/Did you mean status\?/);
});

test("Python Whilly's handoff lines work, with its exit codes", async () => {
  const p = project({ tasks: [task("A", { agent: "human" })] });
  const run = p.start(["--no-workspace", "--tasks=tasks.json", "--headless"]);
  await until("the handoff", () => p.has(".whilly/handoff/A/prompt.md"));
  await Promise.all([
    p.whilly(3, "--handoff-show", "B"),
    p.whilly(64, "handoff", "show", "B"),
    p.whilly(2, "--handoff-complete"),
    p.whilly(2, "--handoff-complete", "A", "--num-turns", "1.5"),
    p.whilly(3, "--handoff-complete", "A", "--status", "great"),
  ]);
  const usage = "--cost-usd 0.5 --input-tokens 7 --output-tokens=9 --num-turns 2 --duration-s 1.5".split(" ");
  await p.whilly(0, ...usage, "--handoff-complete", "A");
  expect((await run.ended).code).toBe(0);
  expect(await p.task("A")).toMatchObject({ status: "done", cost_usd: 0.5 });
});

test("a run obeys .env, and passes none of it on", async () => {
  const p = project({ agent: 'env > "$OUT/env"; finish' });
  p.write(".env", `WHILLY_LOG_DIR=my_logs\nWHILLY_GH_TOKEN=${DUMMY}\nAPP_KEY=${DUMMY}\n`);
  const { out, err } = await p.run(0);
  expect(p.has("my_logs/whilly_events.jsonl")).toBe(true);
  expect(p.shared("env") + out + err + JSON.stringify(p.events())).not.toContain(DUMMY);
});

test("a secret is migrated to a real keyring, where doctor finds it", async () => {
  needs("dbus-run-session", "gnome-keyring-daemon");
  const p = project({ settings: 'jira.token = "keyring:whilly/jira"' });
  p.write(".env", `WHILLY_GH_TOKEN=${DUMMY}\n`);
  p.env.XDG_RUNTIME_DIR = p.out;
  const inSession = (...args) => {
    const unlock = 'printf dummy | gnome-keyring-daemon --unlock --components=secrets >/dev/null 2>&1; exec "$@"';
    const script = ["--", "sh", "-c", unlock, "sh", process.execPath, WHILLY];
    return p.start(args, { program: "dbus-run-session", script }).ended;
  };
  expect((await inSession("config", "migrate")).out).toContain("moved to keyring:whilly/github");
  const { out } = await inSession("doctor");
  expect(out).toMatch(/ok +github.token resolves, from keyring:whilly\/github/);
  expect(out).toMatch(/warning +The secret jira.token .* the keyring has nothing/);
  expect(out + p.read(".env") + p.read("whilly.toml")).not.toContain(DUMMY);
});
