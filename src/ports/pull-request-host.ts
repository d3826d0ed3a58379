import type { Sha } from "../core/events.ts";
import type { Remark } from "../core/pull.ts";
import type { CiCheck, PullSnapshot } from "../core/pull-snapshot.ts";
import type { CheckResult, TaskSpec } from "../core/task.ts";

export type MergeMethod = "squash" | "merge" | "rebase";

/** A git remote. Its faults are `ServiceError`s. */
export interface Remote {
  readonly name: string;
  defaultBranch(): Promise<string>;
  /** Brings its remote-tracking branch up to date, and returns the commit. Null if the remote has no such branch. */
  fetch(branch: string): Promise<Sha | null>;
  /** False, with nothing changed, unless the branch is at `expected`, or for null is not there. */
  push(commit: Sha, branch: string, expected: Sha | null): Promise<boolean>;
}

/** What a pull request's description tells. All of it is plain text or anyone's Markdown. */
export interface PullDescription {
  title: string;
  tasks: {
    spec: TaskSpec;
    report: string;
    checks: CheckResult[];
    attempts: number;
  }[];
  /** The checks that ran on the very tree that is pushed. */
  checks: CheckResult[];
  concerns: string[];
  cost: string;
  agents: string[];
}

/** Where pull requests live. Each call tries once, and throws a `ServiceError`. */
export interface PullRequestHost {
  remote: Remote;
  /** Where their branches are pushed: the same, or a fork. */
  pushRemote: Remote;
  /** The branch that they aim at. */
  target(): Promise<string>;
  /** Throws unless they can be opened. */
  preflight(): Promise<void>;
  /** How long to wait between looks at each of this many, to stay inside the rate limit. */
  periodFor(pulls: number): number;
  /** Those from this branch, in any state, each with the key in its description. */
  from(branch: string): Promise<{ number: number; url: string; open: boolean; key: string | undefined }[]>;
  open(
    pull: { branch: string; key: string; draft: boolean },
    story: PullDescription,
  ): Promise<{ number: number; url: string }>;
  /** Rewrites whilly's part of the description, and leaves the rest. */
  describe(number: number, key: string, story: PullDescription): Promise<void>;
  read(number: number): Promise<PullSnapshot>;
  /** What the repository's CI should have done for it and has not, in words; null if nothing. */
  missingCi(pull: PullSnapshot): Promise<string | null>;
  /** The end of a failed check's log; empty for a kind of check that has none. */
  logOf(check: CiCheck): Promise<string>;
  reply(pull: PullSnapshot, remark: Remark, mark: string): Promise<void>;
  markReady(pull: PullSnapshot): Promise<void>;
  /** Merges it, or adds it to its base's merge queue. Refused unless its head is still the one that was seen. */
  merge(pull: PullSnapshot, method: MergeMethod): Promise<void>;
  dequeue(pull: PullSnapshot): Promise<void>;
  /** A commit's message in which nobody's words can call a person or close an issue. */
  inert(text: string): string;
}
