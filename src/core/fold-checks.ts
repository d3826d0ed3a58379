import type { Event, Scope, Sha } from "./events.ts";
import { ownedBy, planOf, sameScope } from "./queries.ts";
import type { State } from "./state.ts";
import type { Flake } from "./task.ts";
import { ISOLATIONS } from "./task.ts";

/** What is known of checks beyond one task's results. Commands are as journalled, with their secrets blanked. */
export interface ChecksState {
  /** Those that wait for their turn under `max_parallel_checks`. */
  waiting: (Scope & { owner: string })[];
  /** Of the latest run, and of those whose crash it follows. */
  flakes: (Scope & Flake)[];
  /** By `baseKey`: whether the check is red on that commit; null where that could not be found out. */
  redOnBase: Map<string, boolean | null>;
  /** By plan. */
  streaks: Map<string, Streak>;
}

export interface Streak {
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

/** It takes the state as it was before the event. */
export function evolveChecks(state: State, event: Event): void {
  const { checks } = state;
  const scope: Scope = { plan: event.plan, generation: event.generation, task: event.task };
  const forgetFailures = () => {
    for (const streak of checks.streaks.values()) streak.failures = [];
  };
  switch (event.type) {
    case "lock_taken":
      checks.waiting = [];
      return;
    case "check_waiting":
      checks.waiting = checks.waiting.filter((other) => other.owner !== event.owner || !sameScope(other, event));
      if (event.waiting) checks.waiting.push({ ...scope, owner: event.owner });
      return;
    case "check_flaked":
      checks.flakes.push({ ...scope, ...event.flake });
      return;
    case "base_checked":
      checks.redOnBase.set(baseKey(event.commit, event.command), event.red);
      return;
    case "run_started":
      // A run that follows a crash is the same run.
      if (state.run && !state.run.end) return;
      checks.flakes = [];
      forgetFailures();
      return;
    case "run_resumed":
      forgetFailures();
      return;
    default:
      evolveStreak(state, event);
  }
}

function evolveStreak(state: State, event: Event): void {
  const plan = planOf(state, event);
  if (!plan) return;
  const streak: Streak = state.checks.streaks.get(plan.plan) ?? { movedSeq: 0, failing: new Map(), failures: [] };
  state.checks.streaks.set(plan.plan, streak);
  const task = event.task ?? "";
  const inPlace = ISOLATIONS[state.run?.terms?.isolation ?? "worktree"].inPlace;
  switch (event.type) {
    case "base_synced":
      // In the user's own folder the base moves with what each failed task has left there.
      if (event.commit !== plan.tip && !inPlace) Object.assign(streak, { movedSeq: event.seq, failures: [] });
      break;
    case "task_landed":
      Object.assign(streak, { movedSeq: event.seq, failures: [] });
      break;
    case "task_started":
    case "turn_opened":
      if (event.type === "task_started" || event.charged) streak.failing.delete(task);
      break;
    case "check_ended": {
      const { command, optional, place, passed, blocked } = event.check;
      if (optional || place === "asked" || event.task === null) break;
      if (passed || blocked || command === undefined) streak.failing.delete(task);
      else streak.failing.set(task, command);
      break;
    }
    case "task_ended": {
      const [workspace] = ownedBy(state.workspaces, event);
      if (event.status === "failed") {
        const { base = "", seq = 0 } = workspace ?? {};
        const command = (workspace && streak.failing.get(task)) ?? null;
        streak.failures.push({ task, command, base, current: inPlace || base === plan.tip || seq > streak.movedSeq });
      }
      streak.failing.delete(task);
      break;
    }
  }
}
