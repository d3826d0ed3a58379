import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { UserError } from "../core/errors.ts";
import { shellWord } from "../core/text.ts";
import { networkMountOf } from "../system/mounts.ts";

/** SQLite's write-ahead log needs memory that all its users share, so even a reader on another machine can damage it. */
export function networkDiskFault(root: string): { text: string; fix: string } | null {
  const mount = networkMountOf(root);
  if (!mount) return null;
  const usual = join(networkMountOf(homedir()) ? "/var/tmp" : homedir(), basename(root));
  let copy = usual;
  for (let number = 2; existsSync(copy); number++) copy = `${usual}-${number}`;
  return {
    text: `${root} is on a network disk (${mount.type}), where whilly's journal and lock are not safe.`,
    fix: `cp -Rp ${shellWord(root)} ${shellWord(copy)} && cd ${shellWord(copy)}`,
  };
}

export function requireLocalDisk(root: string): void {
  const fault = networkDiskFault(root);
  if (fault) throw new UserError(`${fault.text} Work in a copy on this machine's own disk: ${fault.fix}`);
}
