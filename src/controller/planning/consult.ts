import { join } from "node:path";
import { ownFiles } from "../../config/places.ts";
import { assertDefined } from "../../core/errors.ts";
import type { Sha } from "../../core/events.ts";
import { shortHash } from "../../core/names.ts";
import { planOf, taskOf } from "../../core/queries.ts";
import type { PlanState } from "../../core/state.ts";
import { fill, oneLine, shorten } from "../../core/text.ts";
import { untilUsable } from "../../planning/answering.ts";
import type { Job } from "../../ports/job.ts";
import type { Question, QuestionReply } from "../../ports/question.ts";
import type { Role, TurnRequest } from "../../ports/step.ts";
import type { Context, Uses } from "../context.ts";

const CHEAP_WALL_MS = 120_000;
/** The other agents have no model that every account may use. */
const CHEAP_MODELS: Record<string, string> = { claude: "haiku" };

/** Who is asked, where that is not the settings' choice, and whether an earlier answer will do. */
export interface ConsultTerms extends Pick<Role, "runner" | "model"> {
  fresh?: boolean;
}

/** A question that is ready to be put. */
export interface PreparedQuestion<T> {
  question: Question<T>;
  prompt: string;
  role: Role & { runner: string };
  /** What the agent reads; null for the user's own folder. */
  commit: Sha | null;
  /** A hash of all that the answer depends on. */
  key: string;
  recalled: QuestionReply<T> | null;
}

export async function prepare<T>(
  context: Context,
  question: Question<T>,
  subject: PlanState | undefined,
  terms: ConsultTerms = {},
): Promise<PreparedQuestion<T>> {
  const { settings, world, template } = context;
  const { name, values, format, cheap, attended, timeless, read } = question;
  const runner = (terms.runner ?? settings.agent_backend).toLowerCase();
  const model = terms.model ?? (cheap ? (settings.gate_model ?? CHEAP_MODELS[runner]) : undefined);
  const limitMs = cheap ? CHEAP_WALL_MS : settings.claude_timeout * 1000 || Infinity;
  const wallMs = attended ? Infinity : limitMs;
  const role = {
    ...{ runner, model, permissions: "read" as const, asked: true, ...(attended ? { attended } : { headless: true }) },
    limits: { wallMs, budgetUsd: Infinity, turns: Infinity },
  };
  const prompt = `${fill(template(name), values)
    .replace(/\n{3,}(?=#)/g, "\n\n")
    .trim()}\n\n${format}`;
  const isCurrent = subject && (subject.ahead || world.folder || context.backlogs.has(subject.plan));
  const landed = isCurrent ? subject.tip : null;
  const commit = landed ?? (world.folder ? null : await world.git.tip(null));
  const key = shortHash(JSON.stringify([prompt, runner, model ?? settings.model, timeless || commit]), 16);
  const earlier = terms.fresh || attended ? null : world.disk.read(answerFile(context, name, key));
  const verdict = earlier === null ? null : read(earlier);
  const recalled = verdict && "value" in verdict ? { value: verdict.value, cached: true } : null;
  return { question, prompt, role, commit, key, recalled };
}

/**
 * The one way in which an agent is asked something: it may only read, a wrong answer goes back with its faults, and a
 * right one is kept. `job` is a step of a task or of an inquiry, which pays for it. `branch` is that step's.
 */
export async function consult<T>(
  context: Context,
  job: Job,
  prepared: PreparedQuestion<T>,
  branch = "",
): Promise<QuestionReply<T>> {
  const { question, prompt, role, commit, key, recalled } = prepared;
  if (recalled) return recalled;
  const { conversations, workspaces, world, journal, limiter } = context;
  const { name, doing } = question;
  const task = assertDefined(taskOf(journal.state, job.scope));
  const path = await workspaces.forReading(job, commit);
  const env = { WHILLY_TASK_ID: task.task, WHILLY_ATTEMPT: "1", WHILLY_BASE_SHA: commit ?? "", WHILLY_QUESTION: name };
  const opening: TurnRequest = {
    ...{ role, seat: `${branch}ask ${name}`, part: 0, brief: prompt, feedback: null, followUp: prompt },
    ...{ fresh: true, charged: false, aside: true, unparked: true },
  };
  const take = (request: TurnRequest, fault: string | null) =>
    job.once(`answer ${request.part}`, async () => {
      await job.once(`asked ${request.part}`, async () => {
        const agent = limiter.agentFor(task, role);
        job.record(fault ? { type: "answer_refused", fault } : { type: "question_asked", doing, agent });
        return true;
      });
      return conversations.turn(job, { path, env: () => env }, request);
    });
  const { last, verdict, tries } = await untilUsable(opening, take, question);
  const isUsable = verdict && "value" in verdict;
  const file = answerFile(context, name, isUsable ? key : `${key}.unusable`);
  if (verdict) world.disk.write(file, last.message);
  await conversations.vacate(job, opening.seat);
  if (isUsable) return { value: verdict.value, cached: false };
  if (verdict) return { failure: `its answer was wrong ${tries} times: ${shorten(verdict.fault, 1000)}`, kept: file };
  return { failure: shorten(oneLine(last.message), 600) || `it reported ${last.status}` };
}

/** For a step of a task. */
export async function askInTask<T>(
  context: Context,
  job: Job,
  question: Question<T>,
  branch: string,
): Promise<QuestionReply<T>> {
  return consult(context, job, await prepare(context, question, planOf(context.journal.state, job.scope)), branch);
}

const answerFile = ({ places }: Uses<"places">, name: string, key: string): string =>
  join(ownFiles(places.root).answers, `${name}-${key}.txt`);
