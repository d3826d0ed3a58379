import { messageOf } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { baseKey, type TaskFailure } from "../core/fold/checks.ts";
import { message, notice } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import { landedBranch } from "../core/names.ts";
import { statusOf, tasksOf } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { shorten } from "../core/text.ts";
import type { Base } from "../landing/base.ts";
import { requiredChecks, runChecks, termsOfChecks } from "../landing/checks.ts";
import type { LandingQueue } from "../landing/queue.ts";
import type { Job } from "../ports/job.ts";
import type { Services } from "../workspaces/services.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { type Jobs, Stopped } from "./jobs.ts";

const LOOK_MS = 3000;

interface Suspect extends TaskFailure {
  check: Check;
  /** The task's checks that come first, and may build what this one needs. */
  before: Check[];
  /** On its base. Undefined until that has been tried. */
  red: boolean | null | undefined;
}

/** Finds out whether tasks fail on a check that their base fails too, so that the rest are not spent on it. */
export class RedBase {
  /** By plan: when its base branch was last looked at, and where it was. */
  readonly #seen = new Map<string, { atMs: number; tip: Sha | null }>();

  constructor(
    private readonly services: Services,
    private readonly jobs: Jobs,
    private readonly landing: { base: Base; queue: LandingQueue; workspaces: Workspaces },
  ) {}

  /** Tries the next base that is in doubt. While one is red, takes in each new commit of the user's branch. */
  watch(plan: PlanState): void {
    const { world } = this.services;
    const untried = this.#suspects(plan).find((suspect) => suspect && suspect.red === undefined);
    if (untried) this.jobs.ensure(plan, "base check", (job) => this.#tryOnBase(job, untried));
    const seen = this.#seen.get(plan.plan) ?? { atMs: 0, tip: plan.baseCommit };
    if (world.folder || Math.abs(world.clock.nowMs() - seen.atMs) < LOOK_MS || !this.verdict(plan)) return;
    this.jobs.ensure(plan, "base look", async (job) => {
      const tip = await world.git.tip(plan.base).catch(() => null);
      this.#seen.set(plan.plan, { atMs: world.clock.nowMs(), tip });
      if (!tip || tip === seen.tip || tip === plan.baseCommit) return;
      await this.landing.base.sync(job).catch((error: unknown) => {
        if (error instanceof Stopped) throw error;
        job.record(notice("error", { text: messageOf(error) }));
      });
    });
  }

  /** Why no task of this plan starts until a person acts; null if that is not so, or not yet known. */
  verdict(plan: PlanState): Message | null {
    const pair = this.#twoInARow(plan, ({ red }) => red === true);
    if (!pair) return null;
    const checks = [...new Set(pair.map(({ check }) => this.#nameOf(check)))];
    const branch = plan.base ?? "HEAD";
    const at = `${plan.ahead ? landedBranch(plan.plan) : branch} at ${pair[1].base.slice(0, 10)}`;
    const base = this.services.world.folder ? null : { branch, at };
    return message("base_red", { tasks: pair.map(({ task }) => task), checks, base });
  }

  /** Why no task of this plan starts just now. */
  hold(plan: PlanState): Message | null {
    const inDoubt = this.#twoInARow(plan, ({ red }) => red === true || red === undefined);
    return inDoubt && (this.verdict(plan) ?? message("base_in_doubt"));
  }

  #twoInARow(plan: PlanState, holds: (suspect: Suspect) => boolean): [Suspect, Suspect] | null {
    let last: Suspect | null = null;
    for (const suspect of this.#suspects(plan)) {
      // A base that no new task would start from says nothing either way.
      if (suspect && !suspect.current) continue;
      const counted = suspect && holds(suspect) ? suspect : null;
      if (last && counted) return [last, counted];
      last = counted;
    }
    return null;
  }

  /** One for each task that has failed of late; null where the base cannot be to blame. */
  #suspects(plan: PlanState): (Suspect | null)[] {
    const { journal, world, settings } = this.services;
    const { streaks, redOnBase } = journal.state.checks;
    const failures = streaks.get(plan.plan)?.failures ?? [];
    return failures.map((failure, index) => {
      const { task, command, base } = failure;
      if (command === null) return null;
      const policy = this.services.forPlan(plan).policy();
      const checks = requiredChecks(policy, plan.tasks.get(task)?.spec);
      const at = checks.findIndex((check) => world.redact(check.command) === command);
      const check = checks[at];
      if (!check || (at >= policy.checks.length && !isAwaited(plan, check))) return null;
      // The user's folder is never put back. But a task starts from what the last one left, which has been checked.
      const red = ISOLATIONS[settings.isolation].inPlace
        ? failures[index - 1]?.command === command || null
        : redOnBase.get(baseKey(base, command));
      return { ...failure, check, before: checks.slice(0, at), red };
    });
  }

  async #tryOnBase(job: Job, { base: commit, check, before }: Suspect): Promise<void> {
    const { world, settings } = this.services.forPlan(job.scope);
    const { queue, workspaces } = this.landing;
    const record = (red: boolean | null, why?: string) => {
      const name = world.redact(check.name);
      const command = world.redact(check.command);
      job.record({ type: "base_checked", commit, name, command, red, ...(why && { why: world.redact(why) }) });
    };
    try {
      const terms = { commit, ...termsOfChecks(settings) };
      const failure = await queue.exclusively(job, () =>
        workspaces.inCleanRoom(job, { commit, base: commit, adoptable: false }, async (room) => {
          for (const [index, earlier] of before.entries())
            await runChecks(room, [earlier], { ...terms, key: `before ${index}`, reruns: 0 });
          return runChecks(room, [check], { ...terms, key: "base" });
        }),
      );
      if (failure?.rewrite) record(null, "tracked files changed meanwhile");
      else record(failure !== null);
    } catch (error) {
      if (error instanceof Stopped) throw error;
      record(null, messageOf(error));
    }
  }

  #nameOf({ name }: Check): string {
    return `\`${shorten(this.services.world.redact(name), 80)}\``;
  }
}

/** A task's own check is meant to be red before the task is done. It matters only if a task to come has it too. */
const isAwaited = (plan: PlanState, { command }: Check): boolean =>
  tasksOf(plan).some((task) => statusOf(task) === "pending" && task.spec.checks.includes(command));
