import { AwaitsReview, assertDefined, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { notice } from "../core/messages/index.ts";
import { landedBranch } from "../core/names.ts";
import { liveCommits, planOf, statusOf, unmerged } from "../core/queries.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { count, listed } from "../core/text.ts";
import type { Job } from "../ports/job.ts";
import type { Services } from "../workspaces/services.ts";
import { type Base, Irreconcilable } from "./base.ts";
import { moveLanded } from "./landed-branch.ts";
import { mergePart } from "./merge-part.ts";
import { mayMoveTo } from "./own-branch.ts";
import type { LandingQueue } from "./queue.ts";
import { recoverLandings } from "./recover.ts";
import { type TakeInRefusal, takeIn, undoing } from "./take-in.ts";

/** The traffic between a plan's landed branch and the user's own branch, in both directions. */
export class BranchBase implements Base {
  constructor(
    protected readonly services: Services,
    protected readonly queue: LandingQueue,
  ) {}

  /** Makes the landed branch, or takes the base's new commits into it. Where it cannot, it says so and leaves it. */
  sync(job: Job): Promise<void> {
    return this.queue.exclusively(job, () => this.follow(job));
  }

  /** `chosen` is a base other than the user's branch. */
  protected async follow(job: Job, chosen?: string): Promise<void> {
    const { git } = this.services.world;
    const plan = this.plan(job);
    const current = await git.currentBranch();
    const base = chosen ?? ((await mayMoveTo(git, this.services.journal.state, plan, current)) ? current : plan.base);
    if (base !== plan.base) job.record({ type: "base_chosen", base });
    const baseTip = assertDefined(await git.tip(base));
    const refusal = await this.#takeIn(job, plan, baseTip);
    const isSettling = (task: TaskState) =>
      task.spec.reconciles === baseTip && ["pending", "in_progress"].includes(statusOf(task));
    if (refusal && ![...plan.tasks.values()].some(isSettling))
      job.record(notice("base_not_taken_in", { cause: refusal.cause }));
  }

  /** Whether nothing ever lands on the landed branch. */
  protected onlyMirrors(_plan: PlanState): boolean {
    return false;
  }

  /** The user's branch is read at the start of a run, and written only by a merge. */
  async beforeStart(_job: Job): Promise<void> {}
  async afterLanding(): Promise<void> {}

  /** Brings the landed work into the base branch, and returns a line that says what it did. */
  merge(job: Job, through?: TaskState): Promise<string> {
    return this.queue.exclusively(job, async () => {
      const { git } = this.services.world;
      const plan = this.plan(job);
      const branch = landedBranch(plan.plan);
      const base = plan.base ?? "HEAD";
      const baseTip = await git.tip(plan.base);
      if (!baseTip)
        throw new UserError(`The branch ${base} is gone. Merge where you want the work: git merge ${branch}`);
      const byHand = `To merge by hand, on ${base} run: git merge ${branch}`;
      const refusal = plan.ahead ? await this.#takeIn(job, plan, baseTip) : null;
      if (refusal && !refusal.mendable)
        throw new UserError(`${refusal.cause} Nothing was changed. ${refusal.fix ?? byHand}`);
      if (!plan.ahead) {
        this.#markMerged(job, plan, undefined);
        return `Nothing to merge: ${base} has everything that has landed.`;
      }
      const tip = assertDefined(plan.tip);
      if (through && liveCommits(through).at(-1)?.commit !== tip)
        return mergePart(this.services, this.queue, job, through, { tip, baseTip });
      const unreviewed = [...plan.tasks.values()].filter((task) => task.unreviewed.length > 0).map(({ task }) => task);
      if (unreviewed.length > 0)
        throw new AwaitsReview(`The merge waits for your review of ${listed(unreviewed)}. See: whilly review`);
      if (refusal)
        throw new Irreconcilable(
          refusal.cause,
          baseTip,
          `To have an agent settle it: whilly merge --by-agent\n${byHand}`,
        );
      // The settings may have gained a check since the work landed.
      const failure = await this.queue.proveBranch(job, tip, baseTip);
      if (failure) {
        const fix = "Have a task mend that with whilly rerun ID --note TEXT, or undo one with whilly revert ID.";
        throw new UserError(`On ${branch}, ${failure.summary}. Nothing was changed. ${fix}`);
      }
      const tasks = unmerged(plan).length;
      await git.fastForward(plan.base, tip, baseTip);
      this.#markMerged(job, plan, tip);
      return `Merged ${tasks > 0 ? count(tasks, "task") : branch} into ${base}.`;
    });
  }

  async #takeIn(job: Job, plan: PlanState, baseTip: Sha): Promise<TakeInRefusal | null> {
    const { git } = this.services.world;
    const isMirror = this.onlyMirrors(plan);
    if (!plan.tip && !isMirror && plan.ranBefore) await recoverLandings(this.services, plan, baseTip);
    if (plan.tip && !isMirror && (await git.hasCommit(plan.tip))) {
      await this.queue.restore(plan);
      return takeIn(this.services, this.queue, job, plan, baseTip);
    }
    const lost = plan.ahead && !isMirror ? unmerged(plan) : [];
    this.services.journal.append(
      lost.flatMap((task) => undoing(task, "pending", "git no longer has the commit that it landed")),
    );
    job.record({ type: "base_synced", commit: baseTip, ahead: false, baseCommit: baseTip });
    await moveLanded(this.services, plan, baseTip);
    return null;
  }

  #markMerged(job: Job, plan: PlanState, commit: Sha | undefined): void {
    const tasks = [...plan.tasks.values()].filter(
      (task) => task.landing && !task.landing.inFolder && statusOf(task) === "done",
    );
    if (tasks.length > 0 || plan.ahead)
      job.record({ type: "plan_merged", tasks: tasks.map(({ task }) => task), commit });
  }

  protected plan(job: Job): PlanState {
    return assertDefined(planOf(this.services.journal.state, job.scope));
  }
}
