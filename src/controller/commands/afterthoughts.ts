import { assertDefined, EXIT, UserError } from "../../core/errors.ts";
import { type EventBody, scoped } from "../../core/events.ts";
import { awaitsMerge, goesByPull } from "../../core/pull.ts";
import { dependentsOf, liveCommits, planOf, statusOf } from "../../core/queries.ts";
import type { TaskState } from "../../core/state.ts";
import { type Decision, isLanded } from "../../core/task.ts";
import { listed, shellWord } from "../../core/text.ts";
import { revert } from "../../landing/revert.ts";
import type { Job } from "../../ports/job.ts";
import type { Parts } from "../parts.ts";
import type { Outcome } from "./index.ts";

const UNDO = "Undo all that this task changed, and keep what other tasks have done since working.";

/** A person's word on the task's landed work, which its next agent is given along with that work. */
export const remarkOnLanded = (task: TaskState, decision: Decision, more: { undo?: true } = {}): EventBody => ({
  type: "landing_reviewed",
  commits: [...new Set([...task.unreviewed, ...liveCommits(task).map(({ commit }) => commit)])],
  decision,
  ...more,
});

export async function revertTask(
  parts: Parts,
  job: Job,
  task: TaskState,
  { by, byAgent }: { by: string; byAgent: boolean },
): Promise<Outcome> {
  const { journal, settings, site, queue, base } = parts;
  const id = shellWord(task.task);
  if (task.execution) throw new UserError(`${task.task} is under way. To end that first: whilly cancel ${id}`);
  if (liveCommits(task).length === 0) {
    if (task.commits.length > 0) return { text: `${task.task} is reverted already.` };
    throw new UserError(`${task.task} is ${statusOf(task)}, and has landed no commit. To skip it: whilly cancel ${id}`);
  }
  const plan = assertDefined(planOf(journal.state, task));
  const built = dependentsOf(plan, task).filter((other) => isLanded(statusOf(other)));
  const names =
    built.length > 0
      ? ` These have landed, and depend on it: ${listed(
          built.map((it) => it.task),
          30,
        )}.`
      : "";
  if (byAgent) {
    const remark = remarkOnLanded(task, { verdict: "rejected", by, text: UNDO }, { undo: true });
    journal.append(
      scoped(task, remark, { type: "status_set", status: "pending", reason: "to be reverted by an agent" }),
    );
    return { text: `An agent will revert ${task.task}.${names}` };
  }

  const offer = `To have an agent do it: whilly revert ${id} --by-agent`;
  if (settings.isolation === "none")
    throw new UserError(`With isolation = "none" there is nowhere to check a revert. ${offer}`);
  if (goesByPull(plan) && statusOf(task) === "merged")
    throw new UserError(`${task.task} was merged by pull request, and only another can undo that. ${offer}`);
  // The work may have been merged, and the base may have moved on.
  await base.sync(job);
  const refusal = await revert(site, queue, job, task, by);
  if (refusal) return { exitCode: EXIT.failed, text: `${task.task} was not reverted: ${refusal}.${names} ${offer}` };
  return {
    text: `${task.task} is reverted, and skipped.${names}${awaitsMerge(plan) ? " whilly merge brings that into your branch." : ""}`,
  };
}
