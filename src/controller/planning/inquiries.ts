import { assertDefined, EXIT, messageOf, Stopped } from "../../core/errors.ts";
import { REPOSITORY, scoped } from "../../core/events.ts";
import type { Code } from "../../core/messages/index.ts";
import { asCommandLine, reasonOf, reword } from "../../core/messages/index.ts";
import { PLANNING, planName } from "../../core/names.ts";
import { needOf, ownedBy, planAt, spentUsd } from "../../core/queries.ts";
import type { PlanState, TaskState } from "../../core/state.ts";
import { bareSpec } from "../../core/task.ts";
import { duration } from "../../core/text.ts";
import { type AnswerTo, type InputOf, type QuestionName, questionOf } from "../../planning/questions/index.ts";
import type { Job } from "../../ports/job.ts";
import type { QuestionReply } from "../../ports/question.ts";
import type { Context, Uses } from "../context.ts";
import { overBudget } from "../limiter.ts";
import { type ConsultTerms, consult, type PreparedQuestion, prepare } from "./consult.ts";

const STEP = "ask";
/** The call that spends the last of the budget may be the one that brings the answer. */
const BUDGET_GRACE_MS = 2000;
/** How long the client of a killed controller has to ask again. */
const ABANDONED_MS = 10_000;

/** A question outside any task. `about` is the backlog whose budget pays, which need not exist yet. */
export interface Inquiry<Name extends QuestionName = QuestionName> extends ConsultTerms {
  name: Name;
  input: InputOf<Name>;
  about: string;
}

/** `costUsd` is null if it is unknown. */
export type InquiryResult<T> = QuestionReply<T> & { costUsd: number | null; exitCode?: number };

/** The same news, for one that is not waited out. */
const WITHOUT_WAITING: Record<string, Code> = { awaits_login: "login_refused", awaits_reset: "limit_reached" };

type Obstacle = { failure: string; exitCode: number };

/** Puts the question in the name of a task of its own, which is in no backlog. Asked again, it takes that task up. */
export async function inquire<Name extends QuestionName>(
  context: Context,
  asker: Job,
  inquiry: Inquiry<Name>,
): Promise<InquiryResult<AnswerTo<Name>>> {
  const { journal, jobs } = context;
  const { state } = journal;
  const { name, input, about } = inquiry;
  const question = questionOf(name, input);
  const prepared = await prepare(context, question, planAt(state, about), inquiry);
  if (prepared.recalled) return { ...prepared.recalled, costUsd: 0 };

  const plan = planningPlan(context);
  const id = `${name}-${prepared.key.slice(0, 6)}`;
  const spec = { ...bareSpec(id, question.doing, question.doing), inquiry: about };
  journal.append(scoped({ ...plan, task: id }, { type: "task_defined", spec }));
  const task = assertDefined(plan.tasks.get(id));
  const isFree = () => !jobs.has(task) && (task.execution || ownedBy(state.conversations, task).length === 0);
  if (!isFree()) {
    // Someone else is asking the same, and their answer will do.
    await asker.until(isFree);
    return inquire(context, asker, { ...inquiry, fresh: false });
  }
  if (!task.execution)
    journal.append(scoped(task, { type: "inquiry_opened" }, { type: "step_started", key: STEP, kind: STEP }));
  // With no run going, to ask is to try again.
  const isHeld = state.paused?.cause === "auth" || state.limitedUntilMs.size > 0;
  if (isHeld && state.run?.end !== null) journal.append(scoped(REPOSITORY, { type: "run_resumed" }));

  const spentBefore = task.costUsd ?? 0;
  const obstacle = obstacleTo(context, task, prepared);
  let reply: QuestionReply<AnswerTo<Name>> | Obstacle | undefined;
  const body = async (job: Job) => {
    reply = await consult(context, job, prepared).catch((error: unknown) =>
      error instanceof Stopped
        ? (obstacle() ?? { failure: "It was stopped.", exitCode: EXIT.interrupted })
        : { failure: messageOf(error) },
    );
    job.record({ type: "inquiry_closed" });
  };
  jobs.ensure(task, STEP, body, () => !obstacle());
  const given = await asker.until(() => ownedBy(state.conversations, task).length === 0 && reply);
  return { ...given, costUsd: task.costUsd === null ? null : task.costUsd - spentBefore };
}

function planningPlan({ journal }: Uses<"journal">): PlanState {
  const { state } = journal;
  if (!planAt(state, PLANNING)) {
    const scope = { plan: planName(PLANNING, state.plans.keys()), generation: 1, task: null };
    journal.append(scoped(scope, { type: "plan_opened", path: PLANNING, flags: {}, checks: [], aside: true }));
  }
  return assertDefined(planAt(state, PLANNING));
}

/** Someone waits for the answer, so what a task would wait out ends an inquiry. */
function obstacleTo<T>(
  context: Context,
  task: TaskState,
  { question, role }: PreparedQuestion<T>,
): () => Obstacle | null {
  const { journal, settings, limiter, world } = context;
  const { state } = journal;
  const about = assertDefined(task.spec.inquiry);
  const beganAtMs = world.clock.nowMs();
  const wallMs = context.agents(role.runner).type === "person" ? Infinity : (role.limits?.wallMs ?? Infinity);
  let spentAtMs = Infinity;
  let met: Obstacle | null = null;
  const look = (): Obstacle | null => {
    const plan = planAt(state, about);
    const nowMs = world.clock.nowMs();
    const need = needOf(task);
    const usd = plan ? spentUsd(plan) : (state.earlyPlanningUsd.get(about) ?? 0);
    const spent = overBudget(usd, settings.budget_usd) ?? limiter.outOfBudget;
    const [{ turn } = { turn: null }] = ownedBy(state.conversations, task);
    if (turn?.report && "value" in question.read(turn.report.message)) return null;
    if (spent) spentAtMs = Math.min(spentAtMs, nowMs);
    if (spent && (!turn || turn.report || nowMs - spentAtMs > BUDGET_GRACE_MS))
      return {
        failure: reword(assertDefined(reasonOf(spent)), ([, ...flags]) => flags.join(" ")),
        exitCode: EXIT.budget,
      };
    if (nowMs - beganAtMs > wallMs)
      return { failure: `There was no answer within ${duration(wallMs)} (claude_timeout).`, exitCode: EXIT.timeout };
    const bars = question.attended ? ["auth", "limit"] : ["auth", "limit", "permission", "dialog", "question"];
    const barred = need && bars.includes(need.kind) ? need : state.paused?.cause === "auth" && reasonOf(state.paused);
    if (!barred) return null;
    return {
      failure: reword({ ...barred, code: WITHOUT_WAITING[barred.code ?? ""] }, asCommandLine),
      exitCode: EXIT.waiting,
    };
  };
  return () => (met ??= look());
}

/** Ends those that a killed controller left, and that nobody has asked again. */
export function closeAbandoned(
  { journal, jobs, world }: Uses<"journal" | "jobs" | "world">,
  heldSinceMs: number,
): void {
  if (journal.state.conversations.size === 0 || world.clock.nowMs() - heldSinceMs < ABANDONED_MS) return;
  const plan = planAt(journal.state, PLANNING);
  for (const task of plan?.tasks.values() ?? [])
    if (task.execution && !jobs.has(task)) journal.append(scoped(task, { type: "inquiry_closed" }));
}
