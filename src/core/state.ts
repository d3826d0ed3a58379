import type { Landing, LocalFile, Mailbox, Scope, SessionAddress, Sha, TerminalRole } from "./events.ts";
import type { PipelineNode, StepResult } from "./pipeline.ts";
import type { Need, Report, Status, TaskSpec } from "./task.ts";

/** Everything whilly knows about a repository: the fold of its journal. */
export interface State {
  seq: number;
  /** The last process to take the lock, until it gives the lock back. Still set after a crash. */
  holder: string | null;
  run: RunState | null;
  latestPlan: string | null;
  plans: Map<string, PlanState>;
  /** These three hold only what exists now. */
  workspaces: Map<string, WorkspaceState>;
  terminals: Map<string, TerminalState>;
  conversations: Map<string, ConversationState>;
}

export interface RunState {
  holder: string | null;
  pid: number;
  session: SessionAddress;
  startedAtMs: number;
  end: { atMs: number; exitCode: number; reason: string | null; offerMerge: boolean } | null;
  notices: string[];
}

export interface PlanState extends Scope {
  plan: string;
  generation: number;
  /** The backlog, relative to the repository's root. */
  path: string;
  /** The settings given as flags, which `resume` and `merge` go on using. */
  flags: Record<string, unknown>;
  /** The branch that the work merges into; null on a detached HEAD. */
  base: string | null;
  /** Where whilly last put the landed branch. */
  tip: Sha | null;
  /** The landed branch has commits that the base lacks. */
  ahead: boolean;
  lastLanded: string | null;
  /** The ids now in the backlog, in its order. `tasks` also remembers those that have left it. */
  order: string[];
  tasks: Map<string, TaskState>;
}

export interface TaskState extends Scope {
  plan: string;
  generation: number;
  task: string;
  spec: TaskSpec;
  /** The status while no pipeline runs. Read `statusOf` instead. */
  resting: Status;
  /** The status last seen in the backlog: only a change from this is a person's edit. */
  seen: Status | null;
  slug: string | null;
  execution: Execution | null;
  attempts: number;
  costUsd: number | null;
  tokens: { input: number; output: number };
  startedAtMs: number | null;
  endedAtMs: number | null;
  /** Why it ended as it did. */
  reason: string | null;
  /** The last thing its agent reported, which its dependents are told. */
  report: Report | null;
  landing: Landing | null;
}

/** One pass of a task through its pipeline. */
export interface Execution {
  pipeline: PipelineNode;
  byPerson: boolean;
  steps: Map<string, StepState>;
  /** By source: a conversation's id, or a step's key. */
  needs: Map<string, Need>;
  /** Trees on which checks passed, each with the command lines that ran. */
  proofs: Map<Sha, string[]>;
  proposal: Landing | null;
}

export interface StepState {
  kind: string;
  notes: Map<string, unknown>;
  result: StepResult | null;
}

export interface WorkspaceState extends Scope {
  id: string;
  path: string;
  /** Null for the landing queue's own worktree. */
  branch: string | null;
  base: Sha;
  port: number;
  /** The event that planned it, which tells it from an earlier one in the same place. */
  seq: number;
  ready: boolean;
  localFiles: LocalFile[];
  conflicts: string[];
  /** Why it was not removed after its task landed. */
  kept: string | null;
}

export interface TerminalState extends Scope {
  id: string;
  /** A conversation's id, or a command's key. */
  owner: string;
  role: TerminalRole;
  log: string;
  /** The turn whose prompt it was launched with. */
  turn: number;
  pane: string | null;
  ready: boolean;
  plannedAtMs: number;
}

export interface ConversationState extends Scope {
  id: string;
  agent: string;
  mailbox: Mailbox;
  signalOffset: number;
  turn: Turn | null;
}

export interface Turn {
  number: number;
  step: string;
  /** Null while the turn is open. */
  report: Report | null;
  /** How often its agent vanished. */
  losses: number;
}

export const emptyState = (): State => ({
  seq: 0,
  holder: null,
  run: null,
  latestPlan: null,
  plans: new Map(),
  workspaces: new Map(),
  terminals: new Map(),
  conversations: new Map(),
});
