import type { Isolation } from "../core/events.ts";

const IN_QUEUE = "Your change was checked together with all that has landed, and failed there.";

/** How an agent is told of the place that it works in. The longer account is the template `place-<isolation>`. */
export const WORDING: Record<Isolation, { place: string; redInQueue: string }> = {
  worktree: {
    place: "your worktree",
    redInQueue:
      "Your change was checked in a clean checkout, together with all that has landed, and failed there. " +
      "That work is now merged into your worktree.",
  },
  copy: { place: "your copy", redInQueue: `${IN_QUEUE} That work is now merged into your copy.` },
  none: {
    place: "the folder",
    redInQueue: "Files changed after the checks had passed, so they ran again, and failed.",
  },
};
