import fs from "node:fs";
import { expect, test } from "vitest";
import { Sqlite } from "../../src/journal/sqlite.ts";
import { project, task } from "../support/project.ts";
import { sample } from "../support/sample.ts";

/** Each notes its own name in `$OUT/ran`. */
const plugin = (name, body = "") => `import fs from "node:fs";
fs.appendFileSync(process.env.OUT + "/ran", "${name}\\n");
export default (whilly) => { ${body} };`;
const program = (name) => `#!/bin/sh\necho ${name} >> "$OUT/ran"\necho 99.0.0\n`;
const GIVES_ALL = `whilly.step("greet", { run: async () => ({ outcome: "ok" }) });
  whilly.source("list", { tasks: async () => [{ id: "A", description: "Make A" }] });
  whilly.agent("theirs", { command: () => ["true"] });`;
const EVERY_PROGRAM = `plugins = ["./p.mjs"]\nclaude_bin = "./claude.sh"\ngh_bin = "./gh.sh"\nnotify_command = "./notify.sh"`;

function cloned({ settings = EVERY_PROGRAM, files = {}, ...rest } = {}) {
  const p = project({ settings, files: { "p.mjs": plugin("plugin", GIVES_ALL), ...files }, ...rest });
  for (const name of ["claude", "codex", "gh", "notify"]) p.write(`${name}.sh`, program(name), 0o755);
  const log = `${p.out}/ran`;
  return {
    ...p,
    /** What has run since this was last asked. */
    ran() {
      const names = p.has(log) ? p.read(log).trim().split("\n") : [];
      fs.rmSync(log, { force: true });
      return [...new Set(names)].sort();
    },
    isTrusted: async () => JSON.parse((await p.whilly(0, "trust", "--dry-run", "--json")).out).trusted,
    forgetRecord: () => fs.rmSync(`${p.home}/.local/state/whilly/trust`, { recursive: true }),
    /** Puts a fresh clone of the repository, with all that it ignored committed, in the repository's place. */
    cloneAgain() {
      p.git("add", "--all", "--force");
      p.git("commit", "--quiet", "--message", "Ship it all");
      p.git("clone", "--quiet", ".", `${p.top}/clone`);
      fs.rmSync(p.root, { recursive: true });
      fs.renameSync(`${p.top}/clone`, p.root);
    },
  };
}

const LOOKING = [
  ...["", "status", "plan", "validate --agent claude", "doctor", "gate", "compliance report", "config show"],
  ...["profile", "layout", "init --dry-run", "logs", "cost", "history", "review", "diff A", "replay", "lock"],
  ...["complete run --agent", "clean --dry-run", "board status", "github --dry-run", "trust --dry-run"],
];

const SOME_LOOKING = sample(LOOKING, 0, 1, 4, 14, 15, 19);

async function typeEach(p, lines) {
  for (const line of lines) await p.start(line.split(" ").filter(Boolean)).ended;
}

test("in a repository that is not trusted, no command that looks, or finds nothing to run, runs its programs", async () => {
  const p = cloned({ tasks: [task("A", { agent: "claude" }), task("B", { agent: "codex" })] });
  p.write("box.sh", program("box"), 0o755);
  const container = JSON.stringify([`${p.root}/box.sh`, "{mounts}"]);
  p.write(".env", `CODEX_BIN=./codex.sh\nWHILLY_SANDBOX=true\nWHILLY_SANDBOX_COMMAND='${container}'\n`);
  p.git("remote", "add", "origin", "https://github.com/acme/app.git");
  p.write(`${p.top}/own-gh`, program("own-gh"), 0o755);
  p.write(`${p.home}/.config/whilly/config.toml`, `gh_bin = "${p.top}/own-gh"`);
  p.env.XDG_CONFIG_HOME = `${p.home}/.config`;
  await typeEach(p, [...LOOKING, "add More", "reset", "merge", "clean", "stop", "try"]);
  expect([p.ran(), await p.isTrusted()]).toEqual([["own-gh"], false]);

  const { out, err } = await p.whilly(0, "validate", "--json");
  for (const text of [err, JSON.parse(out).warnings.at(-1)]) {
    for (const part of [
      "the plugin ./p.mjs (whilly.toml:3)",
      "codex_bin ./codex.sh (.env:1)",
      "sandbox_command",
      "whilly trust",
    ])
      expect(text).toContain(part);
  }
  const doctor = JSON.parse((await p.start(["doctor", "--json"]).ended).out);
  expect(doctor.warnings).toContainEqual(expect.objectContaining({ fix: "whilly trust" }));
  fs.rmSync(`${p.root}/claude.sh`);
  expect((await p.whilly(64, "validate")).err).toContain("claude_bin is ./claude.sh, which was not found");
});

test("whilly trust lists what it allows, is private, can be taken back, and is not for an agent", async () => {
  const p = cloned({ settings: `${EVERY_PROGRAM}\nchecks = ["test -e A.txt"]` });
  p.env.WHILLY_TASK_ID = "A";
  expect((await p.whilly(64, "trust")).err).toContain("a person's to decide");
  delete p.env.WHILLY_TASK_ID;
  expect(await p.isTrusted()).toBe(false);

  expect((await p.whilly(0, "trust")).out).toMatch(
    /plugins +whilly\.toml:3 +\.\/p\.mjs.*test -e A\.txt.*agents\.script/s,
  );
  const { record } = JSON.parse((await p.whilly(0, "trust", "--json")).out);
  expect([record.startsWith(p.home), fs.statSync(record).mode & 0o777, p.ran()]).toEqual([true, 0o600, []]);
  fs.symlinkSync(p.root, `${p.top}/link`);
  const { err } = await p.start(["validate", "--agent", "claude"], { cwd: `${p.top}/link` }).ended;
  expect([p.ran(), err.includes("trust")]).toEqual([["claude", "plugin"], false]);

  await p.run(0);
  await p.whilly(0, "trust", "--revoke");
  p.ran();
  await typeEach(p, ["plan", "doctor"]);
  expect([p.ran(), await p.isTrusted()]).toEqual([[], false]);
});

test("the person's own programs run, but not a file of the repository's that their user file happens to name", async () => {
  const p = cloned({ settings: "" });
  p.write(`${p.top}/own.mjs`, plugin("own"));
  p.write(`${p.home}/.config/whilly/config.toml`, `plugins = ["${p.top}/own.mjs", "./p.mjs"]`);
  Object.assign(p.env, { XDG_CONFIG_HOME: `${p.home}/.config`, CLAUDE_BIN: "./claude.sh" });
  await p.whilly(0, "validate", "--agent", "claude");
  expect(p.ran()).toEqual(["claude", "own"]);
});

test.each(
  sample(
    [
      ["step", "greet", "pipeline:\n  - greet\n"],
      ["source", "list", "source: list\npipeline:\n  - agent: {}\n"],
      ["agent", "theirs", "pipeline:\n  - agent: {}\n"],
    ],
    0,
  ),
)("a plugin's %s asks for whilly trust", async (kind, name, pipeline) => {
  const p = cloned({ files: { "own.yaml": pipeline } });
  const validate = (code) =>
    p.whilly(code, "validate", "own.yaml", "--json", "--agent", kind === "agent" ? name : "script");
  const { out, err } = await validate(64);
  for (const text of [err, JSON.parse(out).error])
    expect(text).toMatch(new RegExp(`the ${kind} "${name}" needs a plugin.*p\\.mjs.*whilly trust`));
  await p.whilly(0, "trust");
  await validate(0);
});

test("a run trusts the repository, and a clone that ships its journal to the same path is not trusted", async () => {
  const p = cloned({ settings: `checks = ['echo check >> "$OUT/ran"']\n${EVERY_PROGRAM}` });
  await p.run(0);
  expect([p.ran(), await p.isTrusted()]).toEqual([["check", "notify", "plugin"], true]);
  const database = new Sqlite(`${p.root}/.whilly/journal.db`, 1000);
  database.exec("DROP TRIGGER events_stay; DELETE FROM snapshot");
  database.exec(`UPDATE events SET body = json_set(body, '$.flags.plugins', './p.mjs') WHERE type = 'plan_opened'`);
  database.close();
  p.cloneAgain();

  await typeEach(p, SOME_LOOKING);
  expect((await p.whilly(0, "compliance", "report")).err).toContain("the plugin ./p.mjs (the journal)");
  for (const command of ["merge", "clean", "reset"])
    expect((await p.whilly(64, command)).err).toContain("If that run is yours: whilly trust");
  const terminal = p.onTerminal(["tasks.json"]);
  await terminal.shows(/Enter lets this repository run/);
  terminal.type("q");
  await terminal.shows(/Nothing was started/);
  expect([p.ran(), await p.isTrusted()]).toEqual([[], false]);
});

test("git is not run in a private repository that came with a clone", async () => {
  const p = cloned({ settings: 'isolation = "none"' });
  await p.run(0);
  p.git("config", "--file", ".whilly/git/config", "core.fsmonitor", `${p.root}/notify.sh`);
  p.cloneAgain();
  await typeEach(p, SOME_LOOKING);
  expect((await p.whilly(64, "diff", "A")).err).toContain("whilly trust");
  expect([p.ran(), await p.isTrusted()]).toEqual([[], false]);
});

test.each(sample(["worktree", "none"], 1))(
  "a run with isolation %s counts without its record, but not in a copy",
  async (kind) => {
    const p = cloned({ settings: `isolation = "${kind}"\n${EVERY_PROGRAM}` });
    await p.run(0);
    p.forgetRecord();
    p.ran();
    fs.cpSync(p.root, `${p.top}/copy`, { recursive: true });
    await p.start(["plan"], { cwd: `${p.top}/copy` }).ended;
    expect(p.ran()).toEqual([]);
    await p.whilly(0, "plan");
    expect(p.ran()).toEqual(["plugin"]);
  },
);

test("a run goes on with its plugins where trust cannot be recorded", async () => {
  const p = cloned();
  p.write(`${p.home}/.local/state/whilly/trust`, "in the way");
  expect((await p.whilly(64, "trust")).err).toContain("Set XDG_STATE_HOME");
  await p.run(0);
  expect(p.ran()).toContain("plugin");
});

test("the screen before a first run lists the programs, and only Enter lets them run", async () => {
  const p = cloned({ settings: `use_tmux = false\n${EVERY_PROGRAM}` });
  const left = p.onTerminal(["tasks.json", "--agent", "claude"]);
  await left.shows(/Enter lets this repository run.*the plugin \.\/p\.mjs.*claude_bin.*Enter start/s);
  left.type("q");
  await left.shows(/Nothing was started/);
  expect([p.ran(), await p.isTrusted()]).toEqual([[], false]);
  const started = p.onTerminal(["tasks.json"]);
  await started.shows(/Enter start/);
  started.type("\r");
  await started.shows(/exit code 0/);
  expect([p.ran(), await p.isTrusted()]).toEqual([["notify", "plugin"], true]);
});

test("tasks that only a plugin can list are asked about before the screen", async () => {
  const p = cloned({ files: { "own.yaml": "source: list\npipeline:\n  - agent: {}\n" } });
  const left = p.onTerminal(["own.yaml"]);
  await left.shows(/Enter to trust it/);
  left.type("q\r");
  await left.shows(/Nothing was started/);
  expect(p.ran()).toEqual([]);
  const agreed = p.onTerminal(["own.yaml"]);
  await agreed.shows(/Enter to trust it/);
  agreed.type("\r");
  await agreed.shows(/Make A.*Enter start/s);
  expect(p.ran()).toEqual(["plugin"]);
});
