import { existsSync, statfsSync } from "node:fs";
import os from "node:os";
import { dirname } from "node:path";
import type { World } from "../ports/world.ts";
import { askTool } from "./tools.ts";

/** Long enough that whilly's own burst of git commands does not read as a busy machine. */
const SAMPLE_MS = 5000;

/** Measures the machine, and the disk that holds `folder`, at most once in each sampling period. */
export function loadMeter(folder: string): World["load"] {
  let before = cpuTimes();
  let sampledAtMs = performance.now();
  let load: ReturnType<World["load"]> | null = null;
  return () => {
    if (load && performance.now() - sampledAtMs < SAMPLE_MS) return load;
    const now = cpuTimes();
    const settled = performance.now() - sampledAtMs >= SAMPLE_MS && now.total > before.total;
    const cpuPercent = settled ? 100 * (1 - (now.idle - before.idle) / (now.total - before.total)) : 0;
    before = now;
    sampledAtMs = performance.now();
    load = { cpuPercent, memoryPercent: memoryPercent(), freeGb: freeGb(folder) };
    return load;
  };
}

function cpuTimes(): { idle: number; total: number } {
  const times = os.cpus().map((cpu) => cpu.times);
  const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
  return { idle: sum(times.map(({ idle }) => idle)), total: sum(times.flatMap((each) => Object.values(each))) };
}

function memoryPercent(): number {
  if (process.platform !== "darwin") return 100 * (1 - os.freemem() / os.totalmem());
  // On macOS `freemem` leaves out the cache, so the memory always looks full.
  try {
    return 100 - Number(askTool("sysctl", ["-n", "kern.memorystatus_level"]));
  } catch {
    return 0;
  }
}

function freeGb(folder: string): number {
  if (!existsSync(folder)) return freeGb(dirname(folder));
  const { bavail, bsize } = statfsSync(folder);
  return (bavail * bsize) / 2 ** 30;
}
