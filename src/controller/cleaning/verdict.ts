import type { ByHand } from "../../workspaces/orphans.ts";

export interface Thing {
  /** A `record` is the journal's memory of a worktree that has gone. */
  kind: "worktree" | "copy" | "record" | "branch" | "ref" | "folder" | "file" | "session";
  /** The task's id for its worktree or branch, the session's name, or what a scratch copy holds. */
  name: string | null;
  path: string | null;
  branch: string | null;
}

/** `remove` is null for what is in use. */
export type Kept = Thing & { reason: string; look: string; remove: string | null };

/** What became of one thing. */
export type CleanVerdict = Thing | Kept;

export const thing = (kind: Thing["kind"], known: Partial<Thing>): Thing => ({
  kind,
  name: null,
  path: null,
  branch: null,
  ...known,
});

export const kept = (what: Thing, reason: string, how: ByHand | Pick<Kept, "look" | "remove">): Kept => ({
  ...what,
  reason,
  ...how,
});

export const isKept = (verdict: CleanVerdict): verdict is Kept => "reason" in verdict;
