export const STATUSES = [
  "pending",
  "in_progress",
  "done",
  "merged",
  "failed",
  "skipped",
  "blocked",
  "human_loop",
] as const;
export type Status = (typeof STATUSES)[number];

export const isLanded = (status: Status): boolean => status === "done" || status === "merged";

/** A task as its backlog describes it, whatever the format. */
export interface TaskSpec {
  id: string;
  title: string;
  description: string;
  /** Lower starts first. */
  priority: number;
  phase: string;
  dependencies: string[];
  keyFiles: string[];
  criteria: string[];
  /** Prompt text only: whilly never runs these. */
  testSteps: string[];
  requirement: string;
  agent: string | null;
  model: string | null;
  /** Run after the checks in the settings, for this task alone. */
  checks: string[];
}

export interface Check {
  name: string;
  command: string;
}

/** One run of one check. */
export interface CheckResult {
  name: string;
  /** In the task's worktree, on the merged tree in the landing queue, or because a person asked. */
  place: "worktree" | "queue" | "asked";
  passed: boolean;
  /** Such as "exited with code 1". */
  ending: string;
  tookMs: number;
  log: string;
}

export const REPORT_STATUSES = ["complete", "partial", "failed", "blocked", "human_loop"] as const;

/** What an agent or a person says about one turn. */
export interface Report {
  status: (typeof REPORT_STATUSES)[number];
  message: string;
  /** A failure that another attempt cannot mend. */
  final?: boolean;
}

export interface Usage {
  costUsd: number | null;
  inputTokens: number;
  outputTokens: number;
}

/** Why a task wants a person. */
export interface Need {
  kind:
    | "question"
    | "permission"
    | "dialog"
    | "draft"
    | "stalled"
    | "limit"
    | "auth"
    | "handoff"
    | "bad_result"
    | "blocked"
    | "decision"
    | "fault";
  text: string;
  /** A question in a dialog, which any message would answer. */
  modal?: boolean;
  /** A question from an agent that has exited. It parks the task until someone answers. */
  parked?: boolean;
}

/** Something that cut a turn short through no fault of the agent's. It costs no attempt. */
export type Setback = { kind: "limit" | "transient"; untilMs: number } | { kind: "auth" };

/** Something for the agent to hear after its opening prompt. All but a `steer` are whilly's own. */
export interface Message {
  id: string;
  kind: "steer" | "feedback" | "nudge" | "continue";
  text: string;
}
