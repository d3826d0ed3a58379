import type { AgentRequest } from "../core/requests.ts";

/**
 * One line of a signal file. Every agent tells whilly about itself in these, whether it writes them itself or an
 * adapter does so for it.
 */
export type Signal =
  /** The agent is past its start-up dialogs. */
  | { type: "ready" }
  /** The agent's own name for this conversation, which a relaunch is given to continue. */
  | { type: "session"; id: string }
  /** The agent is at work: a sign of life, which also ends any wait. */
  | { type: "working" }
  /** A message has entered the conversation: the opening prompt, a later one of whilly's, or a person's. */
  | { type: "prompted"; text: string }
  /**
   * It waits for a person. A `question` takes a typed answer, and a `choice` is a question in a dialog. whilly sends
   * nothing by itself into a `choice`, and nothing at all into a `permission`. A `request` stands for the text of a
   * `permission` that can also be answered through the mailbox.
   */
  | { type: "waiting"; text: string; kind?: "question" | "choice" | "permission"; request?: AgentRequest }
  /** The model has ended its turn normally, with this final message. whilly looks in it for a result. */
  | { type: "finished"; text: string }
  | ({ type: "usage" } & Spend)
  /** How much of a subscription's quota is used, by anyone, in one of its windows, such as "five_hour". */
  | { type: "quota"; used_percent: number; window?: string; resets_at?: string }
  /** The turn was cut short by a usage limit. */
  | { type: "limit"; resets_at?: string }
  /**
   * The turn was cut short by the model's service. `transient` may pass by itself (429, 5xx, no network); `auth`
   * needs a person (a bad key, no credit, an unknown model).
   */
  | { type: "error"; kind: "auth" | "transient"; text: string }
  /** With nobody to ask, the agent was refused this command or tool. `unlisted` is by its file's `tools`. */
  | { type: "refused"; text: string; unlisted?: boolean }
  /** The shell guard found a danger in this command of the agent's. Unless it was `blocked`, it is only a warning. */
  | { type: "guarded"; text: string; rule: string; blocked: boolean };

/** An adapter signals `working` no more often than this. */
export const SIGN_OF_LIFE_MS = 5000;

/** The fields of a `Spend` that add up. */
export const AMOUNTS = ["cost_usd", "input_tokens", "cached_tokens", "output_tokens", "calls"] as const;

/** An increment. With no `cost_usd` the tokens are priced from the settings by `model`, or the cost is unknown. */
export interface Spend {
  cost_usd?: number;
  /** Without the cached ones. */
  input_tokens?: number;
  cached_tokens?: number;
  /** With any reasoning. */
  output_tokens?: number;
  model?: string;
  /** How many calls to the model this stands for. In a `usage` line that does not say, one. */
  calls?: number;
}
