import { FileSource } from "../backlog/file-source.ts";
import { editsOf } from "../controller/backlog-sync.ts";
import { UserError } from "../core/errors.ts";
import { evolve } from "../core/fold.ts";
import { statusOf, tasksOf } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { isLanded, type Status } from "../core/task.ts";
import { openGit } from "../git/repository.ts";
import { knownBacklogs } from "./arguments.ts";

/** A backlog that could be run. */
export interface Offer {
  path: string;
  readable: boolean;
  /** How many of its tasks are neither landed, failed nor skipped. */
  open: number;
  /** Its counts, or why it is unreadable. */
  remark: string;
}

/** The backlogs as a run would find them. Their edits are folded into this copy of the state only. */
export async function offersIn(root: string, state: State): Promise<Offer[]> {
  const offers: Offer[] = [];
  for (const path of knownBacklogs(root, state)) {
    try {
      offers.push(offerOf(path, await statusesIn(root, path, state)));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      offers.push({ path, readable: false, open: 0, remark: `unreadable: ${error.message}` });
    }
  }
  return offers;
}

async function statusesIn(root: string, path: string, state: State): Promise<Status[]> {
  const source = new FileSource(root, path);
  const { tasks } = source.read();
  const plan = [...state.plans.values()].find((known) => known.path === path);
  if (!plan) return tasks.map(({ status }) => status);
  for (const event of await editsOf(plan, tasks, source, openGit(root))) evolve(state, { ...event, seq: 0, atMs: 0 });
  return tasksOf(plan).map(statusOf);
}

function offerOf(path: string, statuses: Status[]): Offer {
  const withStatus = (wanted: Status) => statuses.filter((status) => status === wanted).length;
  const [done, failed, skipped] = [statuses.filter(isLanded).length, withStatus("failed"), withStatus("skipped")];
  const open = statuses.length - done - failed - skipped;
  const counts = [`${open} open`, `${done} done`, failed && `${failed} failed`, skipped && `${skipped} skipped`];
  return { path, readable: true, open, remark: counts.filter(Boolean).join(", ") };
}
