import { AwaitsReview, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { listed } from "../core/text.ts";
import type { Job } from "../ports/job.ts";
import { planFlag } from "../views/view.ts";
import type { Services } from "../workspaces/services.ts";
import type { MergeOrder } from "./base.ts";
import { squashMessage } from "./commit-message.ts";
import { vetMessage } from "./hooks.ts";
import type { LandingQueue } from "./queue.ts";

/** One merge into the person's branch, which is at `baseTip`. The queue is held for it. */
export interface Merge extends Pick<MergeOrder, "squash"> {
  services: Services;
  queue: LandingQueue;
  job: Job;
  plan: PlanState;
  baseTip: Sha;
}

export function refuseUnreviewed({ services, plan }: Merge, tasks: TaskState[]): void {
  if (tasks.length === 0) return;
  const ids = listed(tasks.map(({ task }) => task));
  throw new AwaitsReview(
    `The merge waits for your review of ${ids}. See: whilly review${planFlag(services.journal.state, plan.plan)}`,
  );
}

/** Moves the person's branch on to this proven commit, or to one with all its changes. Returns where it then is. */
export async function handOver(merge: Merge, head: Sha): Promise<Sha> {
  const { services, plan, baseTip, squash } = merge;
  const commit = squash ? await squashed(merge, head) : head;
  // A hook would run what a confined task has written.
  await services.world.git.fastForward(plan.base, commit, baseTip, plan.path, { hooks: !services.world.sandbox });
  return commit;
}

async function squashed({ services, queue, job, plan, baseTip, squash }: Merge, head: Sha): Promise<Sha> {
  const { git, redact } = services.world;
  const draft = redact(
    squashMessage(plan, await git.log(head, [baseTip]), await git.subjects(baseTip), squash?.message),
  );
  const message = await vetMessage(services, draft, (checks) => queue.check(job, checks, head, baseTip));
  if (typeof message !== "string") {
    const again = `whilly merge --squash --message TEXT${planFlag(services.journal.state, plan.plan)}`;
    throw new UserError(`${message.output}\nNothing was changed. To give a message of your own: ${again}`);
  }
  return queue.signer.commit(plan, { tree: await git.treeOf(head), parents: [baseTip], message }, { leaving: true });
}
