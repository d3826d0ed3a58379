import { scoped } from "../../core/events.ts";
import { waves } from "../../core/graph.ts";
import { message, notice } from "../../core/messages/index.ts";
import type { Message } from "../../core/messages/message.ts";
import { forecastOf } from "../../core/planning.ts";
import { statusOf, tasksOf } from "../../core/queries.ts";
import type { PlanState, TaskState } from "../../core/state.ts";
import { isClosed, wordingOf } from "../../core/task.ts";
import { isSystemTask } from "../../core/task-kinds.ts";
import { listed } from "../../core/text.ts";
import type { Job } from "../../ports/job.ts";
import type { Context } from "../context.ts";
import { inquire } from "./inquiries.ts";

/** In one question. The rest are asked about when their turn comes. */
const MAX_TASKS = 40;

/** With `orchestrator = "llm"`: why this task cannot start until a model has looked at it. It sets that going. */
export function forecastHold(context: Context, plan: PlanState, task: TaskState, maxParallel: number): Message | null {
  if (context.settings.orchestrator !== "llm" || maxParallel < 2 || isSystemTask(task.spec) || forecastOf(task))
    return null;
  context.jobs.ensure(plan, "forecast", (job) => foresee(context, job, plan, task));
  return message("forecasting");
}

/** With no answer the tasks get an empty forecast, and go by the key files that the backlog names. */
async function foresee(context: Context, job: Job, plan: PlanState, first: TaskState): Promise<void> {
  const open = tasksOf(plan).filter((task) => !task.leftOut && !isClosed(statusOf(task)));
  const waveOf = waves(tasksOf(plan).map(({ spec }) => spec));
  const due = open
    .filter((task) => task !== first && statusOf(task) === "pending" && !forecastOf(task))
    .sort((a, b) => (waveOf.get(a.task) ?? 0) - (waveOf.get(b.task) ?? 0));
  const asked = [first, ...due].slice(0, MAX_TASKS);
  const tasks = [...asked, ...open.filter(({ execution }) => execution)].map((it) => ({
    ...it.spec,
    status: statusOf(it),
  }));
  const wordings = asked.map(({ spec }) => wordingOf(spec));
  const reply =
    tasks.length > 1 ? await inquire(context, job, { name: "orchestrate", input: { tasks }, about: plan.path }) : null;
  const answer = reply && "value" in reply ? reply.value : null;
  if (reply && "failure" in reply) job.record(notice("forecast_failed", { failure: reply.failure }));
  context.journal.append(
    asked.flatMap((task, index) => {
      const keyFiles = answer?.tasks.flatMap(({ id, key_files }) => (id === task.task ? key_files : [])) ?? [];
      const contracts = (answer?.contracts ?? [])
        .filter(({ task_ids }) => task_ids.includes(task.task))
        .map(({ task_ids, contract }) => `With ${listed(task_ids.filter((id) => id !== task.task))}: ${contract}`);
      const forecast = { wording: wordings[index] ?? "", keyFiles, contracts };
      return scoped(task, { type: "task_foreseen", forecast });
    }),
  );
}
