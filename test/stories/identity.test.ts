import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { project, task } from "../support/project.ts";
import { until } from "../support/until.ts";

const LANDED = "whilly/tasks/landed";
const chain = [task("A"), task("B", { dependencies: ["A"] })];
const settings = 'checks = ["test ! -e broken"]\nmax_task_retries = 0';
const backlogOf = (...tasks) => JSON.stringify({ tasks });

test("a new task under an old id gets none of the old one's leftovers, which are kept", async () => {
  const p = project({
    settings,
    agent: 'if grep -q "Make A" "$WHILLY_PROMPT_FILE"; then touch broken; fi; edit; finish',
  });
  await p.run(1);
  const { worktree } = await p.task("A");
  p.write("tasks.json", backlogOf({ id: "A", description: "Translate the manual into French" }));
  await p.run(0);
  expect([p.landed("A.txt"), p.landed("broken"), (await p.task("A")).attempts]).toEqual(["made by A", null, 1]);
  expect(p.has(`${worktree}/broken`)).toBe(true);
});

test("a plan stays with its branch, and another branch's backlog of that name is another plan", async () => {
  const p = project({ settings });
  await p.run(0);
  p.git("switch", "-qc", "feature");
  expect((await p.run(64)).err).toContain("has the statuses of its run on main");
  p.write("tasks.json", backlogOf(task("F")));
  p.git("commit", "-qam", "Plan the feature");
  await p.run(0);
  await p.whilly(0, "merge");
  expect([p.has("F.txt"), p.has("A.txt")]).toEqual([true, false]);
  p.git("switch", "-qf", "main");
  await p.run(0);
  await p.whilly(0, "merge");
  expect([p.has("F.txt"), p.has("A.txt"), p.starts().length]).toEqual([false, true, 2]);
});

test("a plan follows its renamed file, with what has landed", async () => {
  const p = project({ tasks: chain, settings, agent: "[ $ID = A ] || cp A.txt seen; edit; finish" });
  await p.run(0, "--only", "A");
  p.git("mv", "tasks.json", "sprint.json");
  await p.whilly(0, "run", "sprint.json", "--headless");
  expect([p.landed("seen"), p.starts().length]).toEqual(["made by A", 2]);
});

test.each([
  ["stash", ["stash", "-q"]],
  ["checkout", ["checkout", "-q", "--", "tasks.json"]],
  ["reset", ["reset", "-q", "--hard"]],
])("git %s of the backlog decides nothing, for a task in any state", async (_, command) => {
  const p = project({
    tasks: ["lands", "fails", "blocks", "works"].map((id) => task(id)),
    settings: `${settings}\nmax_parallel = 4`,
    agent: `edit; case $ID in fails) touch broken;; blocks) finish blocked "No key."; exit;; works) await go;; esac; finish`,
  });
  const run = p.launch();
  const settled = { lands: "done", fails: "failed", blocks: "blocked", works: "in_progress" };
  const written = () =>
    Object.fromEntries(JSON.parse(p.read("tasks.json")).tasks.map(({ id, status }) => [id, status]));
  await until("the statuses to be written", () => isDeepStrictEqual(written(), settled));
  p.git(...command);
  await until("whilly to see that", () => run.err.includes("git has put tasks.json back"));
  p.mark("go");
  await run.ended;
  expect([written(), p.starts().length]).toEqual([{ ...settled, works: "done" }, 4]);
});

test("after git clean -fdx and a reset of the backlog, what landed is still known", async () => {
  const p = project({ tasks: chain, settings });
  await p.run(0, "--only", "A");
  p.git("clean", "-qfdx");
  p.git("reset", "-q", "--hard");
  await p.run(0);
  await p.whilly(0, "merge");
  expect([p.starts("A").length, p.has("A.txt"), p.has("B.txt")]).toEqual([1, true, true]);
});

/** A is merged and has made `junk` too. B, which needs it, has landed. */
async function halfMerged() {
  const p = project({
    tasks: [...chain, task("C", { dependencies: ["A"] })],
    settings,
    agent: "[ $ID = A ] && echo junk > junk; edit; finish",
  });
  await p.run(0, "--only", "B");
  await p.whilly(0, "merge", "--through", "A");
  return p;
}

test.each([
  ["amended", ["commit", "-q", "--amend", "-m", "Mine"]],
  ["squashed", ["reset", "-q", "--soft", "HEAD^"], ["commit", "-qm", "Mine"]],
])("a merge that the person has %s brings back no old commit and no deleted file", async (_, ...commands) => {
  const p = await halfMerged();
  p.git("rm", "-q", "junk");
  for (const command of commands) p.git(...command);
  await p.run(0);
  await p.whilly(0, "merge");
  expect(p.git("log", "--format=%s")).toBe("C: Make C\nB: Make B\nMine\nStart");
  expect([p.has("junk"), p.starts().length]).toEqual([false, 3]);
});

test.each([
  ["reset", ["reset", "-q", "--keep", "HEAD^"]],
  ["revert", ["revert", "--no-edit", "HEAD"]],
])("after a merge is undone by a %s, nothing is built without its prerequisite", async (_, command) => {
  const p = await halfMerged();
  p.git(...command);
  await p.launch().ended;
  expect([await p.statuses(), p.starts().length]).toEqual([{ A: "skipped", B: "pending", C: "pending" }, 2]);
  expect(p.files(LANDED)).toEqual(["tasks.json", "whilly.toml"]);
});

test("limits and checks from a shell's variables bind the next run, until they are changed in so many words", async () => {
  const p = project({
    tasks: [...chain, task("C", { dependencies: ["B"] })],
    agent: `tell '{"type": "usage", "cost_usd": 1}'; edit; finish`,
  });
  Object.assign(p.env, { WHILLY_BUDGET_USD: "0.5", WHILLY_CHECKS: "test ! -e C.txt", WHILLY_MAX_TASK_RETRIES: "0" });
  await p.run(2);
  for (const name of ["WHILLY_BUDGET_USD", "WHILLY_CHECKS", "WHILLY_MAX_TASK_RETRIES"]) delete p.env[name];
  await p.run(2);
  await p.whilly(2, "resume", "--headless");
  expect(p.starts("B")).toEqual([]);
  await p.run(1, "--budget-usd", "0");
  expect([await p.statuses(), p.starts("C").length]).toEqual([{ A: "done", B: "done", C: "failed" }, 1]);
});
