import type { Job } from "../api/job.ts";
import { AwaitsReview, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { planOf, present, statusOf, unmerged } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { count, listed } from "../core/text.ts";
import type { Site } from "../workspaces/site.ts";
import type { Base } from "./base.ts";
import type { LandingQueue } from "./queue.ts";

/** The traffic between a plan's landed branch and the user's own branch, in both directions. */
export class BranchBase implements Base {
  constructor(
    private readonly site: Site,
    private readonly queue: LandingQueue,
  ) {}

  /** Makes the landed branch, or takes the base's new commits into it. Where it cannot, it says so and leaves it. */
  sync(job: Job): Promise<void> {
    return this.queue.exclusively(job, async () => {
      const { git } = this.site.world;
      const plan = this.#plan(job);
      const branch = landedBranch(plan.plan);
      const tip = await this.#landedTip(job, plan);
      const oldBaseTip = plan.tip && (await git.tip(plan.base));
      if (tip && oldBaseTip && plan.ahead && (await git.mergeBase(tip, oldBaseTip)) === tip) {
        const dropped = await this.#dropped(plan, tip, oldBaseTip);
        if (dropped) job.record({ type: "notice", text: dropped });
        else this.#markMerged(job, plan, tip);
      }

      // With no work of its own to keep, the landed branch starts again from wherever the user now is.
      const idle = !tip || (tip === plan.tip && !plan.ahead && !this.#hasWorkUnderWay(plan));
      const base = idle || !oldBaseTip ? await git.currentBranch() : plan.base;
      if (base !== plan.base) job.record({ type: "base_chosen", base });
      const baseTip = present(await git.tip(base));
      if (idle) {
        if (tip !== baseTip) await git.moveBranch(branch, baseTip, tip);
        return job.record({ type: "base_synced", commit: baseTip, ahead: false, baseCommit: baseTip });
      }
      const taken = await this.#takeIn(job, plan, tip, baseTip);
      if (typeof taken === "string") return;
      job.record({ type: "base_synced", commit: plan.tip ?? tip, ahead: true, baseCommit: plan.baseCommit });
      job.record({ type: "notice", text: `${taken.refusal} The run goes on without those commits.` });
    });
  }

  /** The user's branch is read at the start of a run, and written only by a merge. */
  async beforeStart(): Promise<void> {}
  async afterLanding(): Promise<void> {}

  /** Brings the landed work into the base branch, and returns a line that says what it did. */
  merge(job: Job): Promise<string> {
    return this.queue.exclusively(job, async () => {
      const { git } = this.site.world;
      const plan = this.#plan(job);
      const [branch, base] = [landedBranch(plan.plan), plan.base ?? "HEAD"];
      const tip = await this.#landedTip(job, plan);
      const baseTip = await git.tip(plan.base);
      if (!baseTip)
        throw new UserError(`The branch ${base} is gone. Merge where you want the work: git merge ${branch}`);
      const tasks = unmerged(plan).length;
      const byHand = `To merge by hand, on ${base} run: git merge ${branch}`;
      if (!tip || (await git.mergeBase(tip, baseTip)) === tip) {
        const dropped = await this.#dropped(plan, tip, baseTip);
        if (dropped) throw new UserError(dropped);
        this.#markMerged(job, plan, tip ?? undefined);
        return `Nothing to merge: ${base} has everything that has landed.`;
      }
      const unreviewed = [...plan.tasks.values()].filter((task) => task.unreviewed.length > 0).map(({ task }) => task);
      if (unreviewed.length > 0)
        throw new AwaitsReview(`The merge waits for your review of ${listed(unreviewed)}. See: whilly review`);
      const taken = await this.#takeIn(job, plan, tip, baseTip);
      if (typeof taken !== "string")
        throw new UserError(`${taken.refusal} Nothing was changed. ${taken.fix ?? byHand}`);
      // Someone else has moved the landed branch, so whilly has never checked this tree.
      const failure = taken === plan.tip ? null : await this.queue.check(job, this.#checks(plan), taken, baseTip);
      if (failure)
        throw new UserError(`${branch} has commits that whilly did not land, and ${failure.summary}. ${byHand}`);
      await git.fastForward(plan.base, taken, baseTip);
      this.#markMerged(job, plan, taken);
      return `Merged ${tasks > 0 ? count(tasks, "task") : branch} into ${base}.`;
    });
  }

  /** Returns the landed branch's new commit, which contains the base's. */
  async #takeIn(job: Job, plan: PlanState, tip: Sha, baseTip: Sha): Promise<Sha | { refusal: string; fix?: string }> {
    const { git } = this.site.world;
    const [branch, base] = [landedBranch(plan.plan), plan.base ?? "HEAD"];
    const common = await git.mergeBase(tip, baseTip);
    if (!common) return { refusal: `${base} and ${branch} have no commit in common.` };
    const { baseCommit } = plan;
    const dropped =
      baseCommit &&
      (await git.hasCommit(baseCommit)) &&
      (await git.mergeBase(baseCommit, baseTip)) !== baseCommit &&
      (await git.mergeBase(baseCommit, tip)) === baseCommit;
    if (dropped) {
      return {
        refusal: `${base} was rewritten after ${branch} took it in, and a merge would bring its old commits back.`,
        fix: `Move the landed work over, then merge again: git rebase --onto ${base} ${baseCommit.slice(0, 12)} ${branch} && git switch ${base}`,
      };
    }
    let commit = common === baseTip ? tip : baseTip;
    if (common !== baseTip && common !== tip) {
      const { tree, conflicts } = await git.mergeTrees(baseTip, tip);
      if (conflicts.length > 0)
        return { refusal: `New commits on ${base} conflict with ${branch} in ${listed(conflicts)}.` };
      // The base is the first parent, because this commit will one day be on the base's own line.
      commit = await git.commitTree(tree, [baseTip, tip], `Merge ${branch} with ${base}\n`);
      const failure = await this.queue.check(job, this.#checks(plan), commit, tip);
      if (failure) return { refusal: `With the new commits on ${base} merged into ${branch}, ${failure.summary}.` };
    }
    if (commit !== tip) await git.moveBranch(branch, commit, tip);
    // If the branch stays where someone else put it, whilly's own last commit remains the one on record.
    const own = commit === tip && commit !== baseTip ? (plan.tip ?? tip) : commit;
    job.record({ type: "base_synced", commit: own, ahead: commit !== baseTip, baseCommit: baseTip });
    return commit;
  }

  /** The base holds all of a landed branch that someone has moved back, but not the work. Says so, if it is so. */
  async #dropped(plan: PlanState, tip: Sha | null, baseTip: Sha): Promise<string | null> {
    if (tip === plan.tip || unmerged(plan).length === 0) return null;
    const there = await this.site.world.git.tasksUnder(plan.plan, baseTip);
    const missing = unmerged(plan).filter(({ task }) => !there.has(task));
    const commit = missing.at(-1)?.landing?.commit;
    if (!commit) return null;
    const branch = landedBranch(plan.plan);
    const fix = `To get it back: git branch -f ${branch} ${(plan.ahead ? (plan.tip ?? commit) : commit).slice(0, 12)}`;
    return `${branch} was moved back, and no longer has the work of ${listed(missing.map(({ task }) => task))}. ${fix}`;
  }

  /** A deleted landed branch comes back if done tasks are on it and nowhere else. */
  async #landedTip(job: Job, plan: PlanState): Promise<Sha | null> {
    const { git } = this.site.world;
    const branch = landedBranch(plan.plan);
    const tip = await git.tip(branch);
    if (tip || !plan.ahead || !plan.tip || !(await git.hasCommit(plan.tip))) return tip;
    await git.moveBranch(branch, plan.tip, null);
    job.record({ type: "notice", text: `${branch} had been deleted. It is back at ${plan.tip.slice(0, 10)}.` });
    return plan.tip;
  }

  /** Checks that a run got from its environment still hold for a merge made from another shell. */
  #checks(plan: PlanState): Check[] {
    const now = this.site.policy().checks;
    return now.length > 0 ? now : plan.checks;
  }

  #markMerged(job: Job, plan: PlanState, commit: Sha | undefined): void {
    const tasks = [...plan.tasks.values()].filter(
      (task) => task.landing && !task.landing.inFolder && statusOf(task) === "done",
    );
    if (tasks.length > 0 || plan.ahead)
      job.record({ type: "plan_merged", tasks: tasks.map(({ task }) => task), commit });
  }

  #hasWorkUnderWay({ plan }: PlanState): boolean {
    const workspaces = [...this.site.ledger.state.workspaces.values()];
    return workspaces.some((workspace) => workspace.plan === plan && workspace.task !== null && !workspace.kept);
  }

  #plan(job: Job): PlanState {
    return present(planOf(this.site.ledger.state, job.scope));
  }
}
