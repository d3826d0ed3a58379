import { assertDefined, UserError } from "../core/errors.ts";
import { type EventBody, type Landing, type Sha, scoped } from "../core/events.ts";
import { liveCommits, planOf } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import { listed } from "../core/text.ts";
import type { Git } from "../ports/git.ts";
import type { Job } from "../ports/job.ts";
import type { Services } from "../workspaces/services.ts";
import { revertMessage } from "./commit-message.ts";
import { moveLanded } from "./landed-branch.ts";
import { type LandingQueue, landedEvents } from "./queue.ts";
import { applyWork } from "./rebase.ts";

/** Lands one commit that undoes the task's, once the checks pass on it. Returns why not, or null. */
export function revertLanded(
  services: Services,
  queue: LandingQueue,
  job: Job,
  task: TaskState,
  by: string,
): Promise<string | null> {
  const { git, redact } = services.world;
  const record = (...bodies: EventBody[]) => services.journal.append(scoped(task, ...bodies));
  return queue.exclusively(job, async () => {
    const plan = assertDefined(planOf(services.journal.state, task));
    const onto = assertDefined(plan.tip);
    const commits = liveCommits(task).map(({ commit }) => commit);
    // Another revert of it came first in the queue.
    if (commits.length === 0) return null;
    const undone = await without(git, onto, commits, plan.path);
    if ("conflicts" in undone) return `later work has changed the same lines, in ${listed(undone.conflicts)}`;
    const tree = await services.withTick(task, undone.tree, { reverts: true });
    const message = redact(await revertMessage(git, task, commits, by));
    const commit = await queue.signer.commit(plan, { tree, parents: [onto], message });
    // The task's own checks were for the work that is going.
    const checks = queue.checksOf(job);
    const failure = await queue.check(job, checks, commit, onto);
    if (failure) return `without its work, ${failure.summary}`;
    await job.until(() => true);
    if (task.execution) throw new UserError(`${task.task} has started again meanwhile, so it was not reverted.`);

    const landing: Landing = {
      ...{ commit, source: commit, reverts: true, verified: checks.length > 0 },
      checks: checks.map(({ name }) => redact(name)),
      approval: { by, atMs: services.world.clock.nowMs(), commit },
    };
    record(
      { type: "tree_proven", tree, commands: checks.map(({ command }) => command), cleanRoom: true },
      { type: "landing_proposed", landing },
    );
    await moveLanded(services, plan, commit);
    record(...landedEvents(task, landing));
    await queue.afterLanding({ ...job, scope: task });
    return null;
  });
}

/** The tree of `onto` with these commits undone, the newest first. They need not be its ancestors. */
async function without(
  git: Git,
  onto: Sha,
  commits: Sha[],
  backlog: string,
): Promise<{ tree: Sha } | { conflicts: string[] }> {
  let tree = await git.treeOf(onto);
  for (const commit of commits.toReversed()) {
    if (!(await git.hasCommit(commit))) throw new UserError(`git no longer has the commit ${commit.slice(0, 10)}.`);
    const merged = await applyWork(git, tree, { from: commit, to: `${commit}^` }, backlog);
    if (merged.conflicts.length > 0) return { conflicts: merged.conflicts };
    tree = merged.tree;
  }
  return { tree };
}
