import type { Sha } from "./events.ts";
import type { Check } from "./task.ts";

/** A pull request as it stands. It holds only what people with write access, and those in `pr_reviewers`, have said. */
export interface PullSnapshot {
  id: string;
  state: "open" | "merged" | "closed";
  /** It is a draft `again` if someone has turned it back into one, which is theirs to undo. */
  draft: "still" | "again" | null;
  /** Its head went up while it was a draft, so CI may have held something back. */
  isPushedAsDraft: boolean;
  head: Sha;
  /** Set once it is merged. */
  merge: { commit: Sha | null; by: string } | null;
  /** False for a login that can only contribute through a fork. */
  mayMerge: boolean;
  /** `behind` and `blocked` are by the repository's rules. */
  mergeability: "ready" | "unknown" | "conflict" | "behind" | "blocked";
  /** Null unless its base has a merge queue. It is `dropped` if this very head has been taken out of that. */
  queue: { state: "outside" | "inside" } | { state: "dropped"; reason: string } | null;
  checks: CiCheck[];
  verdicts: CiVerdict[];
  /** Oldest first. */
  comments: PullComment[];
  /** The marks of the replies that whilly has posted. */
  replies: string[];
  /** The people and bots whose comments are left out. */
  outsiders: string[];
}

/** A reviewer's last approval or request for changes. Any bot, and anyone in `pr_reviewers`, can only object. */
export interface CiVerdict {
  id: string;
  by: string;
  approves: boolean;
  commit: Sha | null;
}

export interface PullComment {
  id: string;
  by: string;
  url: string;
  /** With its place in the diff, and what was said there before it. */
  text: string;
  thread: string | null;
}

export const BOT_SUFFIX = "[bot]";

export const isBot = (login: string): boolean => login.endsWith(BOT_SUFFIX);

export const objectorsOf = ({ verdicts }: PullSnapshot): string[] =>
  verdicts.flatMap(({ by, approves }) => (approves ? [] : by));

export interface CiCheck {
  name: string;
  /**
   * One that is `stopped` was cancelled or waits for a person, which no change to the code mends. One that is
   * `unknown` stands for what whilly cannot see, and its summary says why.
   */
  state: "pending" | "passed" | "skipped" | "failed" | "stopped" | "unknown";
  /** By the repository's rules. */
  required: boolean;
  url: string | null;
  summary: string;
  /** Its job in GitHub Actions, which has a log. */
  job: number | null;
}

/** A check that GitHub does not list. */
export const unlistedCheck = (name: string, state: CiCheck["state"], summary = ""): CiCheck => ({
  ...{ name, state, summary },
  ...{ required: false, url: null, job: null },
});

/** It is `advised` if all that fail are checks that the repository does not require, where it requires others. */
export type CiStanding =
  { state: "green" } | { state: "pending" | "failed" | "stopped" | "unknown" | "advised"; checks: CiCheck[] };

const isNamed = ({ name }: CiCheck, check: Check): boolean =>
  [check.name, check.command.replace(/^ci:\/\//i, ""), check.command.split("/").at(-1)].some(
    (word) => word?.toLowerCase() === name.toLowerCase(),
  );

/** `named` are a profile's `ci://` checks. A required one must be there, and an optional one may fail. */
export function standingOfCi(checks: CiCheck[], named: Check[], { overdue }: { overdue: boolean }): CiStanding {
  const absent = named
    .filter((check) => !check.optional && !checks.some((seen) => isNamed(seen, check)))
    .map(({ name }) => unlistedCheck(name, "pending"));
  const counted = [...checks.filter((seen) => !named.some((it) => it.optional && isNamed(seen, it))), ...absent];
  const binds = (check: CiCheck) => check.required || named.some((it) => isNamed(check, it));
  // An agent gets all the failures at once, unless the rest never end.
  for (const state of overdue
    ? (["failed", "stopped", "unknown", "pending"] as const)
    : (["pending", "failed", "stopped", "unknown"] as const)) {
    const found = counted.filter((check) => check.state === state);
    const isAdvice = state === "failed" && checks.some(({ required }) => required) && !found.some(binds);
    if (found.length > 0) return { state: isAdvice ? "advised" : state, checks: found };
  }
  return { state: "green" };
}

/** Green CI proves nothing if it has skipped all its checks, or one that a profile requires. These are those. */
export function skippedProof(checks: CiCheck[], named: Check[]): CiCheck[] {
  const ran = checks.filter(({ state }) => state !== "skipped");
  const unproven = named.filter((it) => !it.optional && !ran.some((check) => isNamed(check, it)));
  return ran.length === 0 ? checks : checks.filter((check) => unproven.some((it) => isNamed(check, it)));
}
