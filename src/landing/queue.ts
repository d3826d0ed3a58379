import { assertDefined } from "../core/errors.ts";
import type { QueuedCommit } from "../core/events.ts";
import { type EventBody, type Landing, type Sha, scoped } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { planOf } from "../core/queries.ts";
import { proverOf, queueOf } from "../core/queue.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { kindOf } from "../core/task-kinds.ts";
import { contains } from "../git/ancestry.ts";
import type { Job } from "../ports/job.ts";
import type { Failure, LandingVerdict } from "../ports/step.ts";
import type { Sealed } from "../ports/workspace.ts";
import { Mutex } from "../workspaces/mutex.ts";
import type { Services } from "../workspaces/services.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { concerning, runChecks, setupFailure, termsOfChecks } from "./checks.ts";
import { hasLanded, isProven, type QueueEntry, queueEntry, type Stacked, stack } from "./entries.ts";
import { moveLanded } from "./landed-branch.ts";
import { Signer } from "./signer.ts";
import { Speculation } from "./speculation.ts";

const LINE = "queue";

/** The only way onto a landed branch. It lands only what is checked and, if need be, approved. */
export class LandingQueue {
  readonly #mutex = new Mutex();
  /** Those whose step has come to land them. */
  readonly #arrived = new Map<TaskState, QueueEntry>();
  readonly signer: Signer;

  constructor(
    private readonly services: Services,
    private readonly workspaces: Workspaces,
    readonly afterLanding: (job: Job) => Promise<void>,
  ) {
    this.signer = new Signer(services);
  }

  /** Runs the body while nothing else may move a landed branch. */
  exclusively<T>(job: Job, body: () => Promise<T>): Promise<T> {
    return this.#mutex.pass(LINE, job, body);
  }

  /** Squashes the task's work onto the landed branch as one commit. */
  async land(job: Job, work: Sealed): Promise<LandingVerdict> {
    const entry = queueEntry(this.services, job, work);
    const { task } = entry;
    const plan = assertDefined(planOf(this.services.journal.state, task));
    const speculation = new Speculation(this.services.forPlan(task), this.workspaces, entry);
    this.#arrived.set(task, entry);
    try {
      for (;;) {
        const { onto, failure, conflicts } = await speculation.try();
        if (conflicts.length > 0) return { type: "conflict", onto, files: conflicts };
        if (failure) return { type: "red", onto, failure };
        await job.until(() => this.#batchOf(plan, task) || !proverOf(queueOf(plan), task));
        const verdict = await this.exclusively(job, () => this.#takeTurn(plan, entry));
        if (verdict) return verdict;
      }
    } finally {
      this.#arrived.delete(task);
    }
  }

  /**
   * All that a landing does but move the branch, for work that goes by pull request to a base that is at `baseTip`.
   * Call it only inside `exclusively`.
   */
  async vet(job: Job, work: Sealed, baseTip: Sha): Promise<Stacked | LandingVerdict> {
    const { journal, world } = this.services;
    const entry = queueEntry(this.services, job, work);
    const { task } = entry;
    const onto = assertDefined(planOf(journal.state, task)?.tip);
    // The landed branch stays behind a base that it conflicts with, and then its carrier has to settle that.
    const { conflicts } =
      kindOf(task.spec) === "plan_pull" ? await world.git.mergeTrees(baseTip, work.commit) : { conflicts: [] };
    if (conflicts.length > 0) return { type: "conflict", onto: baseTip, files: conflicts };
    const stacked = await stack(this.services, entry, onto);
    if ("conflicts" in stacked) return { type: "conflict", onto, files: stacked.conflicts };
    const { commit, tree, checks } = stacked;
    const isDue = !isProven(stacked, tree);
    const failure = isDue && (await this.check(job, await concerning(world.git, checks, onto, commit), commit, onto));
    if (isDue && !failure)
      job.record({ type: "tree_proven", tree, commands: checks.map(({ command }) => command), cleanRoom: true });
    // Nothing of a task that a person has taken back meanwhile may go out.
    await job.until(() => true);
    return failure ? { type: "red", onto, failure } : stacked;
  }

  /** A crash may have come between moving the branch and recording that. */
  async settle(plan: PlanState): Promise<void> {
    const { journal, world } = this.services;
    const doubts = [...plan.tasks.values()].flatMap((task) =>
      task.proposal ? [{ task, landing: task.proposal }] : [],
    );
    const tip = doubts.length > 0 && (await world.git.tip(landedBranch(plan.plan)));
    const events = [];
    for (const { task, landing } of doubts.toSorted((a, b) => a.landing.seq - b.landing.seq)) {
      const { seq: _, ...proposed } = landing;
      if (tip && (await contains(world.git, tip, landing.commit)))
        events.push(...scoped(task, ...landedEvents(task, proposed)));
    }
    journal.append(events);
  }

  /** Puts the landed branch back, if something else has moved it. Call it only inside `exclusively`. */
  async restore(plan: PlanState): Promise<void> {
    await this.settle(plan);
    const { git } = this.services.world;
    if (plan.tip && (await git.tip(landedBranch(plan.plan))) !== plan.tip && (await git.hasCommit(plan.tip)))
      await moveLanded(this.services, plan, plan.tip);
  }

  /** Runs checks on a commit that is no task's, unless its tree has passed them all. */
  async proveBranch(job: Job, commit: Sha, base: Sha, checks = this.checksOf(job)): Promise<Failure | null> {
    const commands = checks.map(({ command }) => command);
    const tree = await this.services.world.git.treeOf(commit);
    const proven = planOf(this.services.journal.state, job.scope)?.proofs.get(tree) ?? [];
    if (commands.every((command) => proven.includes(command))) return null;
    const failure = await this.check(job, checks, commit, base);
    if (!failure) job.record({ type: "branch_proven", tree, commands });
    return failure;
  }

  /** Runs the checks on a commit in a clean room. Call it only inside `exclusively`. */
  async check(job: Job, checks: Check[], commit: Sha, base: Sha): Promise<Failure | null> {
    if (checks.length === 0) return null;
    const { settings } = this.services.forPlan(job.scope);
    const longer = checks.some(({ source }) => source === "merge") && {
      timeoutMs: settings.merge_check_timeout * 1000,
    };
    try {
      const terms = { key: commit, commit, ...termsOfChecks(settings), ...longer };
      return await this.workspaces.inCleanRoom(job, { commit, base, adoptable: false, onlyChecks: true }, (room) =>
        runChecks(room, checks, terms),
      );
    } catch (error) {
      // A check whose job was stopped must not go on in the worktree that the next one gets.
      await this.workspaces.closeUnowned("queue");
      return setupFailure(error);
    }
  }

  /** For a tree that is no task's. Checks that a run got from its environment still hold in another shell. */
  checksOf(job: Job): Check[] {
    const now = this.services.forPlan(job.scope).policy().checks;
    return now.length > 0 ? now : assertDefined(planOf(this.services.journal.state, job.scope)).checks;
  }

  /** Null unless the task is first, and all that was checked with it has come to land. */
  #batchOf(plan: PlanState, task: TaskState): { entry: QueueEntry; candidate: QueuedCommit }[] | null {
    const queue = queueOf(plan);
    const prover = proverOf(queue, task);
    if (!prover || queue[0]?.task !== task) return null;
    const places = queue.slice(0, queue.indexOf(prover) + 1);
    const batch = places.flatMap(({ task: each, candidate }) => {
      const entry = this.#arrived.get(each);
      return entry && candidate?.source === entry.work.commit ? { entry, candidate } : [];
    });
    return batch.length === places.length ? batch : null;
  }

  /** Null if it is not the task's turn after all. */
  async #takeTurn(plan: PlanState, entry: QueueEntry): Promise<LandingVerdict | null> {
    const { job, task } = entry;
    if (task.proposal) await this.settle(plan);
    if (hasLanded(entry)) {
      await this.afterLanding(job);
      return { type: "landed", commit: assertDefined(task.landing).commit };
    }

    const onto = assertDefined(plan.tip);
    const due = this.#batchOf(plan, task);
    if (!due) return null;
    const { tree } = assertDefined(due.at(-1)).candidate;
    const batch: Stacked[] = [];
    for (const { entry: each, candidate } of due) {
      const stacked = await stack(this.services, each, batch.at(-1)?.commit ?? onto, candidate);
      // The settings may have gained a check or a protected path since.
      const isFit = "landing" in stacked && isProven(stacked, tree) && (due.length === 1 || !stacked.unapproved);
      if (!isFit || stacked.unapproved) each.job.record({ type: "queue_left" });
      if (!isFit) return null;
      // Last, so that nobody is asked to read what could not land anyway.
      if (stacked.unapproved) return { type: "unapproved", reason: stacked.unapproved };
      batch.push(stacked);
    }

    const signed = await this.#signed(batch, onto);
    // A task that a person has taken back meanwhile must not land. Waiting is where a stopped job ends.
    await job.until(() => true);
    return due.every(({ entry: each }) => each.task.execution === each.execution) ? this.#advance(signed, onto) : null;
  }

  /** Only now, so that the signer is asked once for each commit that lands. */
  async #signed(batch: Stacked[], onto: Sha): Promise<Stacked[]> {
    if (!batch.some(({ landing }) => landing.commit) || !(await this.signer.isOn())) return batch;
    const signed: Stacked[] = [];
    for (const each of batch) {
      const parent = signed.at(-1)?.commit ?? onto;
      const draft = { ...each, parents: [parent, ...each.merged] };
      const commit = each.landing.commit && (await this.signer.commit(each.entry.task, draft));
      signed.push({ ...each, commit: commit ?? parent, landing: { ...each.landing, commit } });
    }
    return signed;
  }

  async #advance(batch: Stacked[], onto: Sha): Promise<LandingVerdict> {
    const { journal } = this.services;
    const { entry, landing } = assertDefined(batch[0]);
    const { commit, tree } = assertDefined(batch.at(-1));
    const forEach = (type: "landing_proposed" | "task_landed") =>
      batch.flatMap((each) =>
        scoped(each.entry.task, {
          type,
          landing: { ...each.landing, ...(each.commit !== commit && { checkedAs: { commit, tree } }) },
        }),
      );
    if (commit !== onto) {
      journal.append(forEach("landing_proposed"));
      await moveLanded(this.services, assertDefined(planOf(journal.state, entry.task)), commit);
    }
    journal.append(forEach("task_landed"));
    await this.afterLanding(entry.job);
    return { type: "landed", commit: landing.commit };
  }
}

/** A revert by the queue has no execution to end. */
export const landedEvents = ({ execution }: TaskState, landing: Landing): EventBody[] => [
  { type: "task_landed", landing },
  ...(landing.reverts && !execution
    ? [{ type: "status_set" as const, status: "skipped" as const, reason: `reverted by ${landing.approval?.by}` }]
    : []),
];
