import { assertDefined, ServiceError, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { notice } from "../core/messages/index.ts";
import { goesByPull, openPullOf, planPullTaskOf, REMOTE_PREFIX } from "../core/pull.ts";
import { statusOf, unmerged } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import type { Job } from "../ports/job.ts";
import type { MergeOrder } from "./base.ts";
import { BranchBase } from "./branch-base.ts";
import { moveLanded } from "./landed-branch.ts";

/**
 * For a plan that goes by pull request, the base is the remote's branch: the user's own may lag behind what has been
 * merged, or hold commits that they have not chosen to publish. Any other plan is left to `BranchBase`.
 */
export class RemoteBase extends BranchBase {
  /** By plan: the remote's commit that was last taken in or refused, and when it was last asked. */
  readonly #fetched = new Map<string, { tip: Sha; atMs: number }>();

  override sync(job: Job): Promise<void> {
    const plan = this.plan(job);
    if (!plan.policy?.pr) return super.sync(job);
    this.#fetched.delete(plan.plan);
    return this.queue.exclusively(job, () => this.#catchUpIfReachable(job));
  }

  override async beforeStart(job: Job): Promise<void> {
    const plan = this.plan(job);
    const isDue = () =>
      this.services.world.clock.nowMs() - (this.#fetched.get(plan.plan)?.atMs ?? 0) >
      this.services.settings.pr_poll_seconds * 1000;
    if (plan.policy?.pr?.per !== "task" || !isDue()) return;
    await this.queue.exclusively(job, async () => isDue() && this.#catchUpIfReachable(job));
  }

  override async merge(job: Job, how: MergeOrder): Promise<string> {
    const plan = this.plan(job);
    if (!goesByPull(plan)) return super.merge(job, how);
    const carrier = planPullTaskOf(plan);
    const where = (carrier && openPullOf(carrier)?.url) ?? "see whilly status";
    throw new UserError(`The work of ${plan.path} is merged by pull request (${where}). After that, run: git pull`);
  }

  /** Takes in what the remote's branch has gained, and returns its commit. Call it only with the queue held. */
  async catchUp(job: Job): Promise<Sha> {
    const plan = this.plan(job);
    const { base, tip } = await this.#fetch();
    if (this.#fetched.get(plan.plan)?.tip !== tip) await this.follow(job, base);
    this.#fetched.set(plan.plan, { tip, atMs: this.services.world.clock.nowMs() });
    return tip;
  }

  /** The same, once the pull request of the whole landed branch has been merged with this head. */
  async absorb(job: Job, head: Sha): Promise<Sha> {
    const { git } = this.services.world;
    const plan = this.plan(job);
    const { tip } = await this.#fetch();
    const carried = await git.tasksUnder(plan.plan, head);
    const left = unmerged(plan).filter(({ task }) => !carried.has(task));
    const done = [...plan.tasks.values()].filter((it) => it.landing && statusOf(it) === "done" && !left.includes(it));
    const tasks = done.map(({ task }) => task);

    job.record({ type: "plan_merged", tasks, commit: tip, ...(left.length > 0 && { partly: true as const }) });
    // A squash leaves the landed commits outside the base, so the branch starts again from there.
    if (left.length === 0) {
      job.record({ type: "base_synced", commit: tip, ahead: false, baseCommit: tip });
      await moveLanded(this.services, plan, tip);
    }
    return this.catchUp(job);
  }

  protected override onlyMirrors(plan: PlanState): boolean {
    return plan.policy?.pr?.per === "task";
  }

  async #fetch(): Promise<{ base: string; tip: Sha }> {
    const hub = assertDefined(this.services.world.hub);
    const { name } = hub.remote;
    const target = await hub.target();
    const tip = await hub.remote.fetch(target);
    if (!tip) throw new UserError(`${name} has no branch ${target}. Push it, or name another in mr_target.`);
    return { base: `${REMOTE_PREFIX}${name}/${target}`, tip };
  }

  async #catchUpIfReachable(job: Job): Promise<void> {
    try {
      await this.catchUp(job);
    } catch (error) {
      const plan = this.plan(job);
      if (!(error instanceof ServiceError) || error.kind !== "outage" || !goesByPull(plan)) throw error;
      this.#fetched.set(plan.plan, { tip: "", atMs: this.services.world.clock.nowMs() });
      job.record(notice("base_not_fetched", { error: error.message }));
    }
  }
}
