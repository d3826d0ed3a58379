import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import type { Clock } from "../ports/world.ts";
import { askTool } from "./tools.ts";

/** On macOS the time since the boot comes in whole seconds, so a difference smaller than this means nothing. */
export const UPTIME_GRAIN_MS = 2000;

export const wallMsOf = (clock: Clock): number => clock.wallMs?.() ?? clock.nowMs();

/** For a process with no steady clock: the present, to compare with the times in this state. */
export const steadyNowMs = ({ skewMs }: { skewMs: number }): number => Date.now() - skewMs;

/** Counts the machine's sleep, and takes no notice when its clock is set. */
export const sinceBootMs = (): number => Math.round(uptime() * 1000);

/** Tells this boot of the machine from any other; null where the system does not say. */
export function bootId(): string | null {
  try {
    return process.platform === "darwin"
      ? askTool("sysctl", ["-n", "kern.bootsessionuuid"]).trim()
      : readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  } catch {
    return null;
  }
}

/** A clock that shows `startMs` now, and from then on only the time that really passes, asleep or awake. */
export function steadyClock(startMs: number): Clock {
  const bootAtMs = startMs - sinceBootMs();
  let originMs = startMs - performance.now();
  let skewMs = Date.now() - startMs;
  return {
    nowMs() {
      const elapsedMs = performance.now();
      // Node's own count may leave a sleep out, which then looks like a clock that was set. The uptime tells them apart.
      if (Math.abs(Date.now() - (originMs + elapsedMs) - skewMs) > UPTIME_GRAIN_MS) {
        const sleptMs = bootAtMs + sinceBootMs() - (originMs + elapsedMs);
        if (sleptMs > UPTIME_GRAIN_MS) originMs += sleptMs;
        skewMs = Date.now() - (originMs + elapsedMs);
      }
      return Math.round(originMs + elapsedMs);
    },
    wallMs: () => Date.now(),
    after,
  };
}

function after(delayMs: number, callback: () => void): () => void {
  if (delayMs > 0) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  }
  const immediate = setImmediate(callback);
  return () => clearImmediate(immediate);
}
