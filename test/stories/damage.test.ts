import { execSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { Sqlite } from "../../src/journal/sqlite.ts";
import { project, task } from "../support/project.ts";
import { isAlive } from "../support/until.ts";

test("a stale lock in a task's worktree, on the landed branch or in the user's checkout is named, and left", async () => {
  const p = project({
    settings: "max_task_retries = 0",
    agent: 'edit; git rev-parse --git-path index.lock > "$OUT/lock"; touch "$(cat "$OUT/lock")"; finish',
  });
  const [ofBranch, ofUser] = ["refs/heads/whilly/tasks/landed", "index"].map((name) => `${p.root}/.git/${name}.lock`);
  p.write(ofUser, "");
  const isBlockedBy = async (find) => {
    await p.run(4);
    const lock = find();
    expect(await p.task("A")).toMatchObject({ status: "blocked", needs: { text: expect.stringContaining(lock) } });
    fs.rmSync(lock);
  };
  await isBlockedBy(() => p.shared("lock").trim());
  p.write(ofBranch, "");
  await isBlockedBy(() => ofBranch);
  await p.run(0);
  expect([p.landed("A.txt"), p.starts().length]).toEqual(["made by A", 1]);

  expect((await p.whilly(1, "merge")).err).toMatch(/nothing was changed.*index\.lock/s);
  fs.rmSync(ofUser);
  await p.whilly(0, "merge");
  expect(p.has("A.txt")).toBe(true);
});

test("the queue's worktree recovers from a check that leaves locks in it, unlinks it or deletes it", async () => {
  const harm = `case $PWD:$WHILLY_TASK_ID in
    */queue:A) cd "$(git rev-parse --git-dir)" && touch index.lock HEAD.lock;;
    */queue:B) echo $PWD > "$OUT/queue";;
  esac`;
  const p = project({
    // A chain, so that an agent harms the room between two uses, and not under the check of the task before.
    tasks: [..."ABCD"].map((id, at, ids) => task(id, { dependencies: ids.slice(0, at) })),
    files: { ".gitignore": "stray\n", "harm.sh": harm },
    settings: 'max_parallel = 1\nchecks = ["sh harm.sh"]',
    // The stray file has the queue check each commit again.
    agent: `case $ID in C) rm "$(cat "$OUT/queue")/.git";; D) rm -r "$(cat "$OUT/queue")";; esac; edit; touch stray; finish`,
  });
  await p.run(0);
  expect([p.starts().length, p.git("worktree", "list")]).toEqual([4, expect.not.stringContaining("queue")]);
});

test("a worktree that is deleted under its agent is made again, and one that git has forgotten is kept", async () => {
  const p = project({
    tasks: [task("deleted"), task("forgotten")],
    agent: `edit; [ -e "$OUT/$ID" ] && { finish; exit; }; mark $ID; case $ID in
      deleted) echo early > early.txt; git add -A; git commit -qm early; rm -r "$PWD"; kill -9 $$;;
      forgotten) rm -r "$(git rev-parse --git-dir)";;
    esac; finish`,
  });
  await p.run(4);
  const { worktree, needs } = await p.task("forgotten");
  expect(needs.text).toMatch(/holds files but is no longer a worktree|has gone or is broken/);
  expect(p.read(`${worktree}/forgotten.txt`)).toBe("made by forgotten\n");
  expect([p.landed("early.txt"), p.landed("deleted.txt")]).toEqual(["early", "made by deleted"]);
  expect(p.git("status", "--porcelain")).toBe(" M tasks.json");
});

test("a newer or damaged journal stops every command with the cause, and after doctor's fix no work is lost or redone", async () => {
  const p = project({
    tasks: [task("A"), task("B", { dependencies: ["A"] })],
    agent: "if [ $ID = A ] || [ -e half ]; then edit; finish; else echo half > half; mark half; await never; fi",
  });
  const run = p.launch();
  await p.marked("half");
  run.child.kill("SIGKILL");
  await run.ended;
  const raw = new Sqlite(`${p.root}/.whilly/journal.db`, 1000);
  const isRefused = async (cause) => {
    for (const args of [["status"], ["run", "tasks.json", "--headless"]])
      expect((await p.whilly(64, ...args)).err).toMatch(cause);
  };
  raw.exec("PRAGMA user_version = 99");
  await isRefused(/journal\.db was written by a newer whilly.*Update whilly/);
  raw.exec("PRAGMA user_version = 1; DROP TRIGGER events_stay; UPDATE events SET body = 'junk' WHERE seq = 9");
  raw.close();
  await isRefused(/journal\.db is damaged.*branches and worktrees are untouched/);

  const [fix] = /mkdir .* && mv .*/.exec((await p.start(["doctor"]).ended).out);
  execSync(fix, { cwd: p.root });
  await p.run(0);
  expect([p.landed("A.txt"), p.landed("half"), p.starts("A").length]).toEqual(["made by A", "half", 1]);
  expect(p.starts().filter(isAlive)).toEqual([]);
});
