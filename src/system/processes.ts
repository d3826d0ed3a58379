import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { exec } from "./exec.ts";

// Processes are found by a variable that whilly put in their environment. Unlike a pid it cannot come to mean
// someone else's process, and unlike a process group it follows `setsid` and `nohup`.

interface Process {
  pid: number;
  parent: number;
  /** The session on Linux, the process group elsewhere. */
  group: number;
  marked: boolean;
}

const POLL_MS = 25;
const KILL_WAIT_MS = 2000;

/** Ends the processes that carry `NAME=value`, and their descendants: SIGTERM, then SIGKILL after the grace. */
export async function endMarked(marker: string, graceMs: number): Promise<void> {
  const signalled = new Set<number>();
  const forceAtMs = performance.now() + graceMs;
  for (let pauseMs = 2; performance.now() < forceAtMs + KILL_WAIT_MS; pauseMs = Math.min(POLL_MS, 2 * pauseMs)) {
    const tree = treeOf(await listProcesses(marker, signalled.size > 0), signalled);
    if (tree.length === 0) return;
    for (const pid of tree) {
      if (performance.now() >= forceAtMs) signal(pid, "SIGKILL");
      else if (!signalled.has(pid)) signal(pid, "SIGTERM");
      signalled.add(pid);
    }
    await sleep(pauseMs);
  }
}

/** Waits until no process carries `NAME=value`, or the time is up. */
export async function outlastMarked(marker: string, patienceMs: number): Promise<void> {
  const giveUpAtMs = performance.now() + patienceMs;
  while (performance.now() < giveUpAtMs && (await listProcesses(marker)).some(({ marked }) => marked))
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

function treeOf(all: Process[], known: Set<number>): number[] {
  const groups = new Set(all.filter(({ marked }) => marked).map(({ group }) => group));
  // This one's own holds the user's shell.
  groups.delete(all.find(({ pid }) => pid === process.pid)?.group ?? 0);
  const roots = all.filter(({ pid, group, marked }) => marked || groups.has(group) || known.has(pid));
  const tree = new Set(roots.map(({ pid }) => pid));
  for (const member of tree) for (const { pid, parent } of all) if (parent === member) tree.add(pid);
  tree.delete(process.pid);
  return [...tree];
}

/** Unless it is to be `whole`, the list may be empty where none is marked. */
const listProcesses = async (marker: string, whole = false): Promise<Process[]> =>
  process.platform === "linux" ? fromProc(marker, whole) : await fromPs(marker);

function fromProc(marker: string, whole: boolean): Process[] {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const marked = new Set(pids.filter((pid) => `\0${readOrEmpty(`/proc/${pid}/environ`)}`.includes(`\0${marker}\0`)));
  if (marked.size === 0 && !whole) return [];
  return pids.flatMap((name) => {
    const stat = readOrEmpty(`/proc/${name}/stat`);
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!state || state === "Z") return [];
    return { pid: Number(name), parent: Number(parent), group: Number(session), marked: marked.has(name) };
  });
}

const scrap = Buffer.allocUnsafeSlow(64 * 1024);

// A process may end between the listing and the read, and other users' environments are closed to us.
function readOrEmpty(path: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const length = readSync(descriptor, scrap);
    return length < scrap.length ? scrap.toString("latin1", 0, length) : readFileSync(path, "latin1");
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

async function fromPs(marker: string): Promise<Process[]> {
  const { out } = await exec("/bin/ps", ["-xEww", "-o", "pid=,ppid=,pgid=,stat=,command="]);
  return out.split("\n").flatMap((line) => {
    const [pid, parent, group, state, ...words] = line.trim().split(/\s+/);
    if (!state || state.startsWith("Z")) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), marked: words.includes(marker) };
  });
}
