import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { onTestFinished } from "vitest";

/** Whether this machine can build and mount `odd-disk.c`. */
export const hasFuse = ["/dev/fuse", "/usr/include/fuse3/fuse.h"].every((path) => fs.existsSync(path));

const tmpFoldsCase = fs.existsSync(os.tmpdir().toUpperCase());

export const hasCaselessDisk = tmpFoldsCase || hasFuse;

/** A folder in which `a` and `A` are one name. A Mac's temporary folder is one. */
export const caselessDisk = async () => (tmpFoldsCase ? os.tmpdir() : oddDisk());

/** Mounts `odd-disk.c` until the test ends. The system lists its type as `fuse.` and this `type`. */
export async function oddDisk({ type = "odd", env = {} } = {}) {
  const top = fs.realpathSync(fs.mkdtempSync(`${os.tmpdir()}/wd-`));
  const [program, store, mount] = ["program", "store", "the disk"].map((name) => `${top}/${name}`);
  for (const folder of [store, mount]) fs.mkdirSync(folder);
  execFileSync("cc", ["-D_FILE_OFFSET_BITS=64", "-o", program, `${import.meta.dirname}/odd-disk.c`, "-lfuse3"]);
  const server = spawn(program, ["-f", "-s", "-o", `subtype=${type}`, mount], {
    env: { PATH: process.env.PATH, ODD_DISK: store, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  onTestFinished(async () => {
    server.kill();
    await ended;
    fs.rmSync(top, { recursive: true, force: true });
  });
  await Promise.race([once(server.stdout, "data"), ended.then(() => Promise.reject(new Error("FUSE did not mount")))]);
  return mount;
}
