import type { Event, Scope, Sha } from "../events.ts";
import { ownedBy, planOf, sameScope } from "../queries.ts";
import type { PlanState, State } from "../state.ts";
import type { Flake } from "../task.ts";
import { ISOLATIONS } from "../task.ts";
import type { Reducers } from "./reducers.ts";
import { apply, scopeIn } from "./reducers.ts";

/** What is known of checks beyond one task's results. Commands are as journalled, with their secrets blanked. */
export interface ChecksState {
  /** The checks that wait for their turn under `max_parallel_checks`. */
  waiting: (Scope & { owner: string })[];
  /** Of the latest run, and of those whose crash it follows. */
  flakes: (Scope & Flake)[];
  /** By `baseKey`: whether the check is red on that commit; null where that could not be found out. */
  redOnBase: Map<string, boolean | null>;
  /** By plan. */
  streaks: Map<string, Streak>;
}

interface Streak {
  /** The event with which the landed branch last moved. */
  movedSeq: number;
  /** By task under way: the command of the required check that its latest attempt has failed. */
  failing: Map<string, string>;
  /** The tasks that have failed since the last landing, move of the base or resume, in order. */
  failures: TaskFailure[];
}

export interface TaskFailure {
  task: string;
  /** Null if it failed on something other than a check. */
  command: string | null;
  base: Sha;
  /** A new task would start from that commit too. */
  current: boolean;
}

export const baseKey = (commit: Sha, command: string): string => `${commit} ${command}`;

function forgetFailures({ streaks }: ChecksState): void {
  for (const streak of streaks.values()) streak.failures = [];
}

export const CHECK_REDUCERS = {
  lock_taken(checks) {
    checks.waiting = [];
  },
  check_waiting(checks, event) {
    checks.waiting = checks.waiting.filter((other) => other.owner !== event.owner || !sameScope(other, event));
    if (event.waiting) checks.waiting.push({ ...scopeIn(event), owner: event.owner });
  },
  check_flaked(checks, event) {
    checks.flakes.push({ ...scopeIn(event), ...event.flake });
  },
  base_checked(checks, { commit, command, red }) {
    checks.redOnBase.set(baseKey(commit, command), red);
  },
  run_started(checks, _event, { run }) {
    // A run that follows a crash is the same run.
    if (run && !run.end) return;
    checks.flakes = [];
    forgetFailures(checks);
  },
  run_resumed: forgetFailures,
} satisfies Reducers<ChecksState, [State]>;

const isInPlace = ({ run }: State): boolean => ISOLATIONS[run?.terms?.isolation ?? "worktree"].inPlace;

export const STREAK_REDUCERS = {
  base_synced(streak, event, plan, state) {
    // In the user's own folder the base moves with what each failed task has left there.
    if (event.commit !== plan.tip && !isInPlace(state)) Object.assign(streak, { movedSeq: event.seq, failures: [] });
  },
  task_landed(streak, event) {
    Object.assign(streak, { movedSeq: event.seq, failures: [] });
  },
  task_started(streak, { task }) {
    streak.failing.delete(task ?? "");
  },
  turn_opened(streak, { task, charged }) {
    if (charged) streak.failing.delete(task ?? "");
  },
  check_ended(streak, event) {
    const { task } = event;
    const { command, optional, place, passed, blocked } = event.check;
    if (optional || place === "asked" || task === null) return;
    if (passed || blocked || command === undefined) streak.failing.delete(task);
    else streak.failing.set(task, command);
  },
  task_ended(streak, event, plan, state) {
    const task = event.task ?? "";
    const [workspace] = ownedBy(state.workspaces, event);
    if (event.status === "failed") {
      const { base = "", seq = 0 } = workspace ?? {};
      const command = (workspace && streak.failing.get(task)) ?? null;
      streak.failures.push({
        task,
        command,
        base,
        current: isInPlace(state) || base === plan.tip || seq > streak.movedSeq,
      });
    }
    streak.failing.delete(task);
  },
} satisfies Reducers<Streak, [PlanState, State]>;

/** `state` must be as it was before the event. */
export function evolveChecks(state: State, event: Event): void {
  apply(CHECK_REDUCERS, event, state.checks, state);
  const plan = planOf(state, event);
  if (!plan) return;
  const streak: Streak = state.checks.streaks.get(plan.plan) ?? { movedSeq: 0, failing: new Map(), failures: [] };
  state.checks.streaks.set(plan.plan, streak);
  apply(STREAK_REDUCERS, event, streak, plan, state);
}
