import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { disk } from "../../src/system/disk.ts";
import { exec } from "../../src/system/exec.ts";
import { networkMountOf } from "../../src/system/mounts.ts";
import { endTree, noteGroup } from "../../src/system/processes.ts";
import { askTool } from "../../src/system/tools.ts";
import { sandbox } from "../support/project.ts";
import { isAlive } from "../support/until.ts";

vi.mock("../../src/system/exec.ts", { spy: true });
vi.mock("../../src/system/tools.ts", { spy: true });

function asOnMac() {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => platform.mockRestore());
}

test("a group is ended by its number only if a member is as old as the note of it", async () => {
  const groupFile = `${sandbox().root}/group`;
  const leader = spawn("sh", ["-c", "sleep 600 >/dev/null & echo $!"], { detached: true });
  const [[printed]] = await Promise.all([once(leader.stdout, "data"), once(leader, "exit")]);
  const survives = async (noteAgeMs) => {
    noteGroup(groupFile, leader.pid);
    fs.utimesSync(groupFile, new Date(), new Date(Date.now() - noteAgeMs));
    await endTree({ marker: "NOBODY_HAS=this", groupFile }, 0);
    return isAlive(Number(printed));
  };
  // An earlier group's note, one from before the clock was set back, and its own.
  expect([await survives(60_000), await survives(-60_000), await survives(0)]).toEqual([true, true, false]);
});

test("on macOS a folder is cloned by cp, and is copied where cp cannot clone or a part is excepted", async () => {
  const box = sandbox();
  const at = (path) => `${box.root}/${path}`;
  for (const file of ["from/kept", "from/logs/left"]) box.write(file, "");
  asOnMac();
  for (const code of [0, 1]) {
    exec.mockImplementationOnce(async (_, [, , from, to]) => {
      fs.cpSync(from, to, { recursive: true });
      box.write(`${to}/cloned`, "");
      return { code };
    });
    await disk.mirror(at("from"), at(`to${code}`), { via: at("via"), except: [] });
    expect(exec).toHaveBeenLastCalledWith("cp", ["-c", "-RPp", at("from"), at("via")], expect.anything());
  }
  await disk.mirror(at("from"), at("part"), { via: at("via"), except: [at("from/logs")] });
  expect(["to0", "to1", "part"].map((name) => disk.list(at(name)).join())).toEqual([
    "cloned,kept,logs",
    "kept,logs",
    "kept",
  ]);
});

test("on macOS a disk that mount does not call local is a network disk", () => {
  asOnMac();
  askTool.mockReturnValueOnce(
    [
      "/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)",
      "//me@nas/work on /Volumes/work (old) (smbfs, nodev, nosuid, mounted by me)",
      "/dev/disk5s1 on /Volumes/work (old)/image (hfs, local, nodev)",
    ].join("\n"),
  );
  const folders = ["/Users/me/app", "/Volumes/work (old)/app", "/Volumes/work (old)/image", "/Volumes/work (old)er"];
  expect(folders.map((folder) => networkMountOf(folder)?.type)).toEqual([undefined, "smbfs", undefined, undefined]);
});
