import * as z from "zod";
import { snapshotSchema } from "../git/snapshots.ts";
import { version } from "../system/package.ts";

// What home and a worker say to each other. Orders and reports are queued, in order, until they are taken. Each has a
// number that only grows, by which one that comes twice is passed over.

/** Raise this number when a message changes. */
const PROTOCOL = 1;
export const dialect = (): string => `${version()}+${PROTOCOL}`;

/** A worker's name, which becomes a word in subjects and in streams' and files' names. */
export const nameSchema = z.string().regex(/^[A-Za-z0-9][\w-]{0,39}$/);
const id = z.string().regex(/^[\w-]{1,64}$/);
const texts = z.array(z.string());
const lease = { lease: id };
const terminal = { ...lease, terminal: id };

export const HELLO = "whilly.hello";
export const ROLL_CALL = "whilly.roll";
export const HELLO_MS = 1000;
export const askSubject = (worker: string): string => `whilly.ask.${worker}`;

export const helloSchema = z.object({
  name: nameSchema,
  dialect: z.string().max(50),
  /** Tells a worker from an earlier one of its name, whose files it lacks. */
  instance: id,
  slots: z.int().min(0).catch(0),
  tags: texts.catch([]),
  draining: z.boolean().catch(false),
  /** The programs that it has, agents included, each with its version. */
  versions: z.record(z.string(), z.string().max(100)).catch({}),
  load: z.object({ cpuPercent: z.number(), memoryPercent: z.number(), freeGb: z.number() }).nullable().catch(null),
  /** By home. */
  leases: z.record(z.string(), texts).catch({}),
  agents: z.record(z.string(), z.number()).catch({}),
  /** The worker is carrying an order out, so a lease may be on its way. */
  isBusy: z.boolean().catch(false),
});
export type Hello = z.output<typeof helloSchema>;

const assignment = z.looseObject({});

export const orderSchema = z.discriminatedUnion("type", [
  /** The workspace as it stands at home. Its parcel has what the worker lacks of that, and the local files. */
  z.object({
    type: z.literal("open"),
    ...lease,
    epoch: z.number(),
    name: z.string(),
    folder: z.string(),
    branch: z.string().nullable(),
    base: z.string(),
    backlog: z.string().nullable(),
    snapshot: snapshotSchema,
    /** The last of the worker's that is in it. */
    agreed: snapshotSchema.nullable(),
    settings: z.record(z.string(), z.unknown()),
    git: z.object({
      settings: z.record(z.string(), z.string()),
      shallow: z.string(),
      excludes: z.string(),
      usesLfs: z.boolean(),
    }),
  }),
  z.object({
    type: z.literal("launch"),
    ...terminal,
    role: z.enum(["agent", "check", "setup", "step"]),
    name: z.string(),
    label: z.string(),
    argv: texts,
    env: z.record(z.string(), z.string()),
    writes: texts.optional(),
    hosts: texts.optional(),
    agent: z
      .object({
        mailbox: z.string(),
        files: z.record(z.string(), z.string()),
        adapter: z.object({ name: z.string(), assignment }).optional(),
        /** The files of the person's checkout that its command line names, in base64. */
        programs: z.record(z.string(), z.string()),
      })
      .optional(),
  }),
  z.object({ type: z.literal("post"), ...terminal, path: z.string(), text: z.string() }),
  z.object({
    type: z.literal("paste"),
    ...terminal,
    text: z.string().nullable(),
    mark: z.string(),
    keysFirst: z.string(),
  }),
  z.object({ type: z.literal("permit"), ...terminal, host: z.string() }),
  z.object({ type: z.literal("close"), ...terminal }),
  z.object({ type: z.literal("tear_down"), ...lease }),
  z.object({ type: z.literal("recall"), ...lease }),
]);
export type Order = z.output<typeof orderSchema>;
export type OrderOf<Type extends Order["type"]> = Extract<Order, { type: Type }>;

export const ordersSchema = z.object({ n: z.number(), home: id, order: orderSchema, parcel: id.optional() });

export const endSchema = z.union([
  z.object({ type: z.literal("exited"), code: z.int() }),
  z.object({ type: z.literal("lost") }),
]);

const bytes = { from: z.int().min(0), bytes: z.base64() };

const reportSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("opened"), epoch: z.number() }),
  /** The worker could not take the workspace in, or could not save it. */
  z.object({ type: z.literal("fault"), text: z.string().max(2000) }),
  /** Its parcel has the commits. `foreign` are the repositories in the worktree that hold work of their own. */
  z.object({ type: z.literal("saved"), epoch: z.number(), snapshot: snapshotSchema, foreign: texts }),
  z.object({ type: z.literal("printed"), terminal: id, ...bytes }),
  z.object({ type: z.literal("signalled"), mailbox: id, ...bytes }),
  z.object({ type: z.literal("refused"), terminal: id, hosts: texts }),
  /** `stamp` tells one writing of the file from another. */
  z.object({
    type: z.literal("wrote"),
    mailbox: id,
    file: z.enum(["result", "stopped"]),
    epoch: z.number(),
    stamp: z.string(),
    text: z.string(),
  }),
  z.object({ type: z.literal("ended"), terminal: id, end: endSchema }),
  z.object({ type: z.literal("closed"), terminal: id }),
  /** What its agent wrote beside its work is in the commit `kept`, which its parcel has, or else `left` there. */
  z.object({
    type: z.literal("released"),
    kept: z.object({ commit: snapshotSchema.shape.commit, what: z.string().max(1000) }).optional(),
    left: z.object({ folder: z.string(), reason: z.string().max(1000) }).optional(),
  }),
]);
export type WorkerReport = z.output<typeof reportSchema>;

export const reportsSchema = z.object({
  n: z.number(),
  instance: id,
  parts: z.array(z.object({ ...lease, reports: z.array(reportSchema) })),
  parcel: id.optional(),
});

/** A question is not queued: it is answered at once or never. */
export const questionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("hello") }),
  z.object({ type: z.literal("drain"), draining: z.boolean() }),
  z.object({ type: z.literal("has"), program: z.string() }),
  z.object({ type: z.literal("look"), terminal: id }),
  z.object({ type: z.literal("allow"), terminal: id, text: z.string() }),
  /** With a `size`, the pane is given that. `since` is the mark of the picture that the asker has. */
  z.object({
    type: z.literal("picture"),
    terminal: id,
    since: z.string(),
    size: z.object({ columns: z.int().min(10).max(1000), rows: z.int().min(2).max(500) }).optional(),
  }),
  z.object({
    type: z.literal("type"),
    terminal: id,
    typing: z.union([z.object({ keys: z.string().min(1) }), z.object({ paste: z.string().min(1) })]),
  }),
]);
export type WorkerQuestion = z.output<typeof questionSchema>;

/** The next number. It is a time, so that it still grows when the record of the last has been lost. */
export const after = (last: number): number => Math.max(last + 1, Date.now());
