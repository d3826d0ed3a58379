import type { Assignment, Bridge } from "../ports/adapter.ts";
import { LOCAL_GIT, READING_GIT } from "./local-git.ts";

/** Whether a request for a permission may be put to a person. */
export const canAsk = ({ interactive, unattended }: Assignment): boolean => interactive && !unattended;

/** What the model is told of a request that cannot be. */
export function nobodyApproves({ permissions, checks, allow }: Assignment): string {
  const allowed = permissions === "read" ? [...checks, ...READING_GIT] : [...checks, ...allow, ...LOCAL_GIT];
  return (
    "Nobody is here to approve this, so it was refused, and would be again. " +
    `These commands need no approval: ${allowed.map((command) => `\`${command}\``).join(", ")}. ` +
    "Do without it if you can. If you cannot, say what you need and why, and report that you are blocked."
  );
}

/** Tells that a command or a tool was refused: for want of a person, or as `unlisted` in the agent file's `tools`. */
export function tellRefused(bridge: Bridge, text: string, why: { unlisted?: true } = {}): void {
  if (!bridge.interactive) bridge.show(`Refused: ${text}`);
  bridge.signal({ type: "refused", text, ...why });
}
