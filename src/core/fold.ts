import type { Event } from "./events.ts";
import { evolveChecks } from "./fold-checks.ts";
import { evolveConversations } from "./fold-conversation.ts";
import { followRebase, replaceTask } from "./fold-identity.ts";
import { evolveDowntime, evolveRecord } from "./fold-record.ts";
import { evolveResources } from "./fold-resources.ts";
import { addProof, evolveTask, newTask } from "./fold-task.ts";
import { PLANNING } from "./names.ts";
import { evolvePlanning } from "./planning.ts";
import { evolvePull } from "./pull.ts";
import { costOfPlan, planAt, planOf, taskOf } from "./queries.ts";
import type { PlanState, State } from "./state.ts";
import { isSystemTask } from "./task-kinds.ts";

const KEPT_NOTICES = 20;
const KEPT_PROOFS = 100;

/**
 * Applies one event. The result depends on the events alone; the state is changed in place because it is large.
 * An event of an unknown type, or of an earlier generation, changes nothing.
 */
export function evolve(state: State, stamped: Event): State {
  // The state keeps the steady clock's times, so the difference of two is a duration.
  const event = stamped.skewMs ? { ...stamped, atMs: stamped.atMs - stamped.skewMs } : stamped;
  state.skewMs = stamped.skewMs ?? 0;
  evolveChecks(state, event);
  evolveDowntime(state, event);
  state.seq = event.seq;
  state.atMs = event.atMs;
  evolveRepository(state, event);
  evolveResources(state, event);
  const plan = planOf(state, event);
  if (plan) evolvePlan(plan, event);
  const task = taskOf(state, event);
  if (task) {
    evolveTask(task, event);
    evolvePull(task, event);
    evolvePlanning(state, task, event);
    evolveConversations(state, task, event);
    evolveRecord(task, event);
  }
  if (plan && task && event.type === "task_replaced") replaceTask(state, plan, task, event.earlier);
  evolveHolds(state, event);
  return state;
}

function evolveRepository(state: State, event: Event): void {
  switch (event.type) {
    case "lock_taken":
      state.holder = event.holder;
      break;
    case "lock_released":
      state.holder = null;
      break;
    case "machine_woke":
      discountSleep(state, event);
      break;
    case "run_started": {
      const { pid, session, atMs, warnings, used, terms } = event;
      state.run = {
        holder: state.holder,
        pid,
        plans: state.latestPlan === null ? [] : [state.latestPlan],
        session,
        startedAtMs: atMs,
        end: null,
        notices: warnings,
        used: { ...used },
        held: null,
        stuck: false,
        closing: false,
        terms: terms ? { ...terms } : null,
      };
      break;
    }
    case "parallelism_set":
      if (state.run?.terms) state.run.terms.maxParallel = event.maxParallel;
      break;
    case "run_closing":
      if (state.run) state.run.closing = true;
      break;
    case "run_stuck":
    case "task_started":
    case "task_ended":
    case "need_cleared":
    case "landing_reviewed":
    case "turn_closed":
      if (state.run) state.run.stuck = event.type === "run_stuck";
      break;
    case "run_ended": {
      const { atMs, exitCode, reason, offerMerge } = event;
      if (state.run) state.run.end = { atMs, exitCode, reason, offerMerge };
      break;
    }
    case "lesson_proposed":
      if (!state.lessons.has(event.lesson))
        state.lessons.set(event.lesson, { text: event.text, task: event.task ?? "", settled: false });
      break;
    case "lesson_settled":
      Object.assign(state.lessons.get(event.lesson) ?? {}, { settled: true });
      break;
    case "ticket_polled":
      state.tickets.set(event.ticket, { context: event.context, comment: event.comment });
      break;
    case "notice":
      if (state.run) state.run.notices = [...state.run.notices, event.text].slice(-KEPT_NOTICES);
      break;
    case "plan_opened": {
      const { plan, generation, path, flags, checks, policy = null, reading = { optional: false, only: [] } } = event;
      if (plan === null || generation === null) break;
      const known = planOf(state, event) ?? newGeneration(state, plan, generation);
      // Of several plans at one path, each for a branch of its own, the last in the map has the file.
      if (planAt(state, path) !== known) state.plans.delete(plan);
      state.plans.set(plan, Object.assign(known, { path, flags, checks, policy, reading, finished: false }));
      known.ranBefore ||= event.ranBefore ?? false;
      known.planningUsd ??= state.earlyPlanningUsd.get(path) ?? null;
      state.earlyPlanningUsd.delete(path);
      if (!event.aside || (state.latestPlan === null && path !== PLANNING)) state.latestPlan = plan;
      break;
    }
    case "plan_joined":
      if (state.run && event.plan && !state.run.plans.includes(event.plan)) state.run.plans.push(event.plan);
      break;
  }
}

/** A sleep counts against no check's or attempt's time limit. */
function discountSleep(state: State, { atMs, sleptMs }: { atMs: number; sleptMs: number }): void {
  const later = (sinceMs: number) => Math.min(sinceMs + sleptMs, atMs);
  state.wokeAtMs = atMs;
  for (const terminal of state.terminals.values()) terminal.plannedAtMs = later(terminal.plannedAtMs);
  for (const { turn } of state.conversations.values())
    if (turn?.workingSinceMs) turn.workingSinceMs = later(turn.workingSinceMs);
}

/** A reset forgets statuses, attempts and spend. The landed branch and the tasks' worktrees hold work, so they stay. */
function newGeneration(state: State, name: string, generation: number): PlanState {
  const earlier = state.plans.get(name);
  const plan: PlanState = {
    ...{ path: "", flags: {}, checks: [], policy: null, reading: { optional: false, only: [] } },
    ...{ base: null, tip: null, baseCommit: null, ahead: false, order: [] },
    ...{ finished: false, ranBefore: false, seenHead: null, seenAtMs: 0, proofs: new Map() },
    ...earlier,
    ...{ plan: name, generation, task: null, lastLanded: null, costUsd: null, settledUsd: 0, carriedUsd: null },
    ...{ planningUsd: null, failures: new Map(), tasks: new Map() },
  };
  for (const [id, { spec, slug, formerSpec, unreviewed, pull }] of earlier?.tasks ?? []) {
    const kept = { slug, formerSpec, unreviewed, pull };
    plan.tasks.set(id, { ...newTask(plan, spec), ...kept, ...(isSystemTask(spec) && { resting: "done" }) });
  }
  for (const workspace of state.workspaces.values()) {
    if (workspace.plan === name) Object.assign(workspace, { generation, kept: null });
  }
  return plan;
}

/** What keeps agents from being launched. */
function evolveHolds(state: State, event: Event): void {
  switch (event.type) {
    case "run_paused":
      state.paused = { cause: event.cause, reason: event.reason };
      break;
    case "run_resumed":
      state.paused = null;
      state.backOffUntilMs = 0;
      state.limitedUntilMs.clear();
      for (const { setback } of state.conversations.values()) if (setback?.kind === "limit") setback.untilMs = 0;
      break;
    case "run_backed_off":
      state.backOffUntilMs = event.untilMs;
      state.errorStreak = 0;
      break;
    case "starts_held":
      if (state.run) state.run.held = event.reason;
      break;
    case "agent_set_back": {
      const agent = state.conversations.get(event.conversation)?.agent;
      if (event.setback.kind === "transient") state.errorStreak++;
      if (event.setback.kind === "limit" && !event.setback.reserve && agent)
        state.limitedUntilMs.set(agent, event.setback.untilMs);
      break;
    }
    case "quota_reported":
      state.quotas.set(event.agent, new Map(state.quotas.get(event.agent)).set(event.window, event.quota));
      break;
    case "usage_reported":
    case "turn_closed":
      state.errorStreak = 0;
      break;
  }
}

function evolvePlan(plan: PlanState, event: Event): void {
  switch (event.type) {
    case "base_chosen":
      plan.base = event.base;
      break;
    case "plan_moved":
      plan.path = event.path;
      break;
    case "backlog_seen":
      plan.seenHead = event.head;
      break;
    case "landed_rebased":
      followRebase(plan, event.commits);
      break;
    case "tree_proven":
    case "branch_proven":
      if (event.type === "branch_proven" || event.cleanRoom) addProof(plan.proofs, event);
      for (const tree of [...plan.proofs.keys()].slice(0, -KEPT_PROOFS)) plan.proofs.delete(tree);
      break;
    case "status_seen":
      plan.seenAtMs = event.atMs + (event.skewMs ?? 0);
      break;
    case "base_synced":
      plan.formerTip = plan.tip;
      plan.tip = event.commit;
      plan.ahead = event.ahead;
      plan.baseCommit = event.baseCommit;
      for (const task of event.inFolder ? plan.tasks.values() : [])
        if (task.landing) task.landing = { ...task.landing, inFolder: true };
      break;
    case "tasks_listed": {
      const leftOut = new Map(event.leftOut);
      plan.order = event.ids;
      for (const [id, task] of plan.tasks) task.leftOut = leftOut.get(id) ?? null;
      break;
    }
    case "usage_reported":
      if (event.usage.costUsd !== null) plan.costUsd = (plan.costUsd ?? 0) + event.usage.costUsd;
      break;
    case "spend_carried":
      plan.carriedUsd = event.costUsd;
      break;
    case "task_defined":
      if (!plan.tasks.has(event.spec.id)) plan.tasks.set(event.spec.id, newTask(plan, event.spec));
      break;
    case "task_landed":
      if (!event.landing.commit || event.landing.pull) break;
      plan.tip = event.landing.commit;
      delete plan.formerTip;
      plan.ahead = true;
      plan.lastLanded = event.task;
      break;
    case "step_ended": {
      const { diagnosis } = event.result;
      if (diagnosis) plan.failures.set(diagnosis, (plan.failures.get(diagnosis) ?? 0) + 1);
      break;
    }
    case "plan_finished":
      plan.settledUsd = costOfPlan(plan) ?? 0;
      plan.finished = true;
      break;
    case "plan_merged":
      if (!event.partly) plan.ahead = false;
      if (!event.partly) plan.baseCommit = event.commit ?? plan.baseCommit;
      for (const task of event.partly ? [] : plan.tasks.values()) task.unreviewed = [];
      for (const task of event.tasks.map((id) => plan.tasks.get(id))) {
        if (task?.resting === "done") Object.assign(task, { resting: "merged", unreviewed: [] });
      }
      break;
    case "merged_as":
      for (const [id, mergedAs] of event.commits) Object.assign(plan.tasks.get(id) ?? {}, { mergedAs });
      break;
  }
}
