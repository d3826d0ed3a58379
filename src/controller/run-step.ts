import * as z from "zod";
import { requestIn } from "../core/denials.ts";
import { assertDefined, Halt, messageOf, Stopped, UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { BadExpression, render, scopeOf } from "../core/expressions.ts";
import { lessonsOfFile } from "../core/lessons.ts";
import { needFor, notice } from "../core/messages/index.ts";
import { taskSlug } from "../core/names.ts";
import { isInLoop, isOwnStep, type Lane, OUTCOMES, type StepResult } from "../core/pipeline.ts";
import { liveCommits, planOf, summaryOf, workspaceOf } from "../core/queries.ts";
import { awaitedBy } from "../core/queue.ts";
import { redacted } from "../core/secrets.ts";
import type { Execution, TaskState } from "../core/state.ts";
import { isAttended } from "../core/task-kinds.ts";
import { plain, shorten } from "../core/text.ts";
import type { DueStep } from "../core/walk.ts";
import { walk } from "../core/walk.ts";
import { bridged } from "../git/ancestry.ts";
import { flagsOf, inspect } from "../landing/approval.ts";
import { checksFor } from "../landing/checks.ts";
import { asksAgent, logStyleOf } from "../landing/commit-message.ts";
import { runHooks } from "../landing/hooks.ts";
import { verify } from "../landing/verify.ts";
import type { Git } from "../ports/git.ts";
import type { Job } from "../ports/job.ts";
import type { Step, StepContext } from "../ports/step.ts";
import { NotItsFault } from "../ports/step.ts";
import { SetupFailed } from "../ports/workspace.ts";
import { workspaceId } from "../workspaces/workspaces.ts";
import { watchCheckout } from "./checkout-watch.ts";
import { lessonsFile } from "./commands/lessons.ts";
import { awaitDecision, decisionOnPull } from "./commands/reviews.ts";
import type { Context } from "./context.ts";
import { guardTask } from "./guard-task.ts";
import { plannerFor } from "./planning/planner.ts";

const resultSchema = z.object({
  outcome: z.enum(OUTCOMES),
  summary: z.string().optional(),
  output: z.string().optional(),
  outputs: z.record(z.string(), z.unknown()).optional(),
});

/**
 * Runs one step to its outcome. A step that throws gets none: its task is parked as blocked, with the cause, and the
 * step is run again on `whilly resume`.
 */
export async function runStep(context: Context, job: Job, task: TaskState, due: DueStep): Promise<void> {
  const { key, kind } = due;
  const execution = assertDefined(task.execution);
  const { redact } = context.world;
  if (!execution.steps.has(key)) job.record({ type: "step_started", key, kind });
  try {
    const step = context.steps.get(kind);
    if (!step)
      throw new UserError(`This task's pipeline has a step "${kind}", which neither whilly nor a plugin gives.`);
    const result = await resultOf(step, () => contextFor(context, job, task, step, due));
    if (!resultSchema.safeParse(result).success) {
      throw new UserError(
        `The step "${kind}" should return an outcome (${OUTCOMES.join(", ")}), with text for any summary and output.`,
      );
    }
    // A `map` may have many branches, and an agent left open in each would be many idle agents.
    if (due.branch) await context.conversations.dismiss(task, key);
    job.record({ type: "step_ended", key, result: redacted(result, redact) });
  } catch (error) {
    if (error instanceof Stopped || error instanceof Halt) throw error;
    // A person has taken the task back from under the step, so there is nothing to mend.
    if (task.execution !== execution) throw new Stopped();
    if (error instanceof NotItsFault) {
      // Starting it again drops what it has noted, so that its checks run anew.
      const need = { kind: "fault" as const, ...error.why, ...requestIn(error.why) };
      return job.record({ type: "step_started", key, kind }, { type: "need_raised", source: key, need });
    }
    const need = needFor("fault", "step_threw", { error: shorten(redact(plain(messageOf(error))), 1000) });
    job.record({ type: "need_raised", source: key, need });
  }
}

/** These two faults would come again on a resume, so they are failures. */
async function resultOf(step: Step, context: () => StepContext): Promise<StepResult> {
  try {
    return await step.run(context());
  } catch (error) {
    if (error instanceof SetupFailed)
      return { outcome: "fail", summary: error.message, output: error.output, final: true };
    if (error instanceof BadExpression) return { outcome: "fail", summary: error.message, final: true };
    throw error;
  }
}

/** An earlier run of the task may have kept other work under that name. */
async function keepAsBranch(git: Git, name: string, commit: Sha): Promise<string> {
  const branch = [null, commit].includes(await git.tip(name)) ? name : `${name}-${commit.slice(0, 7)}`;
  await git.moveBranch(branch, commit, await git.tip(branch));
  return branch;
}

/** Whether nothing stands between this step's passing and the landing. */
function landsAfter({ pipeline, steps }: Execution, due: DueStep): boolean {
  const next = walk(pipeline, (key) => (key === due.key ? { outcome: "ok" } : steps.get(key)?.result));
  return next.type === "due" && next.steps.every(({ kind }) => kind === "land");
}

function contextFor(context: Context, job: Job, task: TaskState, step: Step, due: DueStep): StepContext {
  const { journal, world, workspaces } = context;
  const services = context.services.forPlan(task);
  const plan = assertDefined(planOf(journal.state, task));
  const { tasks, failures } = plan;
  const execution = assertDefined(task.execution);
  const policy = services.policy();
  const scope = () => scopeOf(task.spec, due);
  const isFilled = step.prepare || isOwnStep(due.kind) || Object.keys(due.params).length === 0;
  const stateOf = (lane: Lane) => journal.state.workspaces.get(workspaceId(task, lane));
  return {
    task: task.spec,
    params: isFilled ? due.params : (render(due.params, scope()) as Record<string, unknown>),
    previous: due.previous,
    scope,
    wired: due.wired,
    history: [...execution.steps.values()].flatMap(({ kind, result }) => (result ? [{ kind, result }] : [])),
    planFailures: failures,
    checks: checksFor(policy, task),
    policy,
    async sentBack() {
      if (!task.sentBack) return null;
      const { text } = task.sentBack;
      const patchOf = async (commit: Sha) => ((await world.git.hasCommit(commit)) ? world.git.patchOf(commit) : "");
      const patches = await Promise.all(liveCommits(task).map(({ commit }) => patchOf(commit)));
      return { text, patch: world.redact(plain(patches.join("\n"))) };
    },
    guardTask: () => guardTask(context, job, task),
    checkTimeoutMs: services.settings.verify_timeout * 1000,
    dependencies: task.spec.dependencies
      .flatMap((id) => tasks.get(id) ?? [])
      .map((each) => ({ task: each.spec, message: summaryOf(each) })),
    lessons: () => lessonsOfFile(world.disk.read(lessonsFile(context)) ?? ""),
    template: context.template,
    once: job.once,
    workspace: (lane) => workspaces.ofTask(job, lane ?? due.lane),
    hasWorkspace: (lane) => stateOf(lane) !== undefined,
    catchUp: () => workspaces.catchUp(job),
    async release(lane, commit) {
      const state = stateOf(lane);
      if (state) await workspaces.release(job, state, commit);
    },
    async keepAside(commit, name, why) {
      const what = `the work of ${name}, ${why}`;
      const branch = await keepAsBranch(world.git, `whilly/${task.plan}/tried/${task.slug}-${taskSlug(name)}`, commit);
      job.record({ type: "work_kept", ref: `refs/heads/${branch}`, what: world.redact(what) });
    },
    choose: ({ name, branch }, how) => job.record({ type: "candidate_chosen", name, branch, how: world.redact(how) }),
    patchOf: async ({ base, tree }) =>
      world.redact(plain(await world.git.patchOf(await world.git.commitTree(tree, [base], "\n")))),
    turn: (workspace, { role, seat, ...request }) =>
      context.conversations.turn(job, workspace, {
        ...request,
        role: { ...role, contestant: due.lane?.agent },
        seat: `${due.branch}${seat}`,
      }),
    review: (name, request) => awaitDecision(context, job, task, name, request),
    async sleep(ms) {
      const untilMs = await job.once("until", async () => world.clock.nowMs() + ms);
      const cancel = world.clock.after(untilMs - world.clock.nowMs() + 1, job.wake);
      await job.until(() => world.clock.nowMs() >= untilMs).finally(cancel);
    },
    nowMs: () => world.clock.nowMs(),
    async pause(ms, need) {
      const { needs, reviews } = assertDefined(task.execution);
      const watched = need && { ...need, text: world.redact(plain(need.text)), watched: true as const };
      if (watched && watched.text !== needs.get(job.key)?.text)
        job.record({ type: "need_raised", source: job.key, need: watched });
      // Checks that are about to run would look like a standstill in a task that is parked.
      if (!need && needs.get(job.key)?.kind === "pull_request") job.record({ type: "need_cleared", source: job.key });
      const untilMs = world.clock.nowMs() + ms;
      const open = [...reviews.values()].filter(({ decision }) => !decision);
      const cancel = world.clock.after(ms + 1, job.wake);
      await job.until(() => world.clock.nowMs() >= untilMs || open.some(({ decision }) => decision)).finally(cancel);
    },
    planner: plannerFor(context, job, task, due.branch),
    pull: context.pullOf(job, task),
    reviewPull: async () => decisionOnPull(job, task),
    notice: (text) => job.record(notice("step_says", { text })),
    async upstream() {
      if (task.spec.reconciles) return bridged(world.git, task.spec.reconciles, assertDefined(plan.baseCommit));
      // The landed branch lacks the work that a stacked task builds on.
      return assertDefined(awaitedBy(plan, task).length > 0 ? workspaceOf(journal.state, task)?.base : plan.tip);
    },
    logStyle: async () =>
      world.folder || !asksAgent(services.settings.commit_template) ? null : logStyleOf(services, plan),
    // A part of a task makes no commit of its own.
    runHooks: async (work) => (due.lane ? null : runHooks(services, workspaces, job, task, work)),
    inCleanRoom: (commit, base, body) => workspaces.inCleanRoom(job, { commit, base, adoptable: true }, body),
    verify: (work) =>
      verify(services, workspaces, job, {
        task,
        work,
        alone: due.lane !== null,
        landsNext: landsAfter(execution, due),
      }),
    blame(failure, base) {
      // Nobody is to wait behind it while its base is tried.
      if (plan.queue.has(task.task)) job.record({ type: "queue_left" });
      return context.blame.judge(job, failure, base);
    },
    async flagsIn({ base, commit }) {
      await inspect(context.services, job, { task, execution }, base, commit);
      return flagsOf(policy, task);
    },
    changesNothing: async ({ base, tree }) => tree === (await world.git.treeOf(base)),
    returnsToAgent:
      !execution.byPerson &&
      [...execution.steps.values()].some(({ kind }) => kind === "agent") &&
      (isInLoop(due.key) || due.wired.includes("fail")),
    refused: execution.refused,
    watchCheckout: async () =>
      execution.byPerson || isAttended(task) ? async () => [] : watchCheckout(context.services, job),
    land: (work) => context.queue.land(job, work),
  };
}
