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

export const REPORT_STATUSES = ["complete", "partial", "failed", "blocked", "human_loop"] as const;

/** What an agent or a person says about one turn. */
export interface Report {
  status: (typeof REPORT_STATUSES)[number];
  message: string;
}

export interface Usage {
  costUsd: number | null;
  inputTokens: number;
  outputTokens: number;
}

/** Why a task wants a person. */
export interface Need {
  kind: "question" | "permission" | "dialog" | "limit" | "handoff" | "bad_result" | "blocked" | "decision" | "fault";
  text: string;
}
