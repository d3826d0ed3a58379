import { join } from "node:path";
import * as z from "zod";
import type { Bridge } from "../../ports/adapter.ts";
import { disk } from "../../system/disk.ts";

const appEvent = z.object({ kind: z.literal("app_event") });

/**
 * Signals `ready` for a launch with no first message, before which Codex fires no hook and writes no rollout. Its
 * interface can log its own events, and has none until its start-up dialogs are over. Returns the variables for that.
 */
export function watchStartUp(bridge: Bridge, name: string): Record<string, string> {
  const log = join(bridge.folder, `${name}.jsonl`);
  let ready = false;
  disk.write(log, "");
  bridge.follow(log, (json) => {
    if (ready || !appEvent.safeParse(json).success) return;
    ready = true;
    bridge.signal({ type: "ready" });
  });
  return { CODEX_TUI_RECORD_SESSION: "1", CODEX_TUI_SESSION_LOG_PATH: log };
}
