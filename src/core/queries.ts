import type { Scope } from "./events.ts";
import { message, needFor } from "./messages/index.ts";
import { THIS_MACHINE } from "./names.ts";
import { withTaskId } from "./owned.ts";
import { OWN_STEPS } from "./pipeline.ts";
import { describeConcerns } from "./review-flags.ts";
import type { Execution, LandedCommit, PlanState, Review, State, TaskState, WorkspaceState } from "./state.ts";
import { isLanded, isPassing, type Need, STATUSES, type Status } from "./task.ts";
import { isSystemTask, kindOf } from "./task-kinds.ts";

const PARKED_AS: Partial<Record<Need["kind"], Status>> = {
  blocked: "blocked",
  fault: "blocked",
  decision: "human_loop",
  approval: "human_loop",
  pull_request: "human_loop",
};

export const parkedAs = (need: Need | undefined): Status | undefined =>
  need && (need.parked ? "human_loop" : PARKED_AS[need.kind]);

export function statusOf(task: TaskState): Status {
  if (!task.execution) return task.resting;
  const parked = [...task.execution.needs.values()].map(parkedAs).find(Boolean);
  return parked && allStepsHave(task.execution, parkedAs) ? parked : "in_progress";
}

/** One branch may wait for a person while another works. */
function allStepsHave({ needs, steps, borrowers }: Execution, holds: (need: Need) => unknown): boolean {
  const held = new Set([...needs].flatMap(([source, need]) => (holds(need) ? (borrowers.get(source) ?? source) : [])));
  return held.size > 0 && [...steps].every(([key, { result }]) => result || held.has(key));
}

/** Whatever its status has become since, unless it is about to be worked on for that review. */
export const awaitsMergeReview = (task: TaskState): boolean =>
  !task.execution && task.unreviewed.length > 0 && !(task.sentBack && task.resting === "pending");

/** The commits of the task that are in effect: those since it was last reverted. */
export const liveCommits = ({ commits }: TaskState): LandedCommit[] =>
  commits.slice(commits.findLastIndex(({ reverts }) => reverts) + 1);

/** What the task has done in all: a fix after its landing adds to the first account. */
export const summaryOf = (task: TaskState): string =>
  [...new Set([...liveCommits(task).map(({ summary }) => summary), task.summary])].filter(Boolean).join("\n\n");

/** The request that waits for a person's decision. */
export const openReview = ({ execution }: TaskState): [name: string, review: Review] | undefined =>
  [...(execution?.reviews ?? [])].find(([, { decision }]) => !decision);

export const inReview = (task: TaskState): boolean => awaitsMergeReview(task) || openReview(task) !== undefined;

/** The needs that `permit` and `deny` answer, each after its source. The newest is last. */
export const openRequests = ({ execution }: TaskState): [source: string, need: Need][] =>
  [...(execution?.needs ?? [])].filter(([, { request }]) => request);

/** The newest thing that a task wants from a person. */
export function needOf(task: TaskState): Need | null {
  if (task.execution) return [...task.execution.needs.values()].at(-1) ?? null;
  if (awaitsMergeReview(task)) {
    const answer = task.landing?.commit && !task.landing.empty ? null : (task.report?.message ?? null);
    const held = task.commits.filter(({ commit }) => task.unreviewed.includes(commit));
    return needFor("approval", "merge_review", {
      answer,
      concerns: describeConcerns(held.flatMap((commit) => commit.concerns)),
    });
  }
  if (task.refusal) return needFor("refused", "gate_refused", task.refusal);
  const given = task.reason !== null && message("step_asks", { text: task.reason });
  if (task.resting === "blocked") return { kind: "blocked", ...(given || message("marked_blocked")) };
  if (task.resting === "human_loop") return { kind: "decision", ...(given || message("marked_decision")) };
  return null;
}

/** What calls for a person: a need, or a failure. */
export function callOf(task: TaskState): { kind: Need["kind"] | "failed"; text: string } | null {
  if (statusOf(task) === "failed") return { kind: "failed", text: task.reason ?? "Marked failed in the backlog." };
  const need = needOf(task);
  return need && isPassing(need) ? null : need;
}

/** A task that is parked, left out, or in the hands of a person or of CI, holds no slot. */
export const isWorking = (task: TaskState): boolean =>
  task.execution !== null &&
  !task.leftOut &&
  !allStepsHave(task.execution, (need) => need.kind === "handoff" || need.watched || parkedAs(need));

const openStep = (task: TaskState) => [...(task.execution?.steps ?? [])].findLast(([, step]) => !step.result);

/** The kind of the task's latest open step. */
export const currentStep = (task: TaskState): string | null => openStep(task)?.[1].kind.replace("@", "") ?? null;

export const currentKey = (task: TaskState): string | null => openStep(task)?.[0] ?? null;

/** The backlog's tasks in its order, then any that left it while under way or unreviewed, and its unfinished errands. */
export function tasksOf(plan: PlanState): TaskState[] {
  const { order, tasks } = plan;
  const listed = order.map((id) => tasks.get(id)).filter((task) => task !== undefined);
  if (listed.length === tasks.size) return listed;
  const isOpen = ({ execution, spec, resting, unreviewed }: TaskState) =>
    execution || unreviewed.length > 0 || (isSystemTask(spec) && !isLanded(resting));
  return [...new Set([...listed, ...[...tasks.values()].filter(isOpen)])];
}

/** The person's tasks whose commit is on the landed branch and not yet on the base. */
export const unmerged = (plan: PlanState): TaskState[] =>
  [...plan.tasks.values()].filter(
    (task) => task.landing?.commit && !task.landing.inFolder && statusOf(task) === "done" && !isSystemTask(task.spec),
  );

export function planOf(state: State, scope: Scope): PlanState | undefined {
  const plan = scope.plan === null ? undefined : state.plans.get(scope.plan);
  return plan?.generation === scope.generation ? plan : undefined;
}

/** The plan that last ran the backlog at this path from the root. */
export const planAt = (state: Pick<State, "plans">, path: string): PlanState | undefined =>
  [...state.plans.values()].findLast((plan) => plan.path === path);

export const taskOf = (state: State, scope: Scope): TaskState | undefined =>
  scope.task === null ? undefined : planOf(state, scope)?.tasks.get(scope.task);

export const sameScope = (a: Scope, b: Scope): boolean =>
  a.plan === b.plan && a.generation === b.generation && a.task === b.task;

/** The workspaces, terminals or conversations that belong to a task. */
export const ownedBy = <T extends Scope>(things: ReadonlyMap<string, T>, owner: Scope): T[] =>
  withTaskId(things, owner.task).filter((thing) => sameScope(thing, owner));

/** The task's own, before any lane's. One that is only prepared ahead is not yet its. */
export const workspaceOf = (state: State, task: TaskState): WorkspaceState | undefined =>
  ownedBy(state.workspaces, task).find(({ ahead }) => !ahead);

export function tally(tasks: TaskState[]): Record<Status, number> {
  const counts = Object.fromEntries(STATUSES.map((status) => [status, 0])) as Record<Status, number>;
  for (const task of tasks) counts[statusOf(task)]++;
  return counts;
}

/** Null when nothing has reported a cost: unknown is not zero. */
export function costOf(tasks: Iterable<Pick<TaskState, "costUsd">>): number | null {
  const known = [...tasks].flatMap((task) => task.costUsd ?? []);
  return known.length === 0 ? null : Number(known.reduce((sum, cost) => sum + cost).toFixed(4));
}

/** With the tasks that have left the backlog, its planning, and what was carried over. */
export const costOfPlan = (plan: PlanState): number | null =>
  costOf([plan, { costUsd: plan.carriedUsd }, { costUsd: plan.planningUsd }]);

/** The messages that the task's agents, or that of one conversation, have yet to be given. */
export const undelivered = (task: TaskState, conversation?: string) =>
  [...task.messages.values()].filter(
    ({ stage, to }) =>
      (stage === "queued" || stage === "sending") && (!conversation || (to ?? task.lead) === conversation),
  );

/** What counts against the budget: all that the plan has cost since it was last finished. */
export const spentUsd = (plan: PlanState): number => (costOfPlan(plan) ?? 0) - plan.settledUsd;

/** The plans of the latest run, its own first. */
export const plansOfRun = ({ run, plans }: State): PlanState[] =>
  (run?.plans ?? []).flatMap((name) => plans.get(name) ?? []);

export const isInRun = ({ run }: State, plan: string | undefined): boolean => run?.plans.includes(plan ?? "") ?? false;

/** The plans of a run share one budget. */
export const spentInRun = (state: State): number => plansOfRun(state).reduce((sum, plan) => sum + spentUsd(plan), 0);

/** The tasks that depend on this one, directly or through others. */
export function dependentsOf(plan: PlanState, task: TaskState): TaskState[] {
  const users = new Map<string, TaskState[]>();
  for (const other of tasksOf(plan))
    for (const id of other.spec.dependencies) users.set(id, users.get(id)?.concat(other) ?? [other]);
  const found = new Set([task]);
  for (const each of found) for (const user of users.get(each.task) ?? []) found.add(user);
  return [...found].slice(1);
}

export const statusesIn =
  (plan: PlanState | undefined) =>
  (id: string): Status | undefined => {
    const task = plan?.tasks.get(id);
    return task && statusOf(task);
  };

/** Of every plan, and no question outside a task. */
export const tasksUnderWay = ({ plans }: Pick<State, "plans">): TaskState[] =>
  [...plans.values()].flatMap((plan) =>
    [...plan.underWay].flatMap((id) => plan.tasks.get(id) ?? []).filter(({ spec }) => kindOf(spec) !== "question"),
  );

/** The worker that the task's agents are on; null if they work here. */
export const workerOf = ({ machine, execution }: TaskState): string | null =>
  machine !== THIS_MACHINE && !execution?.byPerson ? machine : null;

/** The agent whose work a `best_of` has taken. */
export function winnerOf({ execution }: TaskState): string | undefined {
  const picks = [...(execution?.steps.values() ?? [])].filter(({ kind }) => kind === OWN_STEPS.pick);
  return picks.at(-1)?.result?.outputs?.agent as string | undefined;
}
