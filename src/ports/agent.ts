import type { Check, Report } from "../core/task.ts";
import type { Adapter, Permissions, TypingMethod } from "./adapter.ts";
import type { PortableCommand } from "./fleet.ts";
import type { Reach } from "./sandbox.ts";
import type { Role } from "./step.ts";

/** The files in a conversation's folder. The agent writes `result`, `signals` and `stopped`, and whilly the rest. */
export interface Mailbox {
  folder: string;
  /** The whole task, and all that an agent that continues its session needs to hear. */
  prompt: string;
  followUp: string;
  result: string;
  signals: string;
  /** A folder, made empty before each launch, with a file for each request that is answered from outside the pane. */
  answers: string;
  /** What a built-in agent may still spend, and its note that it has stopped for that. */
  allowance: string;
  stopped: string;
}

export interface Briefing {
  taskId: string;
  /** The whole prompt. It is also in `mailbox.prompt`. */
  prompt: string;
  mailbox: Mailbox;
  /** The task's worktree. */
  cwd: string;
  backlogPath: string;
  model: string | null;
  /** From the agent's last `session` signal in this conversation. */
  session: string | null;
  checks: Check[];
  /** From an agent file. Null leaves it to the settings. */
  permissions: Permissions | null;
  /** In Claude Code's spelling, such as `Read` or `Bash(pytest*)`. Null is all that the permissions allow. */
  tools: string[] | null;
  /** Nobody is there to give a permission. */
  unattended: boolean;
}

interface AgentBase {
  /**
   * Throws a `UserError` that names the fix when this agent cannot work here. Called before anything starts. If it can
   * work, but its user should know something, that is the result.
   */
  preflight(): Promise<string | undefined>;
  /** The closing paragraph of each prompt, which says how to report a result. */
  howToReport(taskId: string, mailbox: Mailbox): string;
  /** The same for a question, if that differs. */
  howToAnswer?: string;
}

/** A program that works in a terminal. */
export interface ProgramAgent extends AgentBase {
  type: "program";
  /** It stays open after a result, and later messages reach it by `typing`. */
  interactive: boolean;
  typing: TypingMethod;
  command(briefing: Briefing): Promise<string[]>;
  /** For one whose `command` is of no use on another machine. */
  portable?(briefing: Briefing): PortableCommand;
  /** The agent runs a plugin's code, which no worker loads. */
  staysHome?: boolean;
  reach?(): Reach;
  /** Throws a `UserError` if it cannot be held to this role under the settings. Otherwise as `preflight`. */
  checkRole?(role: Role): string | undefined;
  /** The result that an exit with code 0 stands for, judged by the output; null if none. */
  readOutput?(output: string, prompt: string): Report | null;
  /** Set by an agent that can be relied on to signal `ready`, `prompted` and `working`. */
  watched?: Pick<Adapter, "describeDialog" | "answerKeys" | "loginFix" | "tellsCost">;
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

/** Finds an agent by name, in any letter case. Throws a `UserError` that lists the choices. */
export type AgentLookup = (name: string, mode?: { headless?: boolean; attended?: boolean }) => Agent;
