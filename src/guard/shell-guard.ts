import type { Assignment, Bridge } from "../ports/adapter.ts";
import { type Danger, dangerIn } from "./guard.ts";

export const dangerTo = ({ denyPatterns }: Assignment, line: string): Danger | null =>
  dangerIn(
    line,
    denyPatterns.map((source) => new RegExp(source, "i")),
  );

/** Judges a line that the agent is about to run, and signals any danger. Returns what to tell the model if it may not. */
export function guardLine(bridge: Bridge, line: string): string | null {
  const danger = dangerTo(bridge, line);
  if (!danger) return null;
  const { rule, what, blocks } = danger;
  bridge.signal({ type: "guarded", rule, blocked: blocks, text: line });
  if (!blocks) return null;
  if (!bridge.interactive) bridge.show(`Blocked (${rule}): ${line}`);
  return (
    `whilly's shell guard blocked this command, and none of it ran: it ${what} (${rule}). ` +
    "Do not try it in another spelling. Go on without it, or say what you need and why."
  );
}
