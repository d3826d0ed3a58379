// `npm run freeze` adds this version's folders to journals/. It is done once, for a release.
import fs from "node:fs";
import { expect, test } from "vitest";
import { Sqlite } from "../../src/journal/sqlite.ts";
import { version } from "../../src/system/package.ts";
import { fleet } from "../support/fleet.ts";
import { everyState, onWorkers, RELEASES } from "./frozen.ts";

test("every state", async () => {
  const [p, to] = [everyState(), `${RELEASES}/${version()}`];
  expect(fs.existsSync(to), `${to} is frozen already`).toBe(false);
  await p.run(0, "--only", "merged");
  await p.whilly(0, "merge");
  p.answers("challenge", { verdict: "approve", summary: "It will do." });
  await p.whilly(0, "triz", "--challenge");
  const run = p.launch();
  const states = { done: "done", failed: "failed", blocked: "blocked", review: "human_loop", refused: "skipped" };
  for (const [id, status] of Object.entries(states)) await p.when(id, (task) => task?.status === status);
  await p.when("working", ({ cost_usd }) => cost_usd && p.has(`${p.out}/working`));
  await p.when("handoff", ({ needs }) => needs);
  await p.whilly(0, "cancel", "cancelled");
  await p.whilly(0, "stop");
  await run.ended;
  freeze(p, to);
});

test("on workers", async () => {
  const [p, to] = [onWorkers(), `${RELEASES}/${version()}-fleet`];
  expect(fs.existsSync(to), `${to} is frozen already`).toBe(false);
  await (await fleet(p)).worker("north", ["--slots", "3"]);
  const run = p.launch();
  await p.when("done", (task) => task?.status === "done" && task.kept_work.length > 0);
  await p.when("contest", ({ needs }) => needs);
  await p.when("working", ({ cost_usd }) => cost_usd && p.has(`${p.out}/working`));
  await p.whilly(0, "stop");
  await run.ended;
  freeze(p, to);
});

function freeze(p, to) {
  fs.mkdirSync(to, { recursive: true });
  p.git("bundle", "create", "--quiet", `${to}/branches.bundle`, "--branches");
  const database = new Sqlite(`${p.root}/.whilly/journal.db`);
  database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
  fs.copyFileSync(`${p.root}/.whilly/journal.db`, `${to}/journal.db`);
  fs.copyFileSync(`${p.root}/tasks.json`, `${to}/backlog.txt`);
  fs.writeFileSync(`${to}/folder.txt`, p.top);
}
