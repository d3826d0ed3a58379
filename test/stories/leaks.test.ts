import fs from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";
import { sample } from "../support/sample.ts";
import { until } from "../support/until.ts";

const MADE_UP = /made1up|2value3/;

/** The files of whilly's own that hold any part of a made-up secret. */
function holders(p) {
  const files = [".whilly", "whilly_logs"].flatMap((folder) =>
    fs.readdirSync(`${p.root}/${folder}`, { recursive: true }).map((file) => `${p.root}/${folder}/${file}`),
  );
  return files.filter((file) => {
    try {
      return MADE_UP.test(fs.readFileSync(file, "latin1"));
    } catch {
      return false; // It is a folder, or has just gone.
    }
  });
}

const logged = (p, text) =>
  until(`${text} in the agent's log`, () => {
    const log = p.events().find(({ type }) => type === "terminal_planned")?.log;
    return log && p.has(log) && p.read(log).includes(text);
  });

const modeOf = (path) => (fs.statSync(path).mode & 0o777).toString(8);

test.each(["true", "false"])("no file holds a secret while an agent runs, with use_tmux = %s", async (tmux) => {
  const p = project({
    settings: `use_tmux = ${tmux}\nchecks = ["cat .env api/.env.local"]`,
    files: { ".gitignore": ".env*\n", ".worktreeinclude": ".env*\n", "api/main.sh": "" },
    agent: `cat .env api/.env.local; printf 'half %s' "$(echo "$DB_PASS" | cut -c1-7)"; await half
      printf '%s, and no line end' "$(echo "$DB_PASS" | cut -c8-)"; await changed
      cat "$OUT/../repo/.env"; tell "{\\"type\\":\\"refused\\",\\"text\\":\\"$DB_PASS\\"}"; await seen
      edit; finish complete "$(cat api/.env.local)"`,
  });
  p.env.DB_PASS = "made1up2value3a";
  p.write(".env", 'SIGNING_KEY="made1up line\n2value3 line"\n');
  p.write("api/.env.local", "MAILER=made1up2value3b");
  await p.detach();
  await logged(p, "half ");
  expect(holders(p)).toEqual([]);
  p.mark("half");
  await logged(p, 'SIGNING_KEY="<SIGNING_KEY>"\r\nMAILER=<MAILER>half <DB_PASS>, and no line end');
  p.write(".env", "NEW_KEY=made1up2value3c\n");
  p.mark("changed");
  await logged(p, "NEW_KEY=<NEW_KEY>");
  await until("the signal to be read", () => p.events().some(({ type }) => type === "signals_read"));
  await until("the signal to be blanked", () => holders(p).length === 0);
  p.mark("seen");
  expect((await p.ended()).exitCode).toBe(0);
  expect(holders(p)).toEqual([]);
  expect(p.git("log", "whilly/tasks/landed")).not.toMatch(MADE_UP);
});

test("a pane's log is blanked with no controller, and a result once it is read", async () => {
  const p = project({
    settings: `checks = ['until [ -e "$OUT/seen" ]; do sleep 0.05; done']`,
    agent: 'await go; echo "key $OPENAI_KEY"; await again; edit; finish complete "$OPENAI_KEY"',
  });
  p.env.OPENAI_KEY = "made1up2value3a";
  const first = p.launch();
  await p.when("A", (entry) => entry?.pane);
  first.child.kill("SIGKILL");
  await first.ended;
  p.mark("go");
  await logged(p, "key <OPENAI_KEY>");
  expect(holders(p)).toEqual([]);

  const second = p.launch();
  p.mark("again");
  await until("the check", () => p.events().some(({ role }) => role === "check"));
  await until("every file to be clean", () => holders(p).length === 0);
  p.mark("seen");
  expect((await second.ended).code).toBe(0);
});

test.each(sample(["true", "false"], 0))("a detached controller's log is blanked, with use_tmux = %s", async (tmux) => {
  const plugin = "export default () => console.error('the plugin has', process.env.OPENAI_KEY);";
  const p = project({ settings: `use_tmux = ${tmux}\nplugins = ["./say.mjs"]`, files: { "say.mjs": plugin } });
  p.env.OPENAI_KEY = "made1up2value3a";
  await p.detach();
  await p.ended();
  const log = fs.readdirSync(`${p.root}/whilly_logs`).find((name) => name.startsWith("controller-"));
  expect(p.read(`whilly_logs/${log}`)).toContain("the plugin has <OPENAI_KEY>");
});

test("folders and a journal that were left open to others are made private", async () => {
  const p = project({ tasks: [task("A"), task("B")], agent: "edit; finish failed", settings: "max_task_retries = 0" });
  await p.run(1, "--only", "A");
  const worktrees = p
    .events()
    .find(({ type }) => type === "workspace_planned")
    .path.replace(/\/tasks\/.*/, "");
  const folders = [`${p.root}/.whilly`, `${p.root}/whilly_logs`, worktrees];
  const journal = `${p.root}/.whilly/journal.db`;
  expect([...folders, journal].map(modeOf)).toEqual(["700", "700", "700", "600"]);
  for (const folder of folders) fs.chmodSync(folder, 0o755);
  fs.chmodSync(journal, 0o644);
  await p.run(1);
  expect([...folders, journal].map(modeOf)).toEqual(["700", "700", "700", "600"]);
});

test("what is made again after git clean during a run is private", async () => {
  const p = project({ agent: "edit; await never" });
  const run = p.launch();
  await p.when("A", (entry) => entry?.pane);
  expect(modeOf(`${p.root}/.whilly/journal.db-wal`)).toBe("600");
  // git complains when the run writes to a folder that it is emptying, which changes nothing here.
  await p.start(["clean", "-fdxq"], { program: "git", script: [] }).ended;
  await run.ended;
  const remade = [".whilly", "whilly_logs"].filter(p.has).map((folder) => modeOf(`${p.root}/${folder}`));
  expect(new Set(remade)).toEqual(new Set(["700"]));
});

test("in a log folder of the person's own, only whilly's files are private", async () => {
  const p = project({ settings: 'log_dir = "logs"', files: { "logs/mine.txt": "" } });
  const before = modeOf(`${p.root}/logs`);
  await p.run(0);
  const raw = dirname(p.events().find(({ type }) => type === "terminal_planned").log);
  const own = ["A.log", "A_prompt.txt", "whilly.log"].map((file) => modeOf(`${p.root}/logs/${file}`));
  expect([modeOf(`${p.root}/logs`), modeOf(raw), ...own]).toEqual([before, "700", "600", "600", "600"]);
});

test("a secret in a task's text stays out of the journal, and the task is not taken for an edited one", async () => {
  const p = project({ tasks: [task("A", { description: "Log in with m4deup6 and check the mail" })] });
  p.env.SMTP_PASS = "m4deup6";
  await p.run(0);
  await p.run(0);
  const defined = p.events().filter(({ type }) => type === "task_defined");
  expect(defined.map(({ spec }) => spec.description)).toEqual(["Log in with <SMTP_PASS> and check the mail"]);
  expect(JSON.stringify(p.events())).not.toContain("m4deup6");
});
