import * as z from "zod";
import type { Signal } from "../ports/signal.ts";
import { optional } from "./lenient.ts";

/** A time as Claude Code and Codex give it: in seconds since the epoch. */
export const epochSeconds = optional(z.number().min(0).max(1e11));

export const quotaSignal = (window: string, used_percent: number, resetsAt: number | undefined): Signal => ({
  type: "quota",
  window,
  used_percent,
  ...(resetsAt && { resets_at: new Date(resetsAt * 1000).toISOString() }),
});
