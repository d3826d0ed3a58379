import { statSync } from "node:fs";
import { resolve } from "node:path";
import { mailboxIn } from "../../agents/mailbox.ts";
import { discoverBacklogs } from "../../backlog/discover.ts";
import { ownFiles } from "../../config/places.ts";
import { settingsForViewers } from "../../config/settings.ts";
import { isInRun, ownedBy } from "../../core/queries.ts";
import { choosePlan } from "../../core/select.ts";
import type { PlanState, TaskState } from "../../core/state.ts";
import { lastStandings } from "../../fleet/standing.ts";
import { paneLives } from "../../hosts/launcher.ts";
import { Journal } from "../../journal/journal.ts";
import { isRunning } from "../../journal/reader.ts";
import { steadyNowMs } from "../../system/clock.ts";
import { type Alert, alerter } from "../../views/alerts.ts";
import { type LastRun, lastRuns } from "../../views/last-runs.ts";
import type { Facts } from "./facts.ts";
import { type PlanSummary, planSummaryOf } from "./plan-summary.ts";

import { followTimeline, type Moment } from "./timeline.ts";

/** A live copy of a repository's state. It only reads. */
export class Subscription {
  #journal: Journal;
  /** Tells the file from one that takes its place. Undefined while there is none. */
  #inode: number | undefined;
  #running = false;
  /** The moments, earlier runs and digests are kept by plan. */
  readonly #moments = new Map<string, Moment[]>();
  readonly #earlier = new Map<string, LastRun | undefined>();
  readonly #digests = new Map<string | undefined, { seq: number; digest: PlanSummary }>();

  constructor(
    readonly root: string,
    private readonly onAlert: (alert: Alert) => void = () => {},
  ) {
    this.#journal = this.#open();
  }

  /** `reopen` replaces the journal, so do not keep it. */
  get journal(): Journal {
    return this.#journal;
  }

  refresh(): void {
    if ((inodeOf(this.#path) ?? this.#inode) !== this.#inode) this.reopen();
    if (this.#journal.catchUp().some(({ type }) => type === "run_started")) this.#earlier.clear();
    this.#running = isRunning(this.root, this.#journal.state);
  }

  /** Starts again from the file, which may be another one by now. */
  reopen(): void {
    const journal = this.#open();
    this.#journal.close();
    this.#journal = journal;
    for (const byPlan of [this.#digests, this.#moments, this.#earlier]) byPlan.clear();
  }

  /** Of the plan with this name, or else of the latest. */
  factsOf(name: string | undefined): Facts {
    const { state } = this.#journal;
    const plan = state.plans.get(name ?? "") ?? choosePlan(state, undefined);
    const known = this.#digests.get(plan?.plan);
    const digest = known?.seq === state.seq ? known.digest : planSummaryOf(state, plan);
    this.#digests.set(plan?.plan, { seq: state.seq, digest });
    const last = this.#runOf(plan);
    const knownAtMs = isInRun(state, plan?.plan) ? state.atMs : last.nowMs;
    return {
      state,
      plan,
      digest,
      running: this.#running,
      ...last,
      backlogs: () => discoverBacklogs(this.root),
      backlogEdited: () =>
        plan !== undefined && Math.floor(changedAtMs(resolve(this.root, plan.path)) ?? 0) > knownAtMs,
      nextBudgetUsd: () => settingsForViewers(this.root, plan?.flags ?? {}).budget_usd,
      timeline: () => {
        if (!plan) return [];
        const moments = this.#moments.get(plan.plan) ?? followTimeline(this.#journal, plan.plan);
        this.#moments.set(plan.plan, moments);
        return moments.toReversed();
      },

      lives: (terminal) => paneLives(ownFiles(this.root).run, terminal),
      activeAtMs: (task) => this.#activeAtMs(task),
      machines: () => (last.run?.terms?.fleet ? lastStandings(this.root) : []),
    };
  }

  #open(): Journal {
    const inode = inodeOf(this.#path);
    const journal = Journal.read(this.#path);
    this.#inode = inode;
    const alertOf = alerter();
    journal.listen((event) => {
      const alert = alertOf(event, journal.state);
      if (alert) this.onAlert(alert);
    });
    return journal;
  }

  #runOf(plan: PlanState | undefined): Pick<Facts, "run" | "live" | "nowMs"> {
    const { state } = this.#journal;
    const { run, atMs } = state;
    if (!plan || isInRun(state, plan.plan))
      return { run, live: this.#running, nowMs: this.#running ? steadyNowMs(state) : (run?.end?.atMs ?? atMs) };
    if (!this.#earlier.has(plan.plan)) this.#earlier.set(plan.plan, this.#lastRunOf(plan));
    const last = this.#earlier.get(plan.plan);
    return { run: last?.run ?? null, live: false, nowMs: last?.run.end?.atMs ?? last?.untilMs ?? atMs };
  }

  #lastRunOf({ plan, generation }: PlanState): LastRun | undefined {
    const search = (since: number) => lastRuns(this.#journal.past.about({ plan, since })).get(plan);
    return search(generation) ?? search(generation - 1) ?? search(0);
  }

  #activeAtMs(task: TaskState): number | null {
    const { terminals, conversations } = this.#journal.state;
    const files = ownedBy(terminals, task).map(({ log, owner, ready }) => {
      const conversation = conversations.get(owner);
      // A full-screen agent redraws its spinner even when it hangs, so its signals are the better sign.
      return ready && conversation ? mailboxIn(conversation.folder).signals : log;
    });
    const times = files.flatMap((path) => changedAtMs(path) ?? []);
    return times.length > 0 ? Math.max(...times) : null;
  }

  get #path(): string {
    return ownFiles(this.root).journal;
  }
}

const changedAtMs = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs;

const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
