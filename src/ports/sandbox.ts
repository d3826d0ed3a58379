import type { Launch } from "./host.ts";

/** What one agent needs of the person's, within a sandbox. Paths are absolute, and need not exist. */
export interface Reach {
  /** The agent's program, and any other file that it only reads. */
  programs?: string[];
  /** The folders that it writes, with its conversations. Each repository's sandbox has its own in their place. */
  folders?: string[];
  /** The `folders` that are empty at each launch. */
  fleeting?: string[];
  /** The person's settings, which it can read. They can name its model's address and the variable with its key. */
  settings?: string[];
  /** Settings in JSON or TOML that it writes its trust answers into, under `projects`. It gets a copy. */
  trust?: string[];
  /** The files that the agent may write, to renew its login. */
  logins?: string[];
  /** Its own variables, which it gets even if they are secrets. */
  variables?: RegExp;
  /** Where its models usually are. */
  hosts?: string[];
}

export interface Confined extends Pick<Launch, "id" | "argv" | "cwd" | "env"> {
  role: Launch["role"];
  agent?: { mailbox: string; reach: Reach };
  /** Further folders that it may write. */
  writes?: string[];
  /** Further hosts that a person has permitted it. */
  hosts?: string[];
}

/** Keeps what whilly runs for a task within that task. */
export interface Sandbox {
  /** The program that runs this one within the walls. */
  enclose(program: Confined): Promise<Pick<Launch, "argv" | "cwd" | "env">>;
  /** From now on, every git that works in this linked worktree is confined too. */
  confine(worktree: string): Promise<unknown>;
  /** Puts what has been committed in this worktree on its branch, where it outlasts the worktree. */
  bringHome(worktree: string): Promise<void>;
  /** Lets a program that is running reach one more host. */
  permit(id: string, host: string): void;
  /** The hosts that it has been refused, as `sandbox_hosts` spells them. */
  refusedTo(id: string): string[];
  /** For when the program has ended. */
  release(id: string): void;
}
