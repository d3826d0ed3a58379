import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { hasFuse, oddDisk } from "../support/odd-disk.ts";
import { project, WHILLY } from "../support/project.ts";

describe.runIf(hasFuse)("on a FUSE disk", () => {
  test("with no hard links a run works, and with no symbolic links it stops with the cause", async () => {
    const p = project({ disk: await oddDisk({ env: { NO_SYMLINKS: "1" } }) });
    expect((await p.run(4)).err).toMatch(/has no symbolic links.*delete \.whilly.*isolation = "none"/);
    fs.rmSync(`${p.root}/.whilly`, { recursive: true });
    await p.run(0, "--isolation", "none");
    expect(p.read("A.txt")).toBe("made by A\n");
  });

  test("that is a network disk, whilly makes no journal and opens none, and its advice works", async () => {
    const p = project({ name: "my repo", disk: await oddDisk({ type: "sshfs" }) });
    fs.cpSync(p.home, `${p.top}/home`, { recursive: true });
    p.env.HOME = `${p.top}/home`;
    const { err } = await p.run(64);
    expect([err, p.has(".whilly")]).toEqual([expect.stringContaining("is on a network disk (fuse.sshfs)"), false]);
    const line = `${/cp -Rp .*/.exec(err)[0]} && "$0" "$1" run tasks.json --headless`;
    const followed = p.start(["-c", line, process.execPath, WHILLY], { program: "/bin/sh", script: [] });
    expect(await followed.ended).toMatchObject({ code: 0 });
    fs.cpSync(`${p.env.HOME}/my repo/.whilly`, `${p.root}/.whilly`, { recursive: true });
    expect((await p.whilly(64, "status")).err).toMatch(/network disk.*my repo-2/);
  });
});
