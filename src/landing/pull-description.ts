import { costOf, summaryOf, unmerged } from "../core/queries.ts";
import { describeConcerns } from "../core/review-flags.ts";
import { redacted } from "../core/secrets.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import type { CheckResult } from "../core/task.ts";
import { kindOf } from "../core/task-kinds.ts";
import { count } from "../core/text.ts";
import type { PullDescription } from "../ports/pull-request-host.ts";
import { costText } from "../views/view.ts";

/** Each check's last result. */
const checksOf = (...tasks: TaskState[]): CheckResult[] => {
  const all = tasks.flatMap(({ checks }) => checks).filter(({ place }) => place !== "asked");
  return [...new Map(all.sort((a, b) => a.atMs - b.atMs).map((check) => [check.name, check])).values()];
};

/** What a task's pull request tells, from the journal alone. */
export function storyOf(plan: PlanState, task: TaskState, redact: (text: string) => string): PullDescription {
  const tasks = kindOf(task.spec) === "plan_pull" ? unmerged(plan) : [task];
  const all = [...new Set([...tasks, task])];
  const [only] = tasks.length === 1 ? tasks : [];
  const story: PullDescription = {
    title: only ? `${only.task}: ${only.spec.title}` : `${plan.path}: ${count(tasks.length, "task")}`,
    tasks: tasks.map((each) => ({
      spec: each.spec,
      report: summaryOf(each),
      checks: checksOf(each),
      attempts: each.attempts,
    })),
    checks: checksOf(...all),
    concerns: describeConcerns(all.flatMap(({ concerns }) => concerns)),
    cost: costText(
      costOf(all),
      all.some(({ unpriced }) => unpriced),
    ),
    agents: [...new Set(all.flatMap(({ worker }) => (worker ? [worker.agent, worker.model].join(" ").trim() : [])))],
  };
  return redacted(story, redact);
}
