import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 45_000;

/** Waits for the probe to give something truthy. `explain` adds to the message if it never does. */
export async function until(what, probe, explain = () => "") {
  let lastError = "";
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(40)) {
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
