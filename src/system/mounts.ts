import { readFileSync, realpathSync } from "node:fs";
import { orMissing } from "./disk.ts";
import { askTool } from "./tools.ts";

interface MountedDisk {
  path: string;
  type: string;
  isRemote: boolean;
}

/** Linux does not say which types are remote. A virtual machine's shares are left out, since sandboxes look like them. */
const REMOTE_TYPES =
  /^(nfs4?|cifs|smb3|smbfs|afs|ceph|lustre|gpfs|beegfs|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs|ceph-fuse|juicefs|gvfsd-fuse))$/;

let mounts: MountedDisk[] | undefined;

/** The mount that holds this folder, if its files are on another machine. */
export function networkMountOf(folder: string): MountedDisk | null {
  mounts ??= process.platform === "darwin" ? macMounts() : linuxMounts();
  const real = `${orMissing(() => realpathSync.native(folder)) ?? folder}/`;
  const above = mounts.filter(({ path }) => real.startsWith(path.replace(/\/?$/, "/")));
  // Of two at one place, the later covers the earlier.
  const mount = above.toSorted((a, b) => a.path.length - b.path.length).at(-1);
  return mount?.isRemote ? mount : null;
}

function linuxMounts(): MountedDisk[] {
  const table = orMissing(() => readFileSync("/proc/self/mounts", "utf8")) ?? "";
  return [...table.matchAll(/^\S+ (\S+) (\S+)/gm)].map(([, escaped = "", type = ""]) => ({
    path: escaped.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))),
    type,
    isRemote: REMOTE_TYPES.test(type),
  }));
}

/** A line is `SOURCE on PATH (TYPE, FLAG, ...)`. */
const macMounts = (): MountedDisk[] =>
  [...askTool("mount", []).matchAll(/^.*? on (\/.*) \((.*)\)$/gm)].map(([, path = "", about = ""]) => {
    const [type = "", ...flags] = about.split(", ");
    return { path, type, isRemote: !flags.includes("local") };
  });
