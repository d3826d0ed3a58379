import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120_000);

/** Waits for the probe to give something truthy. `explain` adds to the message if it never does. */
export async function until(what, probe, explain = () => "") {
  let lastError = "";
  // Many probes start a process. Asked without pause, they would starve what they are waiting for.
  const start = Date.now();
  const pauseMs = () => Math.min(600, 40 + (Date.now() - start) / 10);
  for (; Date.now() - start < PATIENCE_MS; await sleep(pauseMs())) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = error.message;
    }
  }
  throw new Error(`never happened: ${what}\n${lastError}\n${await explain()}`);
}

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // In a container nothing may reap an orphan, and a zombie still takes signals.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
