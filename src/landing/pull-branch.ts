import { assertDefined, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { pullBranchName } from "../core/names.ts";
import type { Pull } from "../core/pull.ts";
import type { TaskState } from "../core/state.ts";
import { kindOf } from "../core/task-kinds.ts";
import { contains } from "../git/ancestry.ts";
import type { Job } from "../ports/job.ts";
import type { PushVerdict } from "../ports/pull-request.ts";
import type { PullRequestHost } from "../ports/pull-request-host.ts";
import type { LandingVerdict } from "../ports/step.ts";
import type { Sealed, Workspace } from "../ports/workspace.ts";
import type { Services } from "../workspaces/services.ts";
import type { Stacked } from "./entries.ts";
import { messageFor } from "./hooks.ts";
import type { LandingQueue } from "./queue.ts";
import type { RemoteBase } from "./remote-base.ts";

/**
 * The remote branch of a task's pull request. It gets commits of whilly's own, each with a tree that the queue has
 * checked. The agent's commits stay at home, since one of them may hold a file that must not land.
 */
export class PullBranch {
  constructor(
    private readonly services: Services,
    private readonly landing: { queue: LandingQueue; base: RemoteBase },
    private readonly job: Job,
    private readonly task: TaskState,
  ) {}

  /** Brings what is on the remote branch into the worktree, and returns the files that conflict. */
  async takeIn(workspace: Workspace): Promise<{ conflicts: string[]; tip: Sha | null }> {
    const { git } = this.services.world;
    const pull = this.#live;
    const tip = pull && (await this.#hub.pushRemote.fetch(pull.branch));
    if (!pull || !tip || tip === pull.replaces) return { conflicts: [], tip: null };
    // A crash came between the push and its record.
    if (pull.offer && (await contains(git, tip, pull.offer.commit))) await this.#recordPush(workspace);
    if (!pull.head) throw new UserError(`Someone else has just made the branch ${pull.branch}. Delete or rename it.`);
    const isIn = await contains(git, (await workspace.seal()).commit, tip);
    return { conflicts: isIn ? [] : await workspace.mergeIn(tip, { unresolved: [] }), tip };
  }

  /** Whether the remote has this work, and for the whole landed branch all that has landed. */
  async isUpToDate(work: Sealed, tip: Sha | null): Promise<boolean> {
    const head = this.#live?.head;
    return head?.commit === tip && head.tree === work.tree && !(await this.lacksLanded());
  }

  async lacksLanded(): Promise<boolean> {
    const plan = assertDefined(this.services.journal.state.plans.get(this.task.plan));
    const head = this.#live?.head;
    const last = plan.tasks.get(plan.lastLanded ?? "")?.commits.at(-1);
    if (kindOf(this.task.spec) !== "plan_pull" || !head || !last || !plan.ahead) return false;
    return !(await contains(this.services.world.git, head.commit, last.commit));
  }

  /** Checks the work on the base as it now is, and pushes that tree on top of `tip`, which the work must hold. */
  async push(workspace: Workspace, work: Sealed, tip: Sha | null): Promise<PushVerdict> {
    const { git } = this.services.world;
    const { verdict, baseTip } = await this.vetted(work, async (stacked) => stacked);
    if ("type" in verdict) return verdict;
    // Once it is pushed, a secret cannot be taken back.
    const isLeak = !verdict.landing.approval && this.task.concerns.some(({ kind }) => kind === "secret");
    const unapproved = verdict.unapproved ?? (isLeak ? "protected" : null);
    // For the whole landed branch, what the carrier has not changed has had each task's own approval.
    const isUnchanged = !verdict.landing.commit && !(kindOf(this.task.spec) === "plan_pull" && this.task.spec.review);
    if (unapproved && !isUnchanged && work.tree !== this.#live?.head?.tree)
      return { type: "unapproved", reason: unapproved };
    if (!tip && verdict.tree === (await git.treeOf(baseTip))) {
      this.job.record({ type: "task_landed", landing: { ...verdict.landing, commit: null } });
      return { type: "landed", commit: null };
    }
    const pull = this.#live ?? (await this.#plan());
    const commit = await this.#commitOn(tip, verdict, work, baseTip);
    const before = pull.head && (await git.mergeTrees(pull.head.commit, baseTip));
    const alike = before?.conflicts.length === 0 && before.tree === verdict.tree;
    // With the same tree in the worktree, the pushed commit merges in cleanly, and so will what people add to it.
    await workspace.mergeIn(verdict.onto);
    this.job.record({ type: "pull_offered", offer: { commit, tree: verdict.tree, landing: verdict.landing, alike } });
    const expected = tip ?? (pull.replaces && (await this.#hub.pushRemote.fetch(pull.branch)) && pull.replaces);
    if (commit !== tip && !(await this.#hub.pushRemote.push(commit, pull.branch, expected))) return { type: "moved" };
    await this.#recordPush(workspace);
    return { type: "pushed" };
  }

  /** Runs `then` while the queue is held, if the work passes on the base as it now is. */
  vetted<T>(
    work: Sealed,
    then: (stacked: Stacked) => Promise<T>,
  ): Promise<{ verdict: T | LandingVerdict; baseTip: Sha }> {
    const { queue, base } = this.landing;
    return queue.exclusively(this.job, async () => {
      const baseTip = await base.catchUp(this.job);
      const verdict = await queue.vet(this.job, work, baseTip);
      return { baseTip, verdict: "type" in verdict ? verdict : await then(verdict) };
    });
  }

  get #hub(): PullRequestHost {
    return assertDefined(this.services.world.hub);
  }

  get #live(): Pull | null {
    return this.task.pull?.end ? null : this.task.pull;
  }

  /** A branch that whilly did not leave as it is belongs to someone else. */
  async #plan(): Promise<Pull> {
    const { task } = this;
    const wanted = pullBranchName(task.spec, task.plan);
    for (let n = 1; ; n++) {
      const branch = n === 1 ? wanted : `${wanted}-${n}`;
      const tip = await this.#hub.pushRemote.fetch(branch);
      const open = tip && (await this.#hub.from(branch)).find((other) => other.open);
      // Task ids recur from backlog to backlog, and issues do not.
      if (open && task.spec.issue)
        throw new UserError(`${open.url} is open for this issue, and this journal did not open it. Merge or close it.`);
      if (open || (tip && (branch !== task.pull?.branch || tip !== task.pull.head?.commit))) continue;
      this.job.record({ type: "pull_planned", branch, key: this.services.world.newId(), replaces: tip });
      return assertDefined(task.pull);
    }
  }

  async #commitOn(tip: Sha | null, { tree, onto, landing }: Stacked, work: Sealed, baseTip: Sha): Promise<Sha> {
    const { git } = this.services.world;
    const parents = [tip ?? onto];
    for (const other of [onto, await git.mergeBase(work.commit, baseTip)]) {
      const holders = await Promise.all(parents.map((parent) => contains(git, parent, other)));
      if (other && !holders.includes(true)) parents.push(other);
    }
    const [first = onto, second] = parents;
    if (!second && (await git.treeOf(first)) === tree) return first;
    const isOnlyMerge = tip && work.tree === this.task.pull?.head?.tree;
    const { redact } = this.services.world;
    const text = isOnlyMerge
      ? `Merge branch '${await this.#hub.target()}' into ${this.task.pull?.branch}\n`
      : await messageFor(this.services, this.task, work, landing.approval?.by);
    return this.landing.queue.signer.commit(
      this.task,
      { tree, parents, message: this.#hub.inert(redact(text)) },
      { leaving: true },
    );
  }

  async #recordPush(workspace: Workspace): Promise<void> {
    const { commit, tree, landing } = assertDefined(this.task.pull?.offer);
    await workspace.mergeIn(commit, { unresolved: [] });
    const now = await workspace.seal();
    // What a person has changed there meanwhile is not in the pull request, and must keep the worktree alive.
    this.job.record({ type: "pull_pushed", source: now.tree === tree ? now.commit : landing.source });
  }
}
