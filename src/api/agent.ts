import type { Mailbox } from "../core/events.ts";
import type { Check, Need, Report, Usage } from "../core/task.ts";

/** Something that an agent has told whilly, in whilly's terms. */
export type Signal =
  | { type: "ready" }
  | { type: "working" }
  | { type: "waiting"; need: Need }
  | { type: "usage"; usage: Usage }
  | { type: "report"; report: Report };

export interface Briefing {
  taskId: string;
  /** The whole prompt. It is also in `mailbox.prompt`. */
  prompt: string;
  mailbox: Mailbox;
  /** The task's worktree. */
  cwd: string;
  backlogPath: string;
  model: string | null;
  checks: Check[];
}

interface AgentBase {
  /** Throws a `UserError` that names the fix when this agent cannot work here. Called before anything starts. */
  preflight(): Promise<void>;
  /** The closing paragraph of each prompt, which says how to report a result. */
  howToReport(taskId: string, mailbox: Mailbox): string;
}

/** A program that works in a terminal. */
export interface ProgramAgent extends AgentBase {
  type: "program";
  /** It stays open after a result, and later turns are pasted into it. */
  interactive: boolean;
  command(briefing: Briefing): string[];
  /** Reads one JSON line of the signal file. Lines that it does not know give nothing. */
  readSignal(line: unknown): Signal[];
  /** The result that an exit with code 0 stands for, judged by the output; null if none. */
  readOutput?(output: string, prompt: string): Report | null;
  /** Set by an agent that signals `ready`. Until then, this says what its screen asks for, if it can tell. */
  describeDialog?(screen: string): string | null;
  /** tmux key names to press before a paste. */
  keysBeforePaste?: string[];
}

/** A person, or anything else that works without a terminal and answers through the mailbox. */
export interface PersonAgent extends AgentBase {
  type: "person";
  /** The folder for this task's mailbox. */
  folder(taskId: string): string;
  /** Files to put beside the prompt, by name. */
  files(briefing: Briefing, nowMs: number): Record<string, string>;
}

export type Agent = ProgramAgent | PersonAgent;
