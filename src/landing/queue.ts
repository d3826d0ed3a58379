import { assertDefined } from "../core/errors.ts";
import { type EventBody, type Landing, type Sha, scoped } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { planOf, taskOf } from "../core/queries.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import type { Check, CheckResult } from "../core/task.ts";
import { kindOf } from "../core/task-kinds.ts";
import { contains } from "../git/ancestry.ts";
import type { Job } from "../ports/job.ts";
import type { Failure, LandingVerdict } from "../ports/step.ts";
import type { Sealed } from "../ports/workspace.ts";
import { Mutex } from "../workspaces/mutex.ts";
import type { Services } from "../workspaces/services.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { type RunCheck, runChecks, setupFailure, termsOfChecks } from "./checks.ts";
import { type QueueEntry, type Stacked, stack } from "./entries.ts";
import { moveLanded } from "./landed-branch.ts";
import { Signer } from "./signer.ts";

const LINE = "queue";
const MAX_BATCH = 32;
/** After this long behind a check of other work, a task gives up its slot. */
const HELD_UP_MS = 3000;

/**
 * The only way onto a landed branch. It lands only what is checked and, if need be, approved. The task whose turn it
 * is takes those behind it along, as one batch with one run of the checks.
 */
export class LandingQueue {
  readonly #mutex = new Mutex();
  readonly #waiting = new Map<QueueEntry, { sinceMs: number }>();
  /** The trees of batches that failed. The next turn tries half as many, until one task is left. */
  readonly #red = new Set<Sha>();
  readonly signer: Signer;
  #checking: { entries: QueueEntry[]; sinceMs: number } | null = null;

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

  get isIdle(): boolean {
    return this.#waiting.size === 0 && this.#checking === null;
  }

  /** Squashes the task's work onto the landed branch as one commit. */
  async land(job: Job, work: Sealed): Promise<LandingVerdict> {
    const task = assertDefined(taskOf(this.services.journal.state, job.scope));
    const entry: QueueEntry = { job, task, execution: assertDefined(task.execution), work };
    this.#waiting.set(entry, { sinceMs: this.#nowMs });
    try {
      return await this.#mutex.pass(
        LINE,
        job,
        () => this.#takeTurn(entry),
        () => entry.verdict,
      );
    } finally {
      this.#waiting.delete(entry);
      if (this.#waiting.size === 0) this.#red.clear();
    }
  }

  /**
   * All that a landing does but move the branch, for work that goes by pull request to a base that is at `baseTip`.
   * Call it only inside `exclusively`.
   */
  async vet(job: Job, work: Sealed, baseTip: Sha): Promise<Stacked | LandingVerdict> {
    const { journal, world } = this.services;
    const task = assertDefined(taskOf(journal.state, job.scope));
    const onto = assertDefined(planOf(journal.state, task)?.tip);
    // The landed branch stays behind a base that it conflicts with, and then its carrier has to settle that.
    const { conflicts } =
      kindOf(task.spec) === "plan_pull" ? await world.git.mergeTrees(baseTip, work.commit) : { conflicts: [] };
    if (conflicts.length > 0) return { type: "conflict", onto: baseTip, files: conflicts };
    const stacked = await stack(this.services, { job, task, execution: assertDefined(task.execution), work }, onto);
    if ("conflicts" in stacked) return { type: "conflict", onto, files: stacked.conflicts };
    const failure = await this.#prove([stacked], onto);
    // Nothing of a task that a person has taken back meanwhile may go out.
    await job.until(() => true);
    return failure ? { type: "red", onto, failure } : stacked;
  }

  /** Whether the task does nothing but wait for a slow check of other work. */
  holdsUp(task: TaskState): boolean {
    const checking = this.#checking;
    if (!checking || checking.entries.some((entry) => entry.task === task)) return false;
    const waited = ({ sinceMs }: { sinceMs: number }) => this.#nowMs - sinceMs >= HELD_UP_MS;
    return waited(checking) && [...this.#waiting].some(([entry, since]) => entry.task === task && waited(since));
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
    if (plan.tip && (await this.services.world.git.hasCommit(plan.tip)))
      await moveLanded(this.services, plan, plan.tip);
  }

  /** Runs the settings' checks on a commit that is no task's, unless its tree has passed them all. */
  async proveBranch(job: Job, commit: Sha, base: Sha): Promise<Failure | null> {
    const checks = this.checksOf(job);
    const commands = checks.map(({ command }) => command);
    const tree = await this.services.world.git.treeOf(commit);
    const proven = planOf(this.services.journal.state, job.scope)?.proofs.get(tree) ?? [];
    if (commands.every((command) => proven.includes(command))) return null;
    const failure = await this.check(job, checks, commit, base);
    if (!failure) job.record({ type: "branch_proven", tree, commands });
    return failure;
  }

  /** Runs the checks on a commit in a clean room. Call it only inside `exclusively`. */
  async check(job: Job, checks: RunCheck[], commit: Sha, base: Sha): Promise<Failure | null> {
    if (checks.length === 0) return null;
    this.#checking ??= { entries: [], sinceMs: this.#nowMs };
    try {
      const terms = { key: commit, commit, ...termsOfChecks(this.services.forPlan(job.scope).settings) };
      return await this.workspaces.inCleanRoom(job, { commit, base, adoptable: false }, (room) =>
        runChecks(room, checks, terms),
      );
    } catch (error) {
      // A check whose job was stopped must not go on in the worktree that the next one gets.
      await this.workspaces.closeUnowned("queue");
      return setupFailure(error);
    } finally {
      this.#checking = null;
    }
  }

  /** For a tree that is no task's. Checks that a run got from its environment still hold in another shell. */
  checksOf(job: Job): Check[] {
    const now = this.services.forPlan(job.scope).policy().checks;
    return now.length > 0 ? now : assertDefined(planOf(this.services.journal.state, job.scope)).checks;
  }

  get #nowMs(): number {
    return this.services.world.clock.nowMs();
  }

  async #takeTurn(entry: QueueEntry): Promise<LandingVerdict> {
    const { job, task, work } = entry;
    const plan = assertDefined(planOf(this.services.journal.state, task));
    if (task.proposal) await this.settle(plan);
    if (task.landing?.commit && task.landing.source === work.commit) {
      await this.afterLanding(job);
      return { type: "landed", commit: task.landing.commit };
    }
    const onto = assertDefined(plan.tip);
    const first = await stack(this.services, entry, onto);
    if ("conflicts" in first) return { type: "conflict", onto, files: first.conflicts };

    let batch = await this.#batchFrom(first);
    for (;;) {
      const red = batch.findIndex(({ tree }) => this.#red.has(tree));
      if (red >= 0) batch = batch.slice(0, Math.ceil(red / 2) || 1);
      const failure = await this.#prove(batch, onto);
      if (failure && batch.length === 1) return { type: "red", onto, failure };
      if (failure) this.#red.add(assertDefined(batch.at(-1)).tree);
      // Last, so that nobody is asked to read what could not land anyway.
      else if (first.unapproved) return { type: "unapproved", reason: first.unapproved };
      else batch = await this.#signed(batch, onto);
      // A task that a person has taken back meanwhile must not land. Waiting is where a stopped job ends.
      await job.until(() => true);
      const gone = batch.findIndex(({ entry: each }) => each.task.execution !== each.execution);
      if (gone >= 0) batch = batch.slice(0, gone || 1);
      else if (!failure) return this.#advance(batch, onto);
    }
  }

  /** Those that conflict, change nothing or need a person keep their place, for a turn of their own. */
  async #batchFrom(first: Stacked): Promise<Stacked[]> {
    const batch = [first];
    // Alone, it needs no check or only a person.
    if (first.unapproved || !first.landing.commit || unproven(batch).length === 0) return batch;
    for (const entry of this.#waiting.keys()) {
      const { task, execution, verdict } = entry;
      if (batch.length === MAX_BATCH) break;
      if (entry === first.entry || verdict || task.plan !== first.entry.task.plan) continue;
      if (task.execution !== execution || task.proposal || task.landing?.source === entry.work.commit) continue;
      const next = await stack(this.services, entry, assertDefined(batch.at(-1)).commit);
      if ("landing" in next && next.landing.commit && !next.unapproved) batch.push(next);
    }
    return batch;
  }

  /** Runs those of the batch's checks that have not passed on its last tree. */
  async #prove(batch: Stacked[], onto: Sha): Promise<Failure | null> {
    const { journal } = this.services;
    const { job } = assertDefined(batch[0]).entry;
    const { commit, tree } = assertDefined(batch.at(-1));
    const due = unproven(batch);
    if (due.length === 0 && batch.length === 1) return null;
    const results: CheckResult[] = [];
    // A batch's failure is nobody's yet, so its checks are the plan's.
    const scope = { ...job.scope, task: null };
    const record = (...bodies: EventBody[]) => {
      results.push(...bodies.flatMap((body) => (body.type === "check_ended" ? body.check : [])));
      journal.append(scoped(scope, ...bodies));
    };
    this.#checking = due.length > 0 ? { entries: batch.map(({ entry }) => entry), sinceMs: this.#nowMs } : null;
    const failure = await this.check(
      batch.length > 1 ? { ...job, scope, record, once: (_, effect) => effect() } : job,
      due,
      commit,
      onto,
    );
    if (failure) return failure;
    const { redact } = this.services.world;
    const proofs = batch.flatMap(({ entry, checks }) => {
      const commands = checks.map(({ command }) => command);
      const own = results.filter(({ passed, command }) => passed && commands.some((line) => redact(line) === command));
      const verdicts = own.map((check): EventBody => ({ type: "check_ended", check }));
      return entry.task.execution === entry.execution
        ? scoped(entry.task, ...verdicts, { type: "tree_proven", tree, commands, cleanRoom: true })
        : [];
    });
    journal.append(proofs);
    return null;
  }

  /** Only now, so that the signer is asked once for each commit that lands. */
  async #signed(batch: Stacked[], onto: Sha): Promise<Stacked[]> {
    if (!batch[0]?.landing.commit || !(await this.signer.isOn())) return batch;
    const signed: Stacked[] = [];
    for (const each of batch) {
      const parents = [signed.at(-1)?.commit ?? onto, ...each.merged];
      const commit = await this.signer.commit(each.entry.task, { ...each, parents });
      signed.push({ ...each, commit, landing: { ...each.landing, commit } });
    }
    return signed;
  }

  async #advance(batch: Stacked[], onto: Sha): Promise<LandingVerdict> {
    const { journal } = this.services;
    const { entry } = assertDefined(batch[0]);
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
    for (const each of batch) each.entry.verdict = { type: "landed", commit: each.landing.commit };
    await this.afterLanding(entry.job);
    return assertDefined(entry.verdict);
  }
}

/** Each runs as the last task that needs it. Once one is due so are those before it, which may build what it needs. */
function unproven(batch: Stacked[]): RunCheck[] {
  const { tree } = assertDefined(batch.at(-1));
  const proven = new Set(batch.flatMap(({ entry }) => entry.execution.proofs.get(tree) ?? []));
  const all = new Map<string, RunCheck>();
  for (const { entry, checks } of batch)
    for (const check of checks)
      all.set(`${check.source === "task" ? entry.task.task : ""} ${check.command}`, {
        ...check,
        task: entry.task.task,
      });
  const checks = [...all.values()];
  return checks.slice(0, checks.findLastIndex(({ command }) => !proven.has(command)) + 1);
}

/** A revert by the queue has no execution to end. */
export const landedEvents = ({ execution }: TaskState, landing: Landing): EventBody[] => [
  { type: "task_landed", landing },
  ...(landing.reverts && !execution
    ? [{ type: "status_set" as const, status: "skipped" as const, reason: `reverted by ${landing.approval?.by}` }]
    : []),
];
