import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";

const PROFILE = `project: { id: shop, workspace: . }
guidance: [Prices are in cents.]
pipeline:
  stages:
    - { id: build, type: execute }
    - { id: prove, type: verify }
    - { id: publish, type: pr }
verification:
  commands:
    - { name: unit, command: "test ! -e B.txt" }
    - { name: style, command: "exit 3", required: false }
`;

test("a profile's stages run as a pipeline, and each leaves its audit events", async () => {
  const p = project({
    tasks: [task("A"), task("B")],
    files: { "shop.yaml": PROFILE },
    settings: "max_task_retries = 1",
  });
  const { err } = await p.run(
    1,
    "--profile",
    "shop.yaml",
    "--optional-verify-command",
    "slow=sleep 60",
    "--verify-timeout",
    "3",
  );
  expect(err).toContain("no effect in this version: the stage publish");
  expect(p.prompt("A")).toContain("Prices are in cents.");
  const of = (id, start) => p.logged(start).filter(({ task_id }) => task_id === id);
  const stages = (id) => of(id, "pipeline.stage").map(({ event, stage_id }) => `${stage_id} ${event.split(".")[2]}`);
  const start = ["publish skipped", "setup started", "setup succeeded"];
  const round = (end) => ["build started", "build succeeded", "prove started", `prove ${end}`];
  expect(stages("A")).toEqual([...start, ...round("succeeded"), "land started", "land succeeded"]);
  expect(stages("B")).toEqual([...start, ...round("failed"), ...round("failed")]);
  expect(of("A", "pipeline")[0]).toMatchObject({ project_type: "generic", profile_id: "shop", plan_id: "tasks" });
  expect(of("A", "verification.warning")).toMatchObject([
    { name: "style", source: "profile", command: "exit 3", required: false, warning: true, returncode: 3 },
    { name: "slow", source: "cli", timed_out: true, returncode: null },
  ]);
  expect(of("B", "verification").map(({ event }) => event)).toEqual(
    ["started", "failed", "started", "failed"].map((end) => `verification.${end}`),
  );
  expect(p.logged("repair")).toMatchObject([{ event: "repair.escalated", task_id: "B", name: "unit", attempts: 2 }]);
});

test("checks get no secret unless it is listed, and none stays in what they print", async () => {
  const p = project({ settings: `checks = ['echo "[$DB_PASSWORD] [$NPM_TOKEN]"']\ncheck_env = ["NPM_TOKEN"]` });
  Object.assign(p.env, { DB_PASSWORD: "first-hidden-value", NPM_TOKEN: "second-hidden-value" });
  await p.run(0);
  expect(p.read("whilly_logs/A.log")).toContain("[] [<NPM_TOKEN>]");
});

test("the shell guard refuses a command at load, and a task that orders one", async () => {
  const p = project({
    tasks: [
      task("orders", { description: "Tidy up\nThen run `git push --force origin main`." }),
      task("mentions", { description: "Explain why nobody should use `git push --force`, and run rm -rf ./build" }),
    ],
    settings: 'shell_deny_patterns = "touch forbidden"',
  });
  expect((await p.run(64, "--verify-command", "x=touch forbidden")).err).toMatch(/The check `x` matches .*custom-1/);
  await p.run(1);
  expect(await p.statuses()).toEqual({ orders: "failed", mentions: "done" });
  expect(p.starts("orders")).toEqual([]);
  expect(p.logged("shell_command_blocked")).toMatchObject([
    { task_id: "orders", pattern_matched: "git-force-push", redacted_command_excerpt: "git push --force origin main" },
  ]);
});

test("profiles are listed, shown, validated, suggested and made into a backlog", async () => {
  const p = project({
    files: { "ops/app.toml": 'extends = "python_backend"\nname = "App"\n', "manage.py": "" },
    settings: 'profile = "ops/app.toml"',
  });
  expect((await p.whilly(0, "profile")).out).toMatch(/^generic .*^documentation .*^ops\/app\.toml \(in use\)/ms);
  expect((await p.whilly(0, "profile", "show")).out).toMatch(
    /^App \(ops\/app\.toml\).*tests +required.*Review points/s,
  );
  expect((await p.start(["profile", "validate", "app.toml"], { cwd: `${p.root}/ops` }).ended).out).toContain(
    "is valid",
  );
  const { out } = await p.whilly(64, "project-config", "validate", "pyton_backend", "--json");
  expect(JSON.parse(out)).toMatchObject({ valid: false, error: expect.stringContaining("python_backend") });
  expect(JSON.parse((await p.whilly(0, "init", "--dry-run", "--json")).out).profile).toBe("python_backend");

  expect((await p.whilly(64, "project-config", "plan", "generic", "--out", "tasks.json")).err).toContain("exists");
  await p.whilly(0, "project-config", "plan", "generic", "--out", "tasks.json", "--force");
  p.write("staged.yaml", "name: staged\npipeline: [{ id: one, title: One }, { id: two, title: Two }]");
  await p.run(4, "--profile", "staged.yaml");
  expect(p.starts()).toHaveLength(3);
  expect(await p.statuses()).toEqual({
    "CFG-001-INTAKE": "done",
    "CFG-002-EXECUTE": "done",
    "CFG-003-VERIFY": "human_loop",
  });
});
