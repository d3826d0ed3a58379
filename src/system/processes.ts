import { readdirSync, readFileSync } from "node:fs";
import { uptime } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { disk, FILE_TIME_GRAIN_MS, lstat } from "./disk.ts";
import { exec } from "./exec.ts";
import { toolVariables } from "./tools.ts";

/**
 * How a tree of processes is known. Neither way is enough alone: `setsid` leaves a group, and macOS hides the
 * variables of its own programs and of any that has set its title.
 */
export interface Tree {
  /** `NAME=value`, in the environment of its first process. */
  marker: string;
  /** A file with the pid of that process, which leads a session of its own. It was written while the group lived. */
  groupFile?: string;
}

interface Process {
  pid: number;
  parent: number;
  /** The session on Linux, the process group elsewhere. */
  group: number;
  /** Tells it from a later process with the same pid. */
  identity: string;
  startedAtMs: number;
  marked: boolean;
}

const POLL_MS = 25;
const KILL_WAIT_MS = 2000;

/** The kernel reports a start in hundredths of a second since the boot. */
const MS_PER_TICK = 10;

/** Ends a tree's processes, their descendants, and all in their groups: SIGTERM, then SIGKILL after the grace. */
export async function endTree({ marker, groupFile }: Tree, graceMs: number): Promise<void> {
  const signalled = new Set<string>();
  const forceAtMs = performance.now() + graceMs;
  const isInside = Object.entries(process.env).some((variable) => variable.join("=") === marker);
  for (let pauseMs = 2; performance.now() < forceAtMs + KILL_WAIT_MS; pauseMs = Math.min(POLL_MS, 2 * pauseMs)) {
    const all = await listProcesses(marker);
    const isNoted = notedIn(groupFile);
    const roots = all.filter(
      (it) => it.marked || isNoted(it) || signalled.has(it.identity) || (isInside && it.pid === process.pid),
    );
    // Seen from outside the tree, this process's group holds the user's shell.
    const spared = isInside ? undefined : all.find(({ pid }) => pid === process.pid)?.group;
    const tree = withKin(roots, all, spared).filter(({ pid }) => pid !== process.pid);
    if (tree.length === 0) return;
    for (const { pid, identity } of tree) {
      if (performance.now() >= forceAtMs) signal(pid, "SIGKILL");
      else if (!signalled.has(identity)) signal(pid, "SIGTERM");
      signalled.add(identity);
    }
    await sleep(pauseMs);
  }
}

/** Writes a tree's `groupFile`, as `bin/launch.sh` does for a terminal. */
export const noteGroup = (file: string, leader: number): void => disk.write(file, `${leader}\n`);

/**
 * A group's number is given out again only once all its members have ended. So a member that is as old as the note
 * proves that this is still the same group, and without one it is left alone. No system goes through all its pids
 * within the grain of a file's time.
 */
function notedIn(file: string | undefined): (process: Process) => boolean {
  const [leader, stats] = file ? [Number(disk.read(file)), lstat(file)] : [];
  if (!leader || !stats) return () => false;
  // With a clock that has been set back, any process could seem older.
  const isTrusted = stats.mtimeMs <= Date.now() + FILE_TIME_GRAIN_MS;
  return ({ group, startedAtMs }) => isTrusted && group === leader && startedAtMs <= stats.mtimeMs + FILE_TIME_GRAIN_MS;
}

function withKin(roots: Process[], all: Process[], sparedGroup: number | undefined): Process[] {
  const tree = new Set(roots);
  for (const { pid, group } of tree) {
    // A group whose leader is outside a container shows there as 0.
    const isOwnGroup = group !== sparedGroup && group > 1;
    for (const other of all) if (other.parent === pid || (isOwnGroup && other.group === group)) tree.add(other);
  }
  return [...tree];
}

/** Waits until no process has `NAME=value` in its environment or at the end of an argument, or the time is up. */
export async function waitForTagged(marker: string, timeoutMs: number): Promise<void> {
  const giveUpAtMs = performance.now() + timeoutMs;
  const isMarked = ({ marked }: Process) => marked;
  while (performance.now() < giveUpAtMs && (await listProcesses(marker, { inArguments: true })).some(isMarked))
    await sleep(POLL_MS);
}

/** Returns whether the process was there. Signal 0 only asks. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

const listProcesses = async (marker: string, { inArguments } = { inArguments: false }): Promise<Process[]> =>
  lstat("/proc/self/environ") ? fromProc(marker, inArguments) : await fromPs(marker, inArguments);

function fromProc(marker: string, inArguments: boolean): Process[] {
  const bootAtMs = Date.now() - uptime() * 1000;
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => {
    const read = (file: string) => readOrEmpty(`/proc/${pid}/${file}`);
    const stat = read("stat");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, parent, , session] = fields;
    const ticks = fields[19];
    if (!state || state === "Z") return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(session),
      identity: `${pid} ${ticks}`,
      startedAtMs: bootAtMs + Number(ticks) * MS_PER_TICK,
      marked:
        `\0${read("environ")}`.includes(`\0${marker}\0`) || (inArguments && read("cmdline").includes(`${marker}\0`)),
    };
  });
}

// A process may end between the listing and the read, and other users' environments are closed to us.
function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}

async function fromPs(marker: string, inArguments: boolean): Promise<Process[]> {
  const args = ["-xEww", "-o", "pid=,ppid=,pgid=,stat=,lstart=,command="];
  const { code, out, err } = await exec("ps", args, { env: toolVariables() });
  if (code !== 0) throw new Error(`ps could not list the processes: ${err}`);
  return out.split("\n").flatMap((line) => {
    const [pid, parent, group, state, ...rest] = line.trim().split(/\s+/);
    // Such as `Mon Jan  5 09:00:00 2026`. The variables follow the arguments.
    const start = rest.slice(0, 5).join(" ");
    const words = rest.slice(5);
    const isListing = Number(parent) === process.pid && words[0] === "ps";
    if (!state || state.startsWith("Z") || isListing) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      identity: `${pid} ${start}`,
      startedAtMs: Date.parse(`${start} UTC`),
      marked: words.some((word) => (inArguments ? word.endsWith(marker) : word === marker)),
    };
  });
}
