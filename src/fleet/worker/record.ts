import * as z from "zod";
import { snapshotSchema } from "../../git/snapshots.ts";

const terminalSchema = z.object({
  role: z.string(),
  /** The name of the mailbox's folder. */
  mailbox: z.string().optional(),
  isStarted: z.boolean(),
  /** The files that differed from the commit before a set-up command. */
  before: z.array(z.string()).optional(),
  /** `printed`, `refused` and `hasEnded` are what home has been told. */
  printed: z.number(),
  refused: z.array(z.string()),
  hasEnded: z.boolean(),
  /** Home has asked for its end. */
  isClosing: z.boolean(),
});
export type TerminalRecord = z.output<typeof terminalSchema>;

/** All that a worker's process must find again of one lease. */
export const replicaSchema = z.object({
  lease: z.string(),
  folder: z.string(),
  branch: z.string().nullable(),
  /** The worktree at home, which prompts name. */
  homeFolder: z.string(),
  base: z.string(),
  backlog: z.string().nullable(),
  settings: z.record(z.string(), z.unknown()),
  ports: z.array(z.number()),
  /** The last sending that is in it, and the last that home has been told of. */
  epoch: z.number(),
  confirmed: z.number(),
  /** The last snapshot that home has, and the commits by which a pack is kept small. */
  shared: snapshotSchema.nullable(),
  has: z.array(z.string()),
  large: z.array(z.string()),
  localFiles: z.array(
    z.object({ path: z.string(), origin: z.enum(["copy", "setup", "check"]), digest: z.string().nullable() }),
  ),
  /** What went wrong, until home has been told. */
  fault: z.string().nullable(),
  isSetUp: z.boolean(),
  isRecalled: z.boolean(),
  /** What is to become of the worktree, once home has been told that it is released. */
  fate: z.enum(["remove", "leave"]).optional(),
  terminals: z.record(z.string(), terminalSchema),
  /** By their folder's name: where that is at home, and how much of the signals home has. */
  mailboxes: z.record(z.string(), z.object({ home: z.string(), signalled: z.number() })),
});
export type ReplicaRecord = z.output<typeof replicaSchema>;
