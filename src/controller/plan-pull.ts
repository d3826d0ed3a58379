import { scoped } from "../core/events.ts";
import { PLAN_PULL_TASK, planPullTaskOf } from "../core/pull.ts";
import { isWorking, statusOf, unmerged } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import { bareSpec, isLanded, type TaskSpec } from "../core/task.ts";
import { count, oneLine, shorten } from "../core/text.ts";
import type { Uses } from "./context.ts";

const MAX_NAMED = 100;

/**
 * With one pull request for the plan: once nothing more can land, adds the task that carries the landed branch there.
 * As a task it has a worktree, an agent, attempts and a budget for whatever the review asks.
 */
export function addPlanPullTask({ journal, readyIndexOf }: Uses<"journal" | "readyIndexOf">, plan: PlanState): void {
  const terms = plan.policy?.pr;
  if (terms?.per !== "plan" || !plan.ahead) return;
  const earlier = planPullTaskOf(plan);
  const readyIndex = readyIndexOf(plan);
  if (earlier && !isLanded(statusOf(earlier))) return;
  if (readyIndex.underWay.some(isWorking) || readyIndex.ready(1).length > 0) return;
  const tasks = unmerged(plan);
  // Once it is pushed, a flagged change cannot be taken back.
  if (tasks.some(({ unreviewed }) => unreviewed.length > 0)) return;
  const endedAtMs = earlier?.endedAtMs ?? -1;
  // The last one may have found that they come to no change.
  if (
    tasks.length === 0 ||
    (earlier?.landing?.commit === null && tasks.every((it) => (it.endedAtMs ?? 0) <= endedAtMs))
  )
    return;
  const title = `The pull request for ${plan.path}`;
  const lines = tasks.slice(0, MAX_NAMED).map(({ task, spec }) => `- ${task}: ${shorten(oneLine(spec.title), 200)}`);
  const description = `${title}\n\nIt holds the finished work of ${count(tasks.length, "task")}. Change only what its CI or its reviewers ask for.\n\n${lines.join("\n")}`;
  const spec: TaskSpec = {
    ...bareSpec(PLAN_PULL_TASK, title, description),
    carrier: true,
    ...(terms.approval && { review: true }),
    ...(tasks.some(({ spec: { untrusted } }) => untrusted) && { untrusted: true }),
  };
  const scope = { ...plan, task: PLAN_PULL_TASK };
  journal.append(scoped(scope, { type: "task_defined", spec }, { type: "status_set", status: "pending" }));
}
