import { join } from "node:path";
import * as z from "zod";
import type { State } from "../core/state.ts";
import type { Clock } from "../ports/world.ts";
import { bootId, sinceBootMs, steadyClock, UPTIME_GRAIN_MS } from "../system/clock.ts";
import { disk } from "../system/disk.ts";
import { jsonIn } from "../system/json.ts";

/** No back-off that a run leaves behind is longer than this. */
const LONGEST_WAIT_MS = 60_000;

/** `bootAtMs` is what the last controller's clock would have shown when the machine booted. */
const anchorSchema = z.object({ boot: z.string(), bootAtMs: z.number() });

/**
 * The steady clock of a controller that starts now. While the journal has durations running, it continues the last
 * controller's, however the wall clock has been set since. Otherwise it starts at the time of day.
 */
export function clockFor(state: State, folder: string): Clock {
  const file = join(folder, "clock.json");
  const boot = bootId();
  const anchor = anchorSchema.safeParse(jsonIn(disk.read(file) ?? "")).data;
  const wallMs = Date.now();
  // After a reboot only the wall clock can say how long it has been, and that is never less than no time.
  const knownMs = anchor?.boot === boot ? anchor.bootAtMs + sinceBootMs() : wallMs - state.skewMs;
  const continuedMs = Math.max(knownMs, state.atMs);
  const isTiming = state.run !== null && (!state.run.end || continuedMs - state.run.end.atMs < LONGEST_WAIT_MS);
  const startMs = isTiming && Math.abs(continuedMs - wallMs) > UPTIME_GRAIN_MS ? continuedMs : wallMs;
  const clock = steadyClock(startMs);
  disk.write(file, JSON.stringify({ boot, bootAtMs: startMs - sinceBootMs() }));
  return clock;
}
