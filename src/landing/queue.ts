import type { Job } from "../api/job.ts";
import type { Failure, LandingVerdict } from "../api/step.ts";
import { type Sealed, SetupFailed } from "../api/workspace.ts";
import { UserError } from "../core/errors.ts";
import type { Landing, Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { planOf, present, taskOf } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import type { Approval, Check } from "../core/task.ts";
import { oneLine, plain, shorten } from "../core/text.ts";
import type { Site } from "../workspaces/site.ts";
import { Turnstile } from "../workspaces/turnstile.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { approvalOf, inspect, reviewReason } from "./approval.ts";
import { fenced, requiredChecks, runChecks, termsOfChecks } from "./checks.ts";

/** The only way onto a landed branch. It takes one job at a time, and lands only what is checked and, if need be, approved. */
export class LandingQueue {
  readonly #turnstile = new Turnstile();

  constructor(
    private readonly site: Site,
    private readonly workspaces: Workspaces,
    readonly afterLanding: (job: Job) => Promise<void>,
  ) {}

  /** Runs the body while nothing else may move a landed branch. */
  exclusively<T>(job: Job, body: () => Promise<T>): Promise<T> {
    return this.#turnstile.pass("queue", job, body);
  }

  /** Squashes the task's work onto the landed branch as one commit. */
  land(job: Job, work: Sealed): Promise<LandingVerdict> {
    const { ledger, world } = this.site;
    const policy = this.site.policy();
    const { git } = world;
    const task = present(taskOf(ledger.state, job.scope));
    const execution = present(task.execution);
    const branch = landedBranch(task.plan);
    const undoes = task.sentBack?.undo;
    const landed = async (landing: Landing): Promise<LandingVerdict> => {
      job.record({ type: "task_landed", landing });
      await this.afterLanding(job);
      return { type: "landed", commit: landing.commit };
    };

    return this.exclusively(job, async () => {
      const onto = await git.tip(branch);
      if (!onto) throw new UserError(`The branch ${branch} has been deleted.`);
      // A crash may have come between moving the branch and recording that.
      const { proposal } = execution;
      if (proposal?.source === work.commit && (await this.contains(onto, proposal.commit))) return landed(proposal);

      const { tree, conflicts } = await git.mergeTrees(onto, work.commit);
      if (conflicts.length > 0) return { type: "conflict", onto, files: conflicts };
      const empty = tree === (await git.treeOf(onto));
      const approval = approvalOf(task, work.tree);
      const commit = empty ? onto : await git.commitTree(tree, [onto], commitMessage(task, approval));

      const checks = requiredChecks(policy, undoes ? undefined : task.spec);
      const commands = checks.map((check) => check.command);
      if (!commands.every((command) => execution.proofs.get(tree)?.includes(command))) {
        const failure = await this.check(job, checks, commit, onto);
        if (failure) return { type: "red", onto, failure };
        job.record({ type: "tree_proven", tree, commands });
      }

      // Last, so that nobody is asked to read what could not land anyway.
      const size = await inspect(this.site, job, task, onto, commit);
      const reason = !approval && reviewReason(policy, task);
      if (reason) return { type: "unapproved", reason };

      const landing: Landing = {
        commit: empty ? null : commit,
        source: work.commit,
        verified: checks.length > 0,
        checks: checks.map(({ name }) => world.redact(name)),
        approval,
        size,
        ...(undoes && { reverts: true }),
        ...(!approval && !undoes && policy.review === "merge" && { reviewDue: true }),
      };
      if (empty) return landed(landing);
      // A task that a person has taken back meanwhile must not land. Waiting is where a stopped job ends.
      await job.until(() => true);
      job.record({ type: "landing_proposed", landing });
      await git.moveBranch(branch, commit, onto);
      return landed(landing);
    });
  }

  /** Runs the checks on a commit in the queue's own worktree. Call it only inside `exclusively`. */
  async check(job: Job, checks: Check[], commit: Sha, base: Sha): Promise<Failure | null> {
    if (checks.length === 0) return null;
    try {
      const workspace = await this.workspaces.ofQueue(job, commit, base);
      return (await runChecks(workspace, checks, { key: commit, commit, ...termsOfChecks(this.site.settings) }))
        .failure;
    } catch (error) {
      if (!(error instanceof SetupFailed)) throw error;
      return { summary: error.message, output: `The ${error.message}.\n\n${fenced(error.output)}` };
    }
  }

  /** For a tree that is no task's. Checks that a run got from its environment still hold in another shell. */
  checksOf(job: Job): Check[] {
    const now = this.site.policy().checks;
    return now.length > 0 ? now : present(planOf(this.site.ledger.state, job.scope)).checks;
  }

  async contains(tip: Sha, commit: Sha | null): Promise<boolean> {
    const { git } = this.site.world;
    return commit !== null && (await git.hasCommit(commit)) && (await git.mergeBase(commit, tip)) === commit;
  }
}

function commitMessage({ spec, report, plan, steers, sentBack }: TaskState, approval: Approval | undefined): string {
  // Indented, a line of the agent's cannot pass for one of whilly's trailers.
  const said = shorten(plain(report?.message ?? "").trim(), 4000).replace(/^(?=whilly-)/gim, "  ");
  const title = spec.quick && !spec.description ? (steers[0]?.text ?? spec.title) : spec.title;
  const subject = shorten(oneLine(`${sentBack?.undo ? "Revert " : ""}${spec.id}: ${title}`), 100);
  const approver = approval ? `\nWhilly-Approved-By: ${oneLine(approval.by)}` : "";
  return `${[subject, said, `Whilly-${sentBack?.undo ? "Reverts" : "Task"}: ${spec.id}\nWhilly-Plan: ${plan}${approver}`].filter(Boolean).join("\n\n")}\n`;
}
