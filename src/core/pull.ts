import type { Event, Landing, Sha } from "./events.ts";
import type { Reducers } from "./fold/reducers.ts";
import { apply } from "./fold/reducers.ts";
import type { PlanState, TaskState } from "./state.ts";
import { shellWord } from "./text.ts";

/** A task's pull request, from when its branch is chosen. */
export interface Pull {
  branch: string;
  /** Is in its description, so that it is found again after a crash. */
  key: string;
  /** What an earlier pull request of this task's left on that branch, which the first push may replace. */
  replaces: Sha | null;
  /** Null until it is opened. */
  address: { number: number; url: string } | null;
  end: "merged" | "closed" | null;
  /** It is from an earlier execution, and has not been looked at in this one. */
  inherited: boolean;
  /** A commit that may or may not have been pushed. */
  offer: PullOffer | null;
  /** `source` is the worktree's commit that holds it. */
  head: (PullOffer & { source: Sha; atMs: number }) | null;
  /** The heads that differ only by clean merges of the base, oldest first. An approval of one holds for all. */
  alike: Sha[];
  remarks: Map<string, Remark>;
}

interface PullOffer {
  commit: Sha;
  tree: Sha;
  /** What is recorded when it is merged. */
  landing: Landing;
  /** The offer is only the last head, with the base merged in cleanly. */
  alike: boolean;
}

/** A comment on a pull request that has gone to the agent. */
export interface Remark {
  id: string;
  by: string;
  url: string;
  /** Where a reply goes, for a comment on a line. */
  thread: string | null;
  /** The step that took it up. */
  step: string;
  answer?: string;
  replied?: true;
}

export type PullEvent =
  | { type: "pull_planned"; branch: string; key: string; replaces: Sha | null }
  | { type: "pull_offered"; offer: PullOffer }
  | { type: "pull_pushed"; source: Sha }
  | { type: "pull_opened"; number: number; url: string }
  | { type: "pull_ended"; end: "merged" | "closed" }
  | { type: "remark_moved"; remark: Remark };

export const PULL_REDUCERS = {
  task_started(pull) {
    pull.inherited = true;
    // No agent of this execution has heard those.
    for (const [id, { answer }] of pull.remarks) if (answer === undefined) pull.remarks.delete(id);
  },
  pull_offered(pull, event) {
    pull.offer = event.offer;
  },
  pull_pushed(pull, event) {
    if (!pull.offer) return;
    pull.alike = [...new Set([...(pull.offer.alike ? pull.alike : []), pull.offer.commit])];
    pull.head = { ...pull.offer, source: event.source, atMs: event.atMs };
    pull.offer = null;
  },
  pull_opened(pull, event) {
    pull.address = { number: event.number, url: event.url };
    pull.inherited = false;
  },
  pull_ended(pull, event) {
    pull.end = event.end;
  },
  remark_moved(pull, event) {
    pull.remarks.set(event.remark.id, event.remark);
  },
} satisfies Reducers<Pull>;

export function evolvePull(task: TaskState, event: Event): void {
  if (event.type === "pull_planned") {
    const { branch, key, replaces } = event;
    const unborn = { address: null, end: null, inherited: false, offer: null, head: null };
    task.pull = {
      branch,
      key,
      replaces,
      ...unborn,
      alike: [],
      remarks: new Map(),
    };
  }
  const { pull } = task;
  if (!pull) return;
  apply(PULL_REDUCERS, event, pull);
}

/** As `git branch -a` spells one. */
export const REMOTE_PREFIX = "remotes/";

/** The plan's base is a remote's branch, which only a pull request moves. */
export const goesByPull = ({ base }: PlanState): boolean => base?.startsWith(REMOTE_PREFIX) ?? false;

/** `whilly merge` has something to do. */
export const awaitsMerge = (plan: PlanState): boolean => plan.ahead && !goesByPull(plan);

/** The command that takes its landed work on. A pull request is opened and followed by a run. */
export const howToMerge = (plan: PlanState): string =>
  `whilly ${goesByPull(plan) ? "resume" : "merge"} --plan ${shellWord(plan.plan)}`;

export const openPullOf = ({ pull }: TaskState): Pull["address"] => (pull && !pull.end ? pull.address : null);

/** The task that carries the whole landed branch to its pull request, if there has been one. */
export const planPullTaskOf = (plan: PlanState): TaskState | undefined => plan.tasks.get(PLAN_PULL_TASK);

export const PLAN_PULL_TASK = "whilly-pr";
