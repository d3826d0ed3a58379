import fs from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { UserError } from "../core/errors.ts";
import { findProgram } from "./exec.ts";
import { toolchainMounts } from "./toolchain.ts";

/** What a confined program finds at a path. One that is further down outranks one above it, and a later an earlier. */
export interface Mount {
  path: string;
  /** `empty` hides what is there. What is written into an empty folder goes when the program ends. */
  access: "read" | "write" | "empty";
  /** Where it really is, if elsewhere. */
  from?: string;
}

/** A confined program has these and the toolchain, and no network. */
export interface Walls {
  cwd: string;
  mounts: Mount[];
  /** `sandbox_command`, if that takes the place of the system's own means. */
  command: string[];
  /** A folder of its own, which it may write. */
  scratch: string;
  /** Where its home folder is made, if that cannot be shown in the person's place and must outlast it. */
  home?: string;
  hasTerminal?: boolean;
}

export const reading = (...paths: string[]): Mount[] => paths.map((path) => ({ path, access: "read" }));
export const writing = (...paths: string[]): Mount[] => paths.map((path) => ({ path, access: "write" }));
export const hiding = (...paths: string[]): Mount[] => paths.map((path) => ({ path, access: "empty" }));

export function requireProgram(name: string): string {
  const found = findProgram(name, "/");
  if (!found)
    throw new UserError(`The sandbox needs ${name}, which was not found. Install the packages bubblewrap and socat.`);
  return found;
}

/** Who builds the walls. Only bubblewrap gives a network of its own, and Seatbelt shows no folder in another's place. */
export function builderOf(command: string[]): "container" | "seatbelt" | "bubblewrap" {
  if (command.length > 0) return "container";
  return process.platform === "darwin" ? "seatbelt" : "bubblewrap";
}

/** The command line that runs `argv` within the walls. */
export async function within(given: Walls, argv: string[]): Promise<string[]> {
  const builder = builderOf(given.command);
  const walls = { ...given, mounts: [...given.mounts, ...writing(given.scratch)] };
  if (builder === "container") return [...container(walls), "env", `HOME=${homedir()}`, ...argv];
  const mounts = inOrder([...toolchainMounts(), ...walls.mounts]);
  if (builder === "seatbelt") return (await import("./seatbelt.ts")).seatbelt(walls, mounts, argv);
  return [...bubblewrap(walls.cwd, mounts), ...argv];
}

/**
 * bubblewrap itself would die of a signal that is meant for the program, and take it along before it could say what it
 * has spent. So it is deaf to those, and the program is not. No new session is made, since that would cost the program
 * its terminal and word of a resize.
 */
function bubblewrap(cwd: string, mounts: Mount[]): string[] {
  const env = requireProgram("env");
  const signals = "INT,QUIT,TERM,HUP";
  return [
    ...[env, `--ignore-signal=${signals}`, requireProgram("bwrap")],
    ...[
      "--unshare-all",
      "--unshare-user",
      "--die-with-parent",
      "--cap-drop",
      "ALL",
      "--dev",
      "/dev",
      "--proc",
      "/proc",
    ],
    // Without it, root cannot start a further sandbox inside, as Codex does.
    ...(process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : []),
    ...mounts.flatMap(({ path, access, from = path }) => {
      if (access !== "empty") return [access === "read" ? "--ro-bind" : "--bind", from, path];
      return isFile(path) ? ["--ro-bind", "/dev/null", path] : ["--tmpfs", path];
    }),
    ...["--remount-ro", "/", "--chdir", cwd, "--", env, `--default-signal=${signals}`],
  ];
}

function container({ cwd, mounts, command, hasTerminal }: Walls): string[] {
  const volumes = inOrder(mounts).map(({ path, access, from = path }) => {
    if (access !== "empty") return `--volume=${from}:${path}${access === "read" ? ":ro" : ""}`;
    return isFile(path) ? `--volume=/dev/null:${path}:ro` : `--tmpfs=${path}:exec,mode=1777`;
  });
  const lists: Record<string, string[]> = { "{mounts}": volumes, "{tty}": hasTerminal ? ["--tty"] : [] };
  return command.flatMap((word) => (Object.hasOwn(lists, word) ? (lists[word] ?? []) : word.split("{cwd}").join(cwd)));
}

const isFile = (path: string): boolean => fs.statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** Outermost first, without those that are not there, or that one above them already gives. */
function inOrder(mounts: Mount[]): Mount[] {
  // A link among the system's folders, such as /bin, leads to another of them. Any other needs its target too.
  const present = mounts
    .filter(({ path, access, from = path }) => access === "empty" || fs.existsSync(from))
    .flatMap((mount) => {
      const target = mount.from || !fs.existsSync(mount.path) ? mount.path : fs.realpathSync(mount.path);
      return target === mount.path ? [mount] : [{ ...mount, path: target }, mount];
    });
  const sorted = [...new Map(present.map((mount) => [mount.path, mount])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );
  const kept: Mount[] = [];
  for (const mount of sorted) {
    const above = kept.findLast(({ path }) => mount.path.startsWith(`${path}/`));
    const isShown = above && above.access !== "empty" && !above.from && !mount.from;
    const isLink = () => fs.existsSync(mount.path) && fs.realpathSync(mount.path) !== mount.path;
    const hasNoPlace =
      above?.access === "read" && !fs.existsSync(join(above.from ?? above.path, relative(above.path, mount.path)));
    if (!hasNoPlace && (!isShown || (above.access !== mount.access && !isLink()))) kept.push(mount);
  }
  return kept;
}
