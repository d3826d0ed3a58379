import type { Bridge } from "../api/adapter.ts";

/** Tells that a command or a tool was refused because the agent file's `tools` lack it. */
export function tellUnlisted(bridge: Bridge, text: string): void {
  if (!bridge.interactive) bridge.show(`Refused: ${text}`);
  bridge.signal({ type: "refused", text, unlisted: true });
}
