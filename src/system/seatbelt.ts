// macOS can allow and refuse, but cannot show one folder in another's place. So a confined program gets a home folder
// of links, and is allowed what they lead to.
import fs from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { shellWord } from "../core/text.ts";
import { lstat, withFolder } from "./disk.ts";
import type { Mount, Walls } from "./walls.ts";

/** All else is the system's, and can be read. */
const PEOPLES = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/private/var/tmp", "/private/var/root"];
const DEVICES = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd"];

/** `mounts` are outermost first. */
export function seatbelt(walls: Walls, mounts: Mount[], argv: string[]): string[] {
  const { cwd, scratch, home = join(scratch, "home"), hasTerminal } = walls;
  const temporary = join(scratch, "tmp");
  for (const folder of [home, temporary]) fs.mkdirSync(folder, { recursive: true });
  linkIn(mounts, home);
  const real = (wanted: (mount: Mount) => boolean) => mounts.filter(wanted).map(({ path, from }) => from ?? path);
  const writable = [scratch, home, ...real(({ access }) => access === "write")];
  const isWithinWritable = ({ path, from = path }: Mount) => writable.some((folder) => from.startsWith(`${folder}/`));
  const replaced = mounts.flatMap(({ path, from = path, access }) => (access === "empty" || from !== path ? path : []));
  const line = wrapCommandWithSandboxMacOS({
    command: `exec ${["env", `HOME=${home}`, `TMPDIR=${temporary}`, ...argv].map(shellWord).join(" ")}`,
    readConfig: {
      denyOnly: [...PEOPLES, ...replaced],
      allowWithinDeny: [scratch, home, ...real(({ access }) => access !== "empty")],
    },
    writeConfig: {
      allowOnly: [...DEVICES, ...writable],
      denyWithinAllow: real((mount) => mount.access === "read" && isWithinWritable(mount)),
    },
    needsNetworkRestriction: true,
    // Tests start servers of their own, and Seatbelt cannot tell those from the other ports of this machine.
    allowLocalBinding: true,
    allowUnixSockets: [scratch, cwd],
    allowPty: hasTerminal,
    allowGitConfig: true,
    binShell: "sh",
  });
  return ["/bin/sh", "-c", `cd ${shellWord(cwd)} && exec ${line}`];
}

/** Links each mount into the stand-in of the folder that it belongs in. */
function linkIn(mounts: Mount[], home: string): void {
  for (const [index, { path, access, from = path }] of mounts.entries()) {
    const above = mounts.slice(0, index).findLast((other) => path.startsWith(`${other.path}/`));
    const standIn = above?.from ?? (above?.access === "empty" && above.path === homedir() ? home : null);
    const link = above && standIn && join(standIn, relative(above.path, path));
    if (link && access !== "empty" && !lstat(link)) fs.symlinkSync(from, withFolder(link));
  }
}
