import type { AgentRequest, RequestAnswer } from "../core/requests.ts";
import type { Reach } from "./sandbox.ts";
import type { Signal, Spend } from "./signal.ts";

export type Permissions = "read" | "edits" | "all";

/**
 * Teaches whilly one coding agent's command line. `drive` runs in the agent's pane, in a process of its own, so it
 * goes on reporting while no controller is running.
 */
export interface Adapter {
  /** As a person calls it, such as "Claude Code". */
  title: string;
  /** The npm package that installs it, if one does. */
  package?: string;
  /** What whilly uses of it that older releases lack. */
  features: Record<string, Feature>;
  /** The first and last releases that the agents' contract has passed on. Without them its version is not asked. */
  tested?: { oldest: string; newest: string };
  /** What a person does about a rejected key, as a sentence. */
  loginFix: string;
  /** False for one that only counts tokens, so that its cost comes from `prices`. */
  tellsCost: boolean;
  /** The model id as this agent spells it. */
  normalModel(id: string): string;
  /** How whilly's later messages reach it when it is interactive. */
  typing: TypingMethod;
  /** What its screen asks for before it has signalled `ready`, as a sentence; null if it cannot tell. */
  describeDialog(screen: string): string | null;
  /** What it needs within a sandbox, besides its program. `root` is the person's checkout. */
  reach(root: string): Reach;
  /**
   * For an agent whose dialog takes an answer only as keys: those keys, if the screen shows that very request, or else
   * null. The controller types them. A denial ends its turn, and whilly's next message says why.
   */
  answerKeys?(screen: string, answer: RequestAnswer): string | null;
  /** For an agent that cannot be held to everything. */
  fitness?(demands: Demands): Fitness;
  /** Runs the agent to its end, signalling as it goes, and returns the exit code. */
  drive(bridge: Bridge): Promise<number>;
}

/** What the settings and an agent file rely on. */
export interface Demands extends Pick<Assignment, "permissions" | "tools" | "denyPatterns"> {
  hasBudget: boolean;
}

export interface Fitness {
  /** Why it may not run under these demands, and the fix. */
  refusal?: string;
  /** What its user should know before it starts. */
  notice?: string;
}

/** An `[agents.*]` table for the Agent Client Protocol. An empty `command` is the preset's own. */
export interface AcpTable {
  command: string[];
  preset?: string;
  asks?: boolean;
  tokens?: "turn" | "total" | "none";
}

/** Where the bridge finds an adapter that does not come with whilly. `plugin` is a module's URL. */
export type AdapterOrigin = { table: AcpTable } | { plugin: string; root: string };

export interface Feature {
  /** As it reads after "whilly needs" or "lacks". */
  name: string;
  /** The release that brought it. */
  since: string;
  /**
   * Makes it optional: what its user loses in an older release, as a clause, or null for nothing. Whatever holds the
   * shell guard, permissions or a budget is never optional.
   */
  without?: string | null;
}

export type TypingMethod =
  /** They go to `Bridge.onMessage`, and the adapter delivers them without touching the input box. */
  | { by: "adapter" }
  /** They are pasted into the pane and submitted. */
  | {
      by: "paste";
      /** Control characters to send first, such as "\x13" for Ctrl-S. */
      keysFirst?: string;
      /** Keeps the input box from taking any of the text as a command. */
      asLiteral?(text: string): string;
      /** A person's unsent text in the box, or null. `screen` has its colour escapes. A paste waits while there is any. */
      draftIn?(screen: string): string | null;
    };

/** What one launch is to do. */
export interface Assignment {
  /** The executable's path, and what its `--version` printed. */
  program: string;
  version: string;
  /** Interactive shows the agent's own interface and stays open. Headless does one turn and exits. */
  interactive: boolean;
  /** Nobody is at its pane. What would need a permission is refused, as it always is when headless. */
  unattended: boolean;
  model: string | null;
  /** `edits` allows file edits in the worktree, local git, `checks` and `allow`. `read` allows `checks`, and no edit. */
  permissions: Permissions;
  /**
   * An agent file's `tools`, in Claude Code's spelling: `Read`, `Edit`, `Bash(pytest*)`. No other may be used. A
   * command that a pattern names is allowed as by `allow`; nothing else goes beyond `permissions`. Null is no such list.
   */
  tools: string[] | null;
  /** Whole shell command lines. */
  checks: string[];
  /** Commands that may run with any further arguments, such as "npm install". */
  allow: string[];
  /** The user's regular expressions for the shell guard, which holds under any `permissions`. They ignore case. */
  denyPatterns: string[];
  /** A server that is already running, for an agent that can attach to one. */
  serverUrl: string | null;
  /** The id from an earlier `session` signal. If it cannot be continued, start afresh with the whole prompt. */
  session: string | null;
  origin?: AdapterOrigin;
}

/** An adapter's side of whilly. The current folder is the task's worktree. */
export interface Bridge extends Assignment {
  /** The whole task, for a new conversation. If what it is to hear is empty, an interactive agent only opens. */
  prompt: string;
  /** All that a continued `session` needs to hear. */
  followUp: string;
  /** A private folder that lasts as long as the conversation, across relaunches. */
  folder: string;
  /** A limit on money holds, so each call's cost should be signalled before the call after next. */
  underBudget: boolean;
  /** The text itself if it fits a command line, else a sentence that names a file in `folder` that holds it. */
  asArgument(text: string): string;

  signal(signal: Signal): void;
  /**
   * Signals the growth of a running total, which is remembered across relaunches. A fall only moves the mark. A total
   * without `calls` stands for no call.
   */
  meter(name: string, total: Spend): void;
  /** Prints progress in a headless agent's pane. */
  show(text: string): void;

  /** Runs `program` on the pane's terminal. Resolves to its exit code, 128 + n for a signal. `stop` ends it. */
  runOnTerminal(args: string[], env?: Record<string, string>, stop?: AbortSignal): Promise<number>;
  /** Runs `program` with `input` as its stdin, passing on each JSON line that it prints. Other output is shown. */
  runPiped(
    args: string[],
    how: { input: string | ((pipe: Pipe) => void); env?: Record<string, string>; onLine(json: unknown): void },
  ): Promise<{ code: number; stderr: string }>;
  /**
   * Passes on each JSON line that is appended to the file, from `offset` on. The file need not exist yet. Whatever
   * is unread when a program ends is read before its promise resolves. Returns the way to read at once.
   */
  follow(path: string, onLine: (json: unknown) => void, offset?: number): () => void;
  /** For `typing.by = "adapter"`: hands over each later message once, in order. */
  onMessage(deliver: (text: string) => Promise<void>): void;
  /** Calls `act` once, if this request is answered from outside the pane. Returns the way to stop waiting for that. */
  onAnswer(request: AgentRequest, act: (answer: RequestAnswer) => void): () => void;
}

/** Given to an `input` that is a function, for a program that is spoken to while it runs. */
export interface Pipe {
  write(text: string): void;
  /** Closes its stdin. Anything written later is dropped. */
  end(): void;
  /** Sends it SIGTERM. */
  stop(): void;
}
