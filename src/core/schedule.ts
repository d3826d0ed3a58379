import { posix } from "node:path";
import { EXIT } from "./errors.ts";
import { isLanded, type Status, type TaskSpec } from "./task.ts";

export interface Schedulable {
  spec: Pick<TaskSpec, "id" | "priority" | "phase" | "dependencies" | "keyFiles">;
  status: Status;
  /** The task holds a slot. */
  working: boolean;
  /** Handoffs have slots of their own, so that a person is never kept waiting by the agents. */
  byPerson: boolean;
  /** Something outside the backlog keeps it from starting, so its slot goes to another. */
  held?: boolean;
  /** How many open tasks are in the longest chain that starts with it. */
  chain?: number;
  /** It would start on the work of these tasks, so their key files are no obstacle. */
  holds?: string[];
}

/**
 * The tasks to start now, from candidates in backlog order: dependencies landed, then priority, phase, the
 * longest chain and that order, with overlapping key files kept apart.
 */
export function schedule<T extends Schedulable>(schedulables: T[], maxParallel: number): T[] {
  const free = { agents: maxParallel, people: maxParallel };
  const lane = (task: Schedulable) => (task.byPerson ? "people" : "agents");
  for (const task of schedulables) if (task.working) free[lane(task)]--;

  const statuses = new Map(schedulables.map(({ spec, status }) => [spec.id, status]));
  const claimants = schedulables.filter(({ status }) => status === "in_progress");
  const ready = schedulables
    .filter((task) => task.status === "pending" && !task.held && free[lane(task)] > 0)
    .filter((task) => waitsFor(task.spec, (id) => statuses.get(id)).length === 0)
    .sort(byRank);

  return ready.filter((task) => {
    if (free[lane(task)] <= 0) return false;
    const claimed = claimants.flatMap(({ spec }) => (task.holds?.includes(spec.id) ? [] : spec.keyFiles));
    if (sharedKeyFile(task.spec.keyFiles, claimed)) return false;
    claimants.push(task);
    free[lane(task)]--;
    return true;
  });
}

/** The task's dependencies that have yet to land. One that the plan does not have never lands. */
export const waitsFor = (
  { dependencies }: Pick<TaskSpec, "dependencies">,
  statusOf: (id: string) => Status | undefined,
): string[] => [...new Set(dependencies)].filter((id) => !isLanded(statusOf(id) ?? "pending"));

/** The first of these key files that keeps their task from running beside one with the `others`. */
export const sharedKeyFile = (keyFiles: string[], others: string[]): string | undefined =>
  keyFiles.find((file) => others.some((other) => overlaps(claimOf(file), claimOf(other))));

const overlaps = (a: string, b: string): boolean => a.startsWith(b) || b.startsWith(a);

/** A key file as a prefix that ends in a slash. A pattern claims the folder before its first wildcard. */
function claimOf(keyFile: string): string {
  const fixed = keyFile.replaceAll("\\", "/").replace(/[^/]*[*?].*$/, "");
  return posix.normalize(`/${fixed}/`);
}

export const byRank = (a: Pick<Schedulable, "spec" | "chain">, b: Pick<Schedulable, "spec" | "chain">): number =>
  byUrgency(a.spec, b.spec) || (b.chain ?? 0) - (a.chain ?? 0);

let collator: Intl.Collator | undefined;

/** Priority first, then phase, where "Phase 2" comes before "Phase 10". */
export function byUrgency(a: Schedulable["spec"], b: Schedulable["spec"]): number {
  if (a.priority !== b.priority || a.phase === b.phase) return a.priority - b.priority;
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(a.phase, b.phase);
}

interface Concluded extends Pick<Schedulable, "spec" | "status"> {
  /** The Decision Gate has skipped it. */
  refused?: boolean;
  landedInRun?: boolean;
}

/**
 * How a run ends once nothing works and nothing can start. `waitsOnPerson` means that a person could still set
 * something going: a task is blocked, wants a decision, or stands behind a skipped one, or the Decision Gate has
 * refused tasks and the run has landed none.
 */
export function conclude(schedulables: Concluded[]): {
  exitCode: number;
  waitsOnPerson: boolean;
} {
  const withStatus = (...statuses: Status[]) => schedulables.filter((task) => statuses.includes(task.status));
  const skipped = new Set(withStatus("skipped").map((task) => task.spec.id));
  const allRefused = schedulables.some((task) => task.refused) && !schedulables.some((task) => task.landedInRun);
  const waitsOnPerson =
    allRefused ||
    withStatus("blocked", "human_loop").length > 0 ||
    withStatus("pending").some((task) => task.spec.dependencies.some((id) => skipped.has(id)));
  if (withStatus("failed").length > 0) return { exitCode: EXIT.failed, waitsOnPerson };
  return { exitCode: waitsOnPerson ? EXIT.waiting : EXIT.ok, waitsOnPerson };
}
