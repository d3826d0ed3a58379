import { withDeadlineFixed } from "../core/deadline.ts";
import { assertDefined, EXIT, messageOf, Stopped } from "../core/errors.ts";
import { type EventBody, REPOSITORY, type SessionAddress, scoped } from "../core/events.ts";
import { because, notice } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { awaitsMerge } from "../core/pull.ts";
import { isInRun, planAt, plansOfRun, statusOf, taskOf } from "../core/queries.ts";
import type { ReadyIndex } from "../core/ready-index.ts";
import type { PlanState } from "../core/state.ts";
import { isClosed } from "../core/task.ts";
import { advanceTasks } from "./advance.ts";
import { prepareAhead } from "./ahead.ts";
import { BacklogSync } from "./backlog-sync.ts";
import { cleanUpEnded } from "./cleaning/clean-up.ts";
import type { Answer, Commanded } from "./commands/handler.ts";
import { type Command, obey } from "./commands/index.ts";
import { retryFaults } from "./commands/run.ts";
import { assemble, type Context, type Setup } from "./context.ts";
import { deliverAnswers } from "./conversations/answer-delivery.ts";
import { deliverMessages } from "./conversations/message-delivery.ts";
import { startTasks } from "./dispatch.ts";
import type { Ending } from "./limiter.ts";
import { ending } from "./limiter.ts";
import { openPlan } from "./open-plan.ts";
import { addPlanPullTask } from "./plan-pull.ts";
import { closeAbandoned } from "./planning/inquiries.ts";
import type { ReadingSettings } from "./preview.ts";
import { runEnding, standingOf } from "./run-ending.ts";
import { watchFleet } from "./slots.ts";
import { deadlineFor, runTermsOf, usedByCrashedRun } from "./terms.ts";

/** File events wake the controller. These catch what they drop, and are the grain of every timeout. */
const SWEEP_MS = 1000;
const SURVEY_MS = 5000;
/** With this long between two ticks, the machine has slept. No clock says so on every system. */
const ASLEEP_MS = 30_000;

/** What the workers have not done by then, the next controller hears of. */
const LAST_ORDERS_MS = 10_000;

export interface RunRequest {
  /** The backlog, from the repository's root. */
  path: string;
  flags: Record<string, unknown>;
  /** Stay when all that is left waits on a person. */
  wait: boolean;
  pid: number;
  session: SessionAddress | null;
  /** whilly itself is starting it again after a crash, so a pause stays. */
  restarted?: boolean;
  /** What is odd about the settings. The panel shows it. */
  warnings: string[];
}

const haltedBy = (error: unknown): Ending => ending(EXIT.waiting, "error", { text: messageOf(error) });

/** The holder of the repository's lock. Each tick observes, records, decides and acts; recovery is the first tick. */
export class Controller implements Commanded {
  readonly #context: Context;
  readonly #holder: string;
  readonly #heldSinceMs: number;
  /** The plans whose landed branch is ready, and whose tasks may therefore run. */
  readonly #driven = new Set<PlanState>();
  #cutShort: Ending | null = null;
  #stopping = false;
  #joinable = false;
  #lastCommand = 0;
  readonly #unanswered = new Set<number>();
  #syncs = 0;
  #surveyedAtMs = 0;
  #tickedAtMs = Infinity;

  /** Call it only with the lock held. `holder` is the name under which clients address this controller. */
  constructor(setup: Setup, holder: string) {
    this.#context = assemble(setup);
    this.#holder = holder;
    this.#heldSinceMs = setup.world.clock.nowMs();
  }

  /** Something outside may have changed. */
  readonly wake = (): void => this.#context.hearNews();

  readonly tallyOf = (plan: PlanState) => this.#context.readyIndexOf(plan).tally;

  /** Runs the backlog until nothing more can be done, and returns the exit code. */
  async run({ path, flags, wait, pid, session, warnings, restarted }: RunRequest): Promise<number> {
    const context = this.#context;
    const { state } = context.journal;
    const lastSeenAtMs = state.atMs;
    const interrupted = state.run?.end ? [] : plansOfRun(state);
    await this.#takeOver();
    const untilMs = deadlineFor(context, { restarted });
    const crashed = restarted ? interrupted.find((each) => each.path === path) : undefined;
    const plan = await openPlan(context, path, withDeadlineFixed(flags, untilMs), { wanted: crashed?.plan });
    // After a crash it is the same run, and so has the same plans.
    const beside = interrupted.includes(plan) ? interrupted.filter((other) => other !== plan) : [];
    for (const each of [plan, ...beside]) await this.serve(each.plan);
    await context.terminals.closeUnknown();
    await this.#recover();
    // Only now, so that whoever sees the run also sees its tasks.
    const used = usedByCrashedRun(context, lastSeenAtMs);
    const terms = runTermsOf(context, plan, { restarted, untilMs });
    this.#record({ type: "run_started", pid, session, warnings, used, terms });
    if (state.paused && !restarted) this.#record({ type: "run_resumed" });
    context.journal.append(beside.flatMap((other) => scoped(other, { type: "plan_joined" })));
    retryFaults(context);
    for (const each of [plan, ...beside]) this.#drive(each);

    let ending: Ending;
    do ending = await this.#work(wait);
    while (await this.#mergeFinished(ending));
    const plans = plansOfRun(state);
    const finished = this.#finished(ending);
    this.#record({ type: "run_closing" });
    await this.#windDown({ closeAgents: true });
    for (const each of plans) await this.#restoreLanded(each);
    const offerMerge = !this.#cutShort && context.settings.auto_merge === "ask" && plans.some(awaitsMerge);
    for (const each of finished) {
      const partial = [...each.tasks.values()].some((task) => task.leftOut === "only" && !isClosed(statusOf(task)));
      if (!partial) context.journal.append(scoped(each, { type: "plan_finished" }));
    }
    this.#record({ type: "run_ended", ...ending, offerMerge }, { type: "lock_released" });
    return ending.exitCode;
  }

  /** Until nothing more can be done. */
  async #work(wait: boolean): Promise<Ending> {
    const context = this.#context;
    const { state } = context.journal;
    this.#joinable = true;
    const ending = await this.#tickUntil(() => {
      const { outOfTime } = context.limiter;
      if (outOfTime) this.#endEarly(outOfTime);
      if (context.jobs.allWaiting && !context.wakeup.rung) context.keepAwake.keep();
      const plans = plansOfRun(state);
      // Whoever has added a plan to the run is there, even if nobody was at its start.
      const stays = () => wait || plans.slice(1).some((other) => standingOf(other).waitsOnPerson);
      const isReady = plans.every((each) => this.#driven.has(each));
      const next = this.#cutShort ?? (isReady ? runEnding(context, plans, stays) : null);
      if (next !== "stuck") return next;
      if (!state.run?.stuck) this.#record({ type: "run_stuck" });
      return null;
    });
    this.#joinable = false;
    return ending;
  }

  #finished(ending: Ending): PlanState[] {
    const plans = ending.reason === null && !this.#cutShort ? plansOfRun(this.#context.journal.state) : [];
    return plans.filter((plan) => standingOf(plan, this.#context.journal.state.run).exitCode === EXIT.ok);
  }

  /** As `auto_merge` says, after `merge_checks`. Returns true if that has given an agent more to do. */
  async #mergeFinished(ending: Ending): Promise<boolean> {
    const { settings, services } = this.#context;
    const byAgent = settings.auto_merge === "claude";
    // Whoever is asked in the morning should not have to wait for the slow checks then.
    const onlyCheck = settings.auto_merge === "ask";
    const isDue = (plan: PlanState) => awaitsMerge(plan) && (!onlyCheck || services.forPlan(plan).policy().mergeChecks);
    const due = settings.auto_merge === "no" ? [] : this.#finished(ending).filter(isDue);
    for (const { plan } of due)
      this.#record(
        notice("auto_merged", { text: (await this.#obey({ type: "merge", plan, byAgent, onlyCheck })).text }),
      );
    const isBusy = (readyIndex: ReadyIndex) => readyIndex.underWay.length + readyIndex.ready(1).length > 0;
    return !this.#cutShort && due.map(this.#context.readyIndexOf).some(isBusy);
  }

  /** With no run going: carries out this one command, and starts no task. */
  async answer(command: Command): Promise<Answer> {
    await this.#takeOver();
    await this.#recover();
    const answer = await this.#obey(command);
    // Other clients have found the lock taken meanwhile, and count on this one.
    await this.#tickUntil(() => this.#cutShort || this.#unanswered.size === 0);
    await this.#windDown({ closeAgents: this.#cutShort !== null });
    const { run } = this.#context.journal.state;
    if (this.#cutShort && run && !run.end) this.#record({ type: "run_ended", ...this.#cutShort, offerMerge: false });
    this.#record({ type: "lock_released" });
    return answer;
  }

  /** Ends the run: agents are closed, and their work stays in their worktrees. */
  stop(why?: Message): void {
    this.#endEarly({ exitCode: EXIT.interrupted, reason: null, ...(why && because(why)) });
  }

  async join(path: string, flags: Record<string, unknown>, reading: ReadingSettings): Promise<boolean> {
    const context = this.#context;
    const { state } = context.journal;
    if (!this.#joinable || this.#stopping) return false;
    if (isInRun(state, planAt(state, path)?.plan)) return true;
    // Quick jobs come and go beside the backlog, which stays the plan that commands mean.
    const plan = await openPlan(context, path, flags, { reading, aside: path === QUICK_JOBS });
    // It may have been served for a command's sake, and read in another way.
    context.backlogs.delete(plan.plan);
    await this.serve(plan.plan);
    // Before it is in the run, so that a fault of its own ends nobody else's work.
    await this.sync(plan);
    if (!this.#joinable || this.#stopping) return false;
    context.journal.append(scoped(plan, { type: "plan_joined" }));
    retryFaults(context);
    this.#driven.add(plan);
    return true;
  }

  async serve(name: string): Promise<void> {
    const { backlogs, services, journal, openSource, workspaces, planSettings, settingsByPlan } = this.#context;
    const plan = assertDefined(journal.state.plans.get(name));
    if (!settingsByPlan.has(name)) settingsByPlan.set(name, await planSettings(plan.flags));
    if (backlogs.has(name)) return;
    const backlog = new BacklogSync(services, plan, openSource(plan.path), {
      isShared: () => Boolean(workspaces.occupant()),
      isDriven: () => this.#driven.has(plan) || this.#stopping,
      openSource,
      readyIndex: this.#context.readyIndexOf(plan),
      wake: this.wake,
    });
    backlogs.set(name, backlog);
    await this.#context.queue.settle(plan);
    await backlog.takeEdits();
  }

  async #tickUntil<T>(result: () => T | null | false): Promise<T> {
    for (;;) {
      await this.#tick();
      const value = result();
      if (value) return value;
      await this.#context.wakeup.wait(SWEEP_MS);
    }
  }

  async #tick(): Promise<void> {
    const context = this.#context;
    for (const backlog of context.backlogs.values()) await backlog.takeEdits();
    await this.#surveyIfDue();
    if (this.#driven.size > 0) await context.settingsWatch.look();
    this.#noteSleep();
    context.mailboxes.readAll();
    context.conversations.allowances.renew();
    for (const { id, command } of context.journal.inbox(this.#holder, this.#lastCommand)) {
      this.#lastCommand = id;
      this.#unanswered.add(id);
      obey(context, this, id, command, () => this.#unanswered.delete(id));
    }
    const outOfTime = this.#driven.size > 0 && context.limiter.outOfTime;
    if (outOfTime) this.#endEarly(outOfTime);
    if (this.#driven.size > 0) this.#decide();
    if (!this.#stopping) deliverAnswers(context);
    if (!this.#stopping) deliverMessages(context);
    closeAbandoned(context, this.#heldSinceMs);
    cleanUpEnded(context);
    context.world.fleet?.tend();
    context.jobs.poll();
    for (const backlog of context.backlogs.values()) backlog.writeStatuses({ now: this.#driven.size === 0 });
    context.journal.snapshotIfDue();
  }

  async #takeOver(): Promise<void> {
    const { journal, places, world } = this.#context;
    const hasMoved = journal.state.root !== places.root;
    if (hasMoved) await world.git.followMove([...journal.state.workspaces.values()].map(({ path }) => path));
    this.#record({ type: "lock_taken", holder: this.#holder, root: places.root });
  }

  async #recover(): Promise<void> {
    await this.#context.terminals.adopt();
    await this.#context.workspaces.closeUnowned();
    this.#surveyedAtMs = this.#context.world.clock.nowMs();
  }

  sync(plan: PlanState): Promise<void> {
    const { jobs, base } = this.#context;
    return new Promise((resolve, reject) =>
      jobs.ensure(plan, `sync ${++this.#syncs}`, (job) => base.sync(job).then(resolve, reject)),
    );
  }

  #drive(plan: PlanState): void {
    this.sync(plan).then(
      () => this.#cutShort || this.#driven.add(plan),
      (error) => error instanceof Stopped || this.#endEarly(haltedBy(error)),
    );
  }

  #decide(): void {
    const context = this.#context;
    const { limiter, terminals, jobs, journal } = context;
    limiter.warn();
    watchFleet(context);
    for (const terminal of terminals.all.filter(({ role }) => role === "agent")) {
      const spent = limiter.outOfBudget ?? limiter.overOwnBudget(assertDefined(taskOf(journal.state, terminal)));
      if (spent) jobs.ensure(terminal, `close ${terminal.id}`, () => terminals.close(terminal));
    }
    const holds = [...this.#driven].map((plan) => {
      advanceTasks(context, plan, (halt) => this.#endEarly(haltedBy(halt)));
      addPlanPullTask(context, plan);
      const hold = startTasks(context, plan);
      if (!hold) prepareAhead(context, plan);
      return hold;
    });
    const hold = holds.find(Boolean);
    if ((hold?.text ?? null) !== journal.state.run?.held)
      this.#record({ type: "starts_held", reason: null, ...(hold && because(hold)) });
  }

  #obey(command: Command): Promise<Answer> {
    let answer: Answer | null = null;
    obey(this.#context, this, 0, command, (given) => {
      answer = given;
    });
    return this.#tickUntil(() => answer);
  }

  #endEarly(ending: Ending): void {
    this.#cutShort ??= ending;
    this.#stopWork();
  }

  #stopWork(): void {
    this.#stopping = true;
    this.#driven.clear();
    this.#context.jobs.stopAll();
  }

  async #windDown({ closeAgents }: { closeAgents: boolean }): Promise<void> {
    const { jobs, terminals, workspaces, wakeup } = this.#context;
    const quiet = () => jobs.none && !wakeup.rung;
    this.#stopWork();
    await this.#tickUntil(quiet);
    if (closeAgents || this.#cutShort) await Promise.all(terminals.all.map((terminal) => terminals.close(terminal)));
    await this.#tickUntil(quiet);
    await workspaces.closeUnowned();
    const keepHeld = !closeAgents && !this.#cutShort;
    for (const state of workspaces.inUse({ keepHeld }))
      jobs.ensure(state, `teardown ${state.id}`, (job) => workspaces.tearDown(job, state));
    if (!jobs.none) await this.#tickUntil(quiet);
    await workspaces
      .removeSpares({ keepHeld })
      .catch((error) => this.#record(notice("error", { text: messageOf(error) })));
    const { fleet, clock } = this.#context.world;
    const giveUpAtMs = clock.nowMs() + LAST_ORDERS_MS;
    if (fleet) await this.#tickUntil(() => fleet.isSettled || clock.nowMs() >= giveUpAtMs);
  }

  #noteSleep(): void {
    const nowMs = this.#context.world.clock.nowMs();
    const sleptMs = nowMs - this.#tickedAtMs;
    this.#tickedAtMs = nowMs;
    if (sleptMs >= ASLEEP_MS) this.#record({ type: "machine_woke", sleptMs });
  }

  async #surveyIfDue(): Promise<void> {
    const nowMs = this.#context.world.clock.nowMs();
    if (Math.abs(nowMs - this.#surveyedAtMs) < SURVEY_MS) return;
    this.#surveyedAtMs = nowMs;
    const { terminals, queue, jobs, base } = this.#context;
    await terminals.survey();
    for (const plan of this.#driven)
      jobs.ensure(plan, "keep up", (job) =>
        base.keepUp(job).catch((error) => {
          if (error instanceof Stopped) throw error;
          job.record(notice("error", { text: messageOf(error) }));
        }),
      );
    for (const plan of this.#driven)
      jobs.ensure(plan, "restore", (job) => queue.exclusively(job, () => this.#restoreLanded(plan)));
  }

  /** If git refuses, so will the next landing or merge, and that says why. */
  #restoreLanded(plan: PlanState): Promise<void> {
    return this.#context.queue.restore(plan).catch(() => {});
  }

  #record(...bodies: EventBody[]): void {
    this.#context.journal.append(scoped(REPOSITORY, ...bodies));
  }
}
