import { messageOf } from "../../core/errors.ts";
import { ownedBy, taskOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import type { Job } from "../../ports/job.ts";
import type { Parts } from "../parts.ts";

/** The key of the job. */
export const CLEAN_UP = "clean-up";

/** Starts a clean-up for each task that has ended and still has terminals, conversations or a spent worktree. */
export function cleanUpEnded(parts: Parts): void {
  const { state } = parts.journal;
  const spent = [...state.workspaces.values()].filter((workspace) => parts.workspaces.isSpent(workspace));
  for (const leftover of [...state.terminals.values(), ...state.conversations.values(), ...spent]) {
    const task = taskOf(state, leftover);
    if (task && !task.execution && !parts.jobs.has(task))
      parts.jobs.ensure(task, CLEAN_UP, (job) => cleanUp(parts, job, task));
  }
}

async function cleanUp(parts: Parts, job: Job, task: TaskState): Promise<void> {
  const { state } = parts.journal;
  for (const conversation of ownedBy(state.conversations, task)) await parts.conversations.close(job, conversation);
  for (const terminal of ownedBy(state.terminals, task)) await parts.terminals.close(terminal);
  for (const workspace of ownedBy(state.workspaces, task)) {
    if (!parts.workspaces.isSpent(workspace)) continue;
    try {
      await parts.workspaces.release(job, workspace);
    } catch (error) {
      job.record({
        type: "workspace_kept",
        workspace: workspace.id,
        reason: `git would not remove it: ${messageOf(error)}`,
      });
    }
  }
}
