import fs from "node:fs";
import { expect, test } from "vitest";
import { RELEASES, thawed } from "./frozen.ts";

const FOLDERS = fs.readdirSync(RELEASES);
const ON_WORKERS = FOLDERS.filter((name) => name.endsWith("-fleet"));

test.each(FOLDERS.filter((name) => !ON_WORKERS.includes(name)))(
  "the journal of %s opens whole, and resumes",
  async (release) => {
    const p = thawed(release);
    const status = await p.json("status");
    expect(status.tasks.map((it) => [it.id, it.status, it.attempts, it.cost_usd, it.needs?.kind])).toEqual([
      ["merged", "merged", 1, 0.25, undefined],
      ["done", "done", 1, 0.25, undefined],
      ["failed", "failed", 1, 0.25, undefined],
      ["blocked", "blocked", 1, 0.25, "blocked"],
      ["working", "in_progress", 1, 0.25, undefined],
      ["review", "human_loop", 1, 0.25, "approval"],
      ["handoff", "in_progress", 1, null, "handoff"],
      ["pending", "pending", 0, null, undefined],
      ["cancelled", "skipped", 0, null, undefined],
      ["refused", "skipped", 0, null, "refused"],
    ]);
    // The first task's run was no whole one, so its cost still counts, as does the plan's challenge.
    expect(await p.json("cost")).toMatchObject({ cost_usd: 1.6, budget_spent_usd: 1.6 });
    expect((await p.whilly(0, "history", "failed")).out).toContain("It will not build");
    expect((await p.whilly(0, "learnings")).out).toContain("The tests need no network.");

    for (const command of ["approve review", "send blocked Try-again", "rerun failed", "gate overrule refused"])
      await p.whilly(0, ...command.split(" "));
    const run = p.start(["resume", "--headless"]);
    await p.when("pending", ({ status }) => status === "done");
    await p.whilly(0, "handoff", "complete", "handoff");
    expect((await run.ended).code).toBe(0);
    await p.whilly(0, "merge");
    const made = ["merged", "done", "failed", "blocked", "working", "review", "pending", "refused"].map(
      (id) => `${id}.txt`,
    );
    expect(p.files("main")).toEqual(expect.arrayContaining([...made, "working.half", "failed.half"]));
    expect(["merged", "done", "review", "cancelled"].flatMap((id) => p.starts(id))).toEqual([]);
  },
);

test.each(ON_WORKERS)("the journal of %s opens whole, and resumes with no fleet", async (release) => {
  const p = thawed(release);
  const status = JSON.parse((await p.whilly(0, "status", "--json")).out);
  expect(status.tasks.map((it) => [it.id, it.status, it.worker, it.cost_usd, it.needs?.kind])).toEqual([
    ["done", "done", "north", 0.25, undefined],
    ["contest", "human_loop", "north", 0.5, "approval"],
    ["working", "in_progress", "north", 0.25, undefined],
  ]);
  expect(status.tasks[0].kept_work).toMatchObject([{ what: "done.scratch, on north" }]);

  await p.whilly(0, "pick", "contest", "bob");
  await p.whilly(4, "resume", "--headless");
  await p.whilly(0, "approve", "contest");
  await p.whilly(0, "resume", "--headless");
  expect(["contest.by", "working.half"].map((file) => p.landed(file))).toEqual(["bob", "half"]);
  expect(["done", "contest"].flatMap((id) => p.starts(id))).toEqual([]);
});
