import type { Message } from "../core/messages/message.ts";
import type { WorkspaceState } from "../core/state.ts";
import type { Assignment } from "./adapter.ts";

/** One that tasks can be placed on. This machine is one too, unless the settings leave it out. */
export interface Machine {
  name: string;
  tags: string[];
  /** The slots that no other repository's run has taken. */
  slots: number;
  /** Why it takes no new task. */
  whyNot: Message | null;
}

/** A workspace, as it is to be on a worker. */
export interface Shipment {
  workspace: WorkspaceState;
  settings: Record<string, unknown>;
}

/** What a worker needs to start an agent, whose program it has to find by itself. */
export type PortableCommand =
  | { argv: string[] }
  /** `argv` is the command of the agent's own table, if that has one. */
  | { argv: string[]; adapter: string; assignment: Omit<Assignment, "program" | "version"> };

/** Has a terminal opened in a worker's copy of the workspace, and not here. */
export interface Elsewhere {
  lease: string;
  agent?: { mailbox: string; command: PortableCommand };
  writes?: string[];
  hosts?: string[];
}

/**
 * The machines that agents work on. Every workspace stays at home, where all of whilly's git is done. A worker has a
 * copy of it under a lease, and `World.host` and `World.disk` reach the terminals and mailboxes there.
 */
export interface Fleet {
  machines(): Machine[];
  /** Why there may be more than those: the server cannot be reached. */
  readonly outage: Message | null;
  /** The workers have yet to have their time to answer. */
  readonly isGathering: boolean;
  /** False too until the machine has said. */
  hasAgent(machine: string, agent: string): boolean;
  /** Whether nothing has been heard of it lately. */
  isSilent(machine: string): boolean;
  /** Whether it has been silent beyond the grace, or no longer has the lease. */
  isLost(machine: string, lease?: string): boolean;
  /** Queues the lent workspace as it stands. Returns the local files that its worker may not have. */
  send(shipment: Shipment): Promise<string[]>;
  /** True once the worker has all that was sent. Throws if it could not take that. */
  hasArrived(lease: string): boolean;
  /** Brings the last that its worker has saved into the workspace. Returns the repositories there that cannot travel. */
  takeIn(lease: string): Promise<string[]>;
  tearDown(lease: string): void;
  /** Call it on each tick. It recalls the leases that the journal no longer has. */
  tend(): void;
  /** Whether the workers that can be reached have done all that was asked of them. */
  readonly isSettled: boolean;
  /** Nobody has set `max_parallel`, so the machines' slots are the only limit. */
  readonly setsParallelism: boolean;
}

/** The worker that a command was to run on has gone. */
export class WorkerLost extends Error {}
