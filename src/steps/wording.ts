import type { Isolation } from "../core/events.ts";

const IN_QUEUE = "Your change was checked together with all that has landed, and failed there.";

/** How an agent is told of the place that it works in. The longer account is the template `place-<isolation>`. */
export const WORDING: Record<Isolation, { place: string; checked: string; redAlone: string; redInQueue: string }> = {
  worktree: {
    place: "your worktree",
    checked: "on your commit, in a clean checkout that has none of your ignored files",
    redAlone: "Your change was checked in a clean checkout of your commit, after set-up, and failed there.",
    redInQueue:
      "Your change was checked in a clean checkout, together with all that has landed, and failed there. " +
      "That work is now merged into your worktree.",
  },
  copy: {
    place: "your copy",
    checked: "on your commit, in a fresh copy",
    redAlone: "Your change was checked in a fresh copy, and failed there.",
    redInQueue: `${IN_QUEUE} That work is now merged into your copy.`,
  },
  none: {
    place: "the folder",
    checked: "in the folder",
    redAlone: "",
    redInQueue: "Files changed after the checks had passed, so they ran again, and failed.",
  },
};
