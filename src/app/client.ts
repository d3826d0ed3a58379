import type { State } from "../core/state.ts";
import { duration } from "../core/text.ts";
import { requireRoot } from "../git/discover.ts";
import { readState } from "../journal/reader.ts";
import type * as Prompt from "../terminal/prompt.ts";

/** Whoever calls a command or a query: the command line, the panel or the browser. */
export interface Client {
  /** A folder in the project. */
  folder: string;
  /** Hears what there is to say before the reply. */
  tell(text: string): void;
  /** Shows one line in place of the last. Only a terminal has it. */
  tick?(line: string): void;
  /** Set if a person can be asked. */
  prompt?: typeof Prompt;
  /** The client lives long, so with no run going a command is carried out by a process of its own. */
  apart?: boolean;
  /** How wide a reply may be, if that is not the terminal's width. */
  columns?: number;
}

/** What a command comes to. */
export interface Reply<Data = unknown> {
  text: string;
  data?: Data;
  /** 0 if left out. */
  exitCode?: number;
  /** The text says why it was not done. */
  refused?: boolean;
  /** Side remarks, which the data holds too. */
  notes?: string[];
  /** What to do next. */
  advice?: string[];
}

/** Which plan or task is meant. With no plan it is the latest. */
export interface Target {
  plan?: string;
}
export type TaskTarget = Target & { id: string };

/** The settings that the client gives, by their own names. */
export interface WithFlags {
  flags: Record<string, unknown>;
}

export type Opened = Client & { root: string; state: State };

/** The client's project, as its journal has it now. */
export function open(client: Client): Opened {
  const root = requireRoot(client.folder);
  return { ...client, root, state: readState(root) };
}

export const tellNote = ({ tell }: Client, text: string): void => tell(`Note: ${text}`);

export const tellWaiting =
  ({ tell }: Client) =>
  (why: string, ms: number): void =>
    tell(`${why} Waiting ${duration(ms)}.`);
