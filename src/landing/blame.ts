import { basename } from "node:path";
import type { Settings } from "../config/schema.ts";
import { symptomOf } from "../core/diagnose.ts";
import { assertDefined, attempt, Stopped } from "../core/errors.ts";
import type { EventBody, Sha } from "../core/events.ts";
import { baseKey } from "../core/fold/checks.ts";
import { message } from "../core/messages/index.ts";
import type { Message } from "../core/messages/message.ts";
import { planOf, statusOf, tasksOf } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import type { Check } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { duration, listed, shorten } from "../core/text.ts";
import type { Job } from "../ports/job.ts";
import type { Failure } from "../ports/step.ts";
import { NotItsFault } from "../ports/step.ts";
import { Mutex } from "../workspaces/mutex.ts";
import type { Services } from "../workspaces/services.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { runCheck, runChecks, termsOfChecks } from "./checks.ts";
import { COMMIT_MSG, PRE_COMMIT } from "./hooks.ts";

type FailedRun = NonNullable<Failure["run"]>;

/** How a check went on a commit without the task's work. */
interface BaseResult {
  failure: Failure | null;
  /** What the person's checkout has besides, if it passes with those. */
  passesWith: string[];
}

/** Tells the failures that an agent can mend from those that it cannot, before an attempt is spent on one. */
export class Blame {
  readonly #mutex = new Mutex();
  readonly #results = new Map<string, BaseResult | null>();

  constructor(
    private readonly services: Services,
    private readonly workspaces: Workspaces,
  ) {}

  /** A person may have changed the settings, the machine or their checkout. */
  forget(): void {
    this.#results.clear();
  }

  /** `StepContext.blame`. */
  async judge(job: Job, failure: Failure, base: Sha): Promise<string> {
    const { run } = failure;
    if (!run?.log || failure.rewrite) return "";
    const { journal, world, settings } = this.services.forPlan(job.scope);
    const plan = assertDefined(planOf(journal.state, job.scope));
    const { check, timedOut, denial } = run;
    const withheld = (world.withheld?.() ?? []).filter((name) => isNamed(name, failure));
    // A task's own check is meant to be red before the task is done.
    const isOwn = check.source === "task" && !isAwaited(plan, check);
    const isSuspect = Boolean(timedOut || denial) || withheld.length > 0;
    const isTried = !ISOLATIONS[settings.isolation].inPlace && !denial?.isCertain && (!isOwn || isSuspect);
    const onBase = isTried ? await this.#onBase(job, run, base, !isSuspect) : null;

    // With no retries there is no attempt to save, and a task ends at its first failure.
    const failed = (settings.max_task_retries === 0 && job.scope.task) || undefined;
    const about = { check: shorten(world.redact(check.name), 80), own: isOwn, failed };
    const why =
      denial && (denial.isCertain || onBase?.failure?.run?.denial)
        ? message("sandbox_denied", { ...about, ...denial, task: job.scope.task })
        : onBase?.failure && causeOf(failure, onBase.failure, { ...about, withheld, ...onBase, settings });
    if (why && failed) job.record({ type: "notice", ...why });
    else if (why && !plan.waived.has(why.text)) throw new NotItsFault(why);
    return [
      onBase?.failure && !isOwn && check.name !== COMMIT_MSG && comparison(run, onBase.failure),
      withheld.length > 0 && `whilly keeps ${listed(withheld)} from checks, unless a person adds it to check_env.`,
      denial && `The sandbox may be the cause, which a person can widen with ${denial.setting}.`,
      timedOut && "A person can give it longer, with verify_timeout.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  /** Null if it could not be tried. */
  #onBase(job: Job, run: FailedRun, commit: Sha, withCheckout: boolean): Promise<BaseResult | null> {
    const { world } = this.services;
    const key = `${job.scope.plan} ${baseKey(commit, run.check.command)}`;
    return this.#mutex.pass(key, job, async () => {
      const known = this.#results.get(key);
      if (known !== undefined) return known;
      const result = await attempt(() => this.#try(job, run, commit, withCheckout));
      if (result instanceof Stopped) throw result;
      const isUnknown = result instanceof Error;
      const verdict = isUnknown ? { red: null, why: world.redact(result.message) } : { red: result.failure !== null };
      const names = { name: world.redact(run.check.name), command: world.redact(run.check.command) };
      if (run.check.name !== COMMIT_MSG) job.record({ type: "base_checked", commit, ...names, ...verdict });
      this.#results.set(key, isUnknown ? null : result);
      return isUnknown ? null : result;
    });
  }

  async #try(job: Job, { check, before }: FailedRun, commit: Sha, withCheckout: boolean): Promise<BaseResult> {
    const { journal, world, settings } = this.services.forPlan(job.scope);
    const proven = planOf(journal.state, job.scope)?.proofs.get(await world.git.treeOf(commit));
    if (proven?.includes(check.command)) return { failure: null, passesWith: [] };

    const terms = { commit, ...termsOfChecks(settings) };
    // These results are not the task's.
    const isVerdict = ({ type }: EventBody) => type === "check_ended" || type === "check_flaked";
    const unnamed = (body: EventBody) => (body.type === "terminal_planned" ? { ...body, name: undefined } : body);
    const quiet: Job = {
      ...job,
      record: (...bodies) => job.record(...bodies.filter((body) => !isVerdict(body)).map(unnamed)),
    };
    return this.workspaces.inCleanRoom(quiet, { commit, base: commit, adoptable: true }, async (room) => {
      // The earlier ones may build what it needs.
      for (const [index, earlier] of before.entries())
        await runCheck(room, earlier, { ...terms, key: `before ${index}` });
      const failure = await runChecks(room, [check], { ...terms, key: "base" });
      if (failure?.rewrite) throw new Error("tracked files changed meanwhile");
      const extras =
        failure && withCheckout && check.source !== "task"
          ? await job.once(`overlay ${commit}`, () => room.overlay())
          : [];
      const passes = extras.length > 0 && (await runCheck(room, check, { ...terms, key: "checkout" })).exitCode === 0;
      return { failure, passesWith: passes ? extras : [] };
    });
  }
}

interface Evidence {
  check: string;
  own: boolean;
  failed: string | undefined;
  withheld: string[];
  passesWith: string[];
  settings: Settings;
}

function causeOf(ours: Failure, base: Failure, { withheld, passesWith, settings, ...about }: Evidence): Message | null {
  const variables = withheld.filter((name) => isNamed(name, base));
  if (variables.length > 0) return message("check_lacks_variable", { ...about, variables });
  if (ours.run?.timedOut && base.run?.timedOut)
    return message("check_too_slow", { ...about, span: duration(settings.verify_timeout * 1000) });
  if (passesWith.length > 0) {
    const isMentioned = (path: string) => Number(base.output.includes(basename(path)));
    const files = passesWith.toSorted((a, b) => isMentioned(b) - isMentioned(a));
    return message("check_needs_checkout", { ...about, files: listed(files) });
  }
  const isRegardless = ours.run?.check.name === PRE_COMMIT && symptomOf(ours.output) === symptomOf(base.output);
  return isRegardless ? message("hook_refuses_all", about) : null;
}

/** Whether the command reads the variable, or its failure speaks of it. */
function isNamed(name: string, { output, run }: Failure): boolean {
  const command = run?.check.command ?? "";
  const said = output.replaceAll(command, "");
  return (
    /^\w+$/.test(name) &&
    (new RegExp(`(\\$\\{?|env\\.)${name}\\b`).test(command) || new RegExp(`\\b${name}\\b`).test(said))
  );
}

function comparison({ failing }: FailedRun, base: Failure): string {
  const before = base.run?.failing;
  const fresh =
    before?.count === before?.names.length && failing?.names.filter((name) => !before?.names.includes(name));
  const which = before && fresh && fresh.length > 0 ? ` These fail only with it: ${fresh.join("; ")}.` : "";
  return `It also fails without your change.${which} If mending that is no part of your task, report that you are blocked.`;
}

/** Whether a task to come has this check too. */
export const isAwaited = (plan: PlanState, { command }: Check): boolean =>
  tasksOf(plan).some((task) => statusOf(task) === "pending" && task.spec.checks.includes(command));
