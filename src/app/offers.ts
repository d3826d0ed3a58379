import { openBacklog } from "../backlog/open.ts";
import { preview } from "../controller/preview.ts";
import { UserError } from "../core/errors.ts";
import { planAt, statusOf, tasksOf } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { isLanded, type Status } from "../core/task.ts";
import { knownBacklogs } from "../project/arguments.ts";
import { isPipelineFile } from "../project/sources.ts";

/** A backlog that could be run. */
export interface RunnableBacklog {
  path: string;
  readable: boolean;
  /** How many of its tasks are neither landed, failed nor skipped. */
  open: number;
  /** Its counts, or why it is unreadable. */
  remark: string;
}

/** The backlogs as a run would find them. Their edits are folded into this copy of the state only. */
export async function offersIn(root: string, state: State): Promise<RunnableBacklog[]> {
  const offers: RunnableBacklog[] = [];
  for (const path of knownBacklogs(root, state)) {
    try {
      // Only a run asks a pipeline's source, which may be slow or cost something.
      const plan = isPipelineFile(root, path) && planAt(state, path);
      const known = plan && tasksOf(plan).map((task) => ({ status: statusOf(task), leftOut: task.leftOut }));
      const tasks = known || (await preview(root, openBacklog(root, path), state, {})).tasks;
      offers.push(
        offerOf(
          path,
          tasks.flatMap(({ status, leftOut }) => (leftOut ? [] : status)),
        ),
      );
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      offers.push({ path, readable: false, open: 0, remark: `unreadable: ${error.message}` });
    }
  }
  return offers;
}

function offerOf(path: string, statuses: Status[]): RunnableBacklog {
  const withStatus = (wanted: Status) => statuses.filter((status) => status === wanted).length;
  const done = statuses.filter(isLanded).length;
  const failed = withStatus("failed");
  const skipped = withStatus("skipped");
  const open = statuses.length - done - failed - skipped;
  const counts = [`${open} open`, `${done} done`, failed && `${failed} failed`, skipped && `${skipped} skipped`];
  return { path, readable: true, open, remark: counts.filter(Boolean).join(", ") };
}
