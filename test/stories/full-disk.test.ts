import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { PACKAGE, project, task } from "../support/project.ts";

/** A project in which `fill` makes writes fail wherever the path holds this text, until `free`. */
function onSmallDisk(given) {
  needs("cc");
  const p = project(given);
  const [shim, control] = [`${p.top}/full-disk.so`, `${p.top}/full`];
  execFileSync("cc", ["-shared", "-fPIC", "-o", shim, `${PACKAGE}/test/support/full-disk.c`, "-ldl"]);
  Object.assign(p.env, { LD_PRELOAD: shim, FULL_DISK: control });
  return { ...p, fill: (part) => p.write(control, part), free: () => p.write(control, "") };
}

describe.runIf(process.platform === "linux")("a full disk", () => {
  test("under the journal stops the controller with the cause, and a resume collects the agent's work", async () => {
    const p = onSmallDisk({ agent: "await go; edit; finish" });
    const run = p.launch();
    await p.when("A", (entry) => entry?.pane);
    p.fill("journal.db");
    p.mark("go");
    const { code, err } = await run.ended;
    expect([code, err]).toEqual([
      70,
      expect.stringMatching(/whilly stopped: .*(disk is full|no space).*whilly resume/is),
    ]);
    p.free();
    await p.whilly(0, "resume", "--headless");
    expect([p.landed("A.txt"), p.starts().length]).toEqual(["made by A", 1]);
  });

  test("that leaves no room to open the journal is named", async () => {
    const p = onSmallDisk({});
    await p.run(0);
    p.fill("journal.db");
    expect((await p.whilly(70, "status")).err).toMatch(/journal\.db cannot be opened .* disk is full/);
    p.free();
    await p.whilly(0, "status");
  });

  test("under the logs or the backlog stops nothing, and the backlog stays whole and catches up", async () => {
    const p = onSmallDisk({
      tasks: [task("A"), task("B", { dependencies: ["A"] })],
      settings: 'checks = ["echo checking"]',
      agent: 'echo working; [ $ID = A ] || printf tasks.json > "$FULL_DISK"; edit; finish',
    });
    // As an earlier start on a full disk leaves it.
    p.write("whilly_logs/.gitignore", "");
    p.fill("whilly_logs/whilly");
    const { err } = await p.run(0);
    expect(err).toMatch(/no space left.*The run goes on.*tasks\.json cannot be written \(ENOSPC/s);
    const inFile = () => JSON.parse(p.read("tasks.json")).tasks.map(({ status }) => status);
    expect(inFile()).toEqual(["done", expect.not.stringMatching("done")]);
    p.free();
    await p.run(0);
    expect([inFile(), p.starts().length]).toEqual([["done", "done"], 2]);
    expect(p.git("status", "--porcelain")).toBe(" M tasks.json");
    expect(fs.readdirSync(`${p.root}/whilly_logs`, { recursive: true }).filter((name) => /\.tmp$/.test(name))).toEqual(
      [],
    );
  });

  test("under a worktree, git's objects or the queue blocks the task, and no half-written file lands", async () => {
    const p = onSmallDisk({
      files: { "kept.txt": "whole", ".gitignore": "stray\n" },
      // The stray file has the queue check the commit again.
      settings: 'checks = ["grep -q whole kept.txt"]\nmax_task_retries = 0',
      agent: "edit; touch stray; finish",
    });
    for (const part of ["task/A/kept.txt", ".git/objects", "queue/kept.txt"]) {
      p.fill(part);
      await p.run(4);
      expect(await p.task("A"), part).toMatchObject({
        status: "blocked",
        needs: { text: expect.stringMatching(/no space left|unable to write/i) },
      });
    }
    p.free();
    await p.run(0);
    expect([p.git("diff", "--name-only", "main", "whilly/tasks/landed"), p.starts().length]).toEqual(["A.txt", 1]);
  });

  test("under the agent's own result fails that attempt, and its work lands on a rerun", async () => {
    const p = onSmallDisk({
      settings: "max_task_retries = 0",
      agent: `[ -e A.txt ] || { edit; printf result.json > "$FULL_DISK"; }; finish`,
    });
    expect((await p.run(1)).err).toMatch(/result\.json: the file is empty/);
    p.free();
    await p.whilly(0, "rerun", "A");
    await p.run(0);
    expect(p.landed("A.txt")).toBe("made by A");
  });
});
