import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { project, task } from "../support/project.ts";
import { until } from "../support/until.ts";

const servicesOf = (p) => fs.readdirSync(p.out).filter((name) => name.startsWith("db-"));

test("each workspace has its own service, which is torn down after a failure, a stop and a crash", async () => {
  const p = project({
    tasks: [task("A"), task("red")],
    settings: `ports = 2\nmax_task_retries = 0
setup = ['echo "DATABASE_URL=postgres://app:made-up-$WHILLY_PORT_2@localhost/db-$WHILLY_PORT_2" >> "$WHILLY_ENV_FILE"', 'touch "$OUT/\${DATABASE_URL##*/}"']
teardown = ['rm "$OUT/\${DATABASE_URL##*/}"']
checks = ['echo "$DATABASE_URL"; test -e "$OUT/db-$WHILLY_PORT_2" && test "\${DATABASE_URL##*-}" = $WHILLY_PORT_2 && test ! -e red.txt']`,
    agent: `[ $ID = red ] || { mark started; await go; }; test -e "$OUT/\${DATABASE_URL##*/}" && edit && finish`,
  });
  p.env.DATABASE_URL = "postgres://app:the-persons-own@localhost/real";
  const first = p.launch();
  await p.marked("started");
  await p.when("red", ({ status }) => status === "failed");
  // Those of A and of the clean room are left.
  await until("red's to go", () =>
    p.events().some(({ type, workspace }) => type === "workspace_torn_down" && workspace.endsWith("red")),
  );
  expect(servicesOf(p)).toHaveLength(2);
  process.kill(first.child.pid, "SIGKILL");
  await first.ended;
  await p.whilly(0, "stop");
  expect(servicesOf(p)).toEqual([]);

  p.mark("go");
  await p.run(1);
  expect([await p.statuses(), servicesOf(p)]).toEqual([{ A: "done", red: "failed" }, []]);
  expect(p.events().filter(({ code }) => code === "teardown_failed")).toEqual([]);
  expect((await p.whilly(0, "logs", "A")).out).not.toContain("made-up");
  p.write("whilly.toml", `dev = 'test -e "$OUT/db-$WHILLY_PORT_2"'\n${p.read("whilly.toml")}`);
  await p.whilly(0, "try");
  expect(servicesOf(p)).toEqual([]);
});

test("edits to the settings hold in a live run or are said to need a restart, and a changed setup runs again", async () => {
  const p = project({
    tasks: [task("A"), task("B")],
    settings: "max_parallel = 1",
    agent: 'mark "$ID"; await go; edit; finish',
  });
  const run = p.launch();
  await p.marked("A");
  const added = `setup = 'echo "$WHILLY_TASK_ID" >> "$OUT/set-up"'\nmodel = "other"\n`;
  p.write("whilly.toml", added + p.read("whilly.toml").replace("max_parallel = 1", "max_parallel = 2"));
  await p.marked("B");
  p.mark("go");
  const { code, err } = await run.ended;
  expect([code, p.shared("set-up")]).toEqual([0, "B\nA\n"]);
  expect(err).toMatch(
    /The new max_parallel, setup hold from now on.*model needs a restart: whilly stop && whilly resume/s,
  );
});

test("a sibling folder, files stored against their line ends, and ignored instructions all work", async () => {
  const p = project({
    files: {
      "package.json": '{"dependencies":{"kit":"file:../kit"}}',
      "old [1].txt": "a\r\nb\r\n",
      ".gitignore": "CLAUDE.local.md\n.claude/\n",
    },
    tasks: [task("A"), task("kit")],
    settings: 'checks = ["test -e ../kit/index.js"]\nmax_task_retries = 0',
    agent:
      'cat CLAUDE.local.md .claude/rules/a.md ../kit/index.js > "$ID.txt"; ls .claude >> "$ID.txt"; git add -A; finish',
  });
  for (const file of ["../kit/index.js", "CLAUDE.local.md", ".claude/rules/a.md", ".claude/settings.local.json"])
    p.write(file, "1");
  p.write(".gitattributes", "*.txt text eol=lf\n");
  p.git("add", ".gitattributes");
  p.git("commit", "--quiet", "--message", "Line ends");
  await p.run(0);
  expect(p.git("diff", "--name-only", "main", "whilly/tasks/landed")).toBe("A.txt\nkit.txt");
  expect([p.landed("A.txt"), p.git("worktree", "list").split("\n").length]).toEqual(["111rules", 1]);
  expect(fs.readdirSync(`${p.top}/kit`)).toEqual(["index.js"]);
});

test("a repository that git-crypt has unlocked runs, and what lands stays encrypted", async () => {
  needs("git-crypt");
  const p = project({
    settings: 'checks = ["grep -q plain vault"]',
    agent: "echo more >> vault; git commit -qam More; finish",
  });
  execFileSync("git-crypt", ["init"], { cwd: p.root, env: p.env, stdio: "pipe" });
  p.write(".gitattributes", "vault filter=git-crypt diff=git-crypt\n");
  p.write("vault", "plain\n");
  p.git("add", "--all");
  p.git("commit", "--quiet", "--message", "Vault");
  await p.run(0);
  expect(p.landed("vault")).toContain("GITCRYPT");
  await p.whilly(0, "merge");
  expect(p.read("vault")).toBe("plain\nmore\n");
});

test("while a slow teardown holds up the end of a run, status says that it is ending", async () => {
  const waits = 'case $PWD in */task/*) ;; *) : > "$OUT/ending"; until [ -e "$OUT/go" ]; do sleep 0.1; done;; esac';
  const p = project({ settings: `checks = ["true"]\nteardown = ['${waits}']` });
  const run = p.launch();
  await p.marked("ending");
  expect((await p.whilly(0, "status")).out).toContain("The run is ending");
  p.mark("go");
  expect((await run.ended).code).toBe(0);
});
