import type { Status, TaskSpec } from "../core/task.ts";

/** An issue or a ticket as a task of whilly's JSON. No key here can name a command, a check or an agent. */
export interface ImportedTask {
  id: string;
  phase: string;
  category: string;
  priority: string;
  description: string;
  dependencies: string[];
  key_files: string[];
  acceptance_criteria: string[];
  test_steps: string[];
  /** Its address. A later import knows it by this. */
  prd_requirement: string;
  github_issue?: number;
  github_url?: string;
  jira_key?: string;
  jira_url?: string;
  repo_target_id?: string;
}

export interface Import {
  /** The plan's keys beside `tasks`. */
  head: Record<string, unknown>;
  tasks: ImportedTask[];
}

/** What is said on an issue when its task's work is ready, or it is refused. All of it is plain text, for the tracker to escape. */
export interface Note {
  /** Goes into the comment, so that it is found again after a crash. Letters and digits only. */
  key: string;
  headline: string;
  /** The pull request's address. */
  url: string | null;
  /** What the agent reported. */
  report: string;
  facts: string[];
}

/**
 * A place where tasks are shown moving. What is turned off is left out. Each call is safe to repeat, tries once, and
 * throws a `ServiceError`.
 */
export interface Tracker {
  name: string;
  /** What it calls this task's issue, ticket or card; null if there is none. */
  refOf(task: TaskSpec): string | null;
  /** `stage` is where a task in progress has got to, if its pipeline has stages. */
  move?(ref: string, status: Status, stage?: string): Promise<void>;
  /** The column or status that it is in now, by which a move that a person has made is noticed. */
  placeOf?(ref: string): Promise<string>;
  /** Marks it as refused by the gate, or as ready again. */
  label?(ref: string, refused: boolean): Promise<void>;
  comment?(ref: string, note: Note): Promise<void>;
  close?(ref: string): Promise<void>;
}
