import type { Sha } from "../core/events.ts";
import type { Pull } from "../core/pull.ts";
import type { CiCheck, PullComment, PullSnapshot } from "../core/pull-snapshot.ts";
import type { Approval } from "../core/task.ts";
import type { MergeMethod } from "./pull-request-host.ts";
import type { LandingVerdict } from "./step.ts";
import type { Sealed, Workspace } from "./workspace.ts";

/** `moved` means that someone else pushed first. Work that changes nothing has `landed`, with no pull request. */
export type PushVerdict = LandingVerdict | { type: "pushed" } | { type: "moved" };

/** A task's pull request, as its steps see it. Every call is safe to repeat, after a crash too. */
export interface PullRequest {
  readonly record: Pull | null;
  /** `timeoutMs` is how long CI or an outage may last before it calls for a person. */
  readonly terms: {
    draft: boolean;
    readyWhenGreen: boolean;
    merge: MergeMethod | null;
    pollMs: number;
    timeoutMs: number;
  };
  readonly hasLanded: boolean;
  /** Null while none is open. */
  look(): Promise<PullSnapshot | null>;

  /** Merges what others have pushed into the worktree. `tip` is the remote branch's commit. */
  takeIn(workspace: Workspace): Promise<{ conflicts: string[]; tip: Sha | null }>;
  /** Puts the work through the landing queue's checks, and pushes it. `withBase` does so even if it is unchanged. */
  push(workspace: Workspace, work: Sealed, tip: Sha | null, withBase: boolean): Promise<PushVerdict>;
  /** Whether it is for the whole landed branch, which has gained a task since. */
  lacksLanded(): Promise<boolean>;
  /** Opens it, or brings its description up to date. */
  open(draft: boolean): Promise<void>;

  unheard(seen: PullSnapshot): PullComment[];
  /** Notes that these go to the agent, and returns their texts. */
  hear(comments: PullComment[]): string[];
  /** Keeps this as the answer to those that an earlier step has heard. */
  answer(text: string): void;
  /** Posts the answers that are kept. */
  reply(seen: PullSnapshot, afterword?: string): Promise<void>;

  missingCi(seen: PullSnapshot): Promise<string | null>;
  /** If the log cannot be had, the person is told and the text says so. */
  logOf(check: CiCheck): Promise<string>;
  /** A person's approval of the work that is pushed, there or by `whilly approve`. */
  approval(seen: PullSnapshot): Approval | null;
  /** False if the token may not, which the person is told. */
  markReady(seen: PullSnapshot): Promise<boolean>;
  /** Merges it, unless the queue refuses it on the base as it now is, or it has `moved` from what was seen. */
  merge(seen: PullSnapshot, method: MergeMethod): Promise<PushVerdict | null>;
  /** Takes it out of the remote's merge queue. */
  dequeue(seen: PullSnapshot): Promise<void>;
  /** Records that it is merged, and so has landed, or that it is closed. */
  finish(seen: PullSnapshot): Promise<void>;
}
