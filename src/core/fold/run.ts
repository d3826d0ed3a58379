import { forPlan } from "../messages/index.ts";
import { isUnder, PLANNING } from "../names.ts";
import { planAt, planOf } from "../queries.ts";
import type { PlanState, State } from "../state.ts";
import { isSystemTask } from "../task-kinds.ts";
import type { Reducers } from "./reducers.ts";
import { newTask } from "./task.ts";
import { newStacking, newTimeSplit } from "./time.ts";

const KEPT_NOTICES = 20;

export const REPOSITORY_REDUCERS = {
  lock_taken(state, event) {
    state.holder = event.holder;
    if (event.root && state.root && event.root !== state.root) followMove(state, state.root, event.root);
    state.root = event.root ?? state.root;
  },
  lock_released(state) {
    state.holder = null;
  },
  machine_woke(state, event) {
    discountSleep(state, event);
  },
  run_started(state, event) {
    const { pid, session, atMs, warnings, used, terms } = event;
    state.run = {
      holder: state.holder,
      pid,
      plans: state.latestPlan === null ? [] : [state.latestPlan],
      session,
      startedAtMs: atMs,
      end: null,
      notices: warnings.map((text) => ({ text, atMs })),
      used: { ...used },
      held: null,
      stuck: false,
      closing: false,
      time: newTimeSplit(),
      stacking: newStacking(),
      terms: terms ? { ...terms } : null,
    };
  },
  parallelism_set(state, event) {
    const terms = state.run?.terms;
    if (terms) terms.maxParallel = event.maxParallel;
    if (terms?.fleet && !event.bySlots) terms.fleet = "capped";
  },
  budget_set(state, event) {
    if (state.run?.terms) state.run.terms.budgetUsd = event.budgetUsd;
  },
  run_closing(state) {
    if (state.run) state.run.closing = true;
  },
  run_stuck(state) {
    if (state.run) state.run.stuck = true;
  },
  task_started: unstick,
  task_ended: unstick,
  need_cleared: unstick,
  landing_reviewed: unstick,
  turn_closed: unstick,
  run_ended(state, event) {
    const { atMs, exitCode, offerMerge, reason, code, params, actions } = event;
    if (state.run) state.run.end = { atMs, exitCode, offerMerge, reason, code, params, actions };
  },
  lesson_proposed(state, event) {
    if (!state.lessons.has(event.lesson))
      state.lessons.set(event.lesson, { text: event.text, task: event.task ?? "", settled: false });
  },
  lesson_settled(state, event) {
    Object.assign(state.lessons.get(event.lesson) ?? {}, { settled: true });
  },
  ticket_polled(state, event) {
    state.tickets.set(event.ticket, { context: event.context, comment: event.comment });
  },
  notice(state, event) {
    const text = forPlan(state, event.plan, event);
    if (state.run) state.run.notices = [...state.run.notices, { text, atMs: event.atMs }].slice(-KEPT_NOTICES);
  },
  plan_opened(state, event) {
    const { plan, generation, path, flags, checks, policy = null, reading = { optional: false, only: [] } } = event;
    if (plan === null || generation === null) return;
    const known = planOf(state, event) ?? newGeneration(state, plan, generation);
    // Of several plans at one path, each for a branch of its own, the last in the map has the file.
    if (planAt(state, path) !== known) state.plans.delete(plan);
    state.plans.set(plan, Object.assign(known, { path, flags, checks, policy, reading, finished: false }));
    known.ranBefore ||= event.ranBefore ?? false;
    known.planningUsd ??= state.earlyPlanningUsd.get(path) ?? null;
    state.earlyPlanningUsd.delete(path);
    if (!event.aside || (state.latestPlan === null && path !== PLANNING)) state.latestPlan = plan;
  },
  plan_joined(state, event) {
    if (state.run && event.plan && !state.run.plans.includes(event.plan)) state.run.plans.push(event.plan);
  },
} satisfies Reducers<State>;

/** The journal has whole paths, of which those inside the repository have moved with it. */
function followMove({ run, plans, workspaces, terminals, conversations }: State, from: string, to: string): void {
  const moved = (path: string) => (isUnder(from, path) ? to + path.slice(from.length) : path);
  const tasks = [...plans.values()].flatMap((plan) => [...plan.tasks.values()]);
  for (const each of [...workspaces.values(), ...tasks.flatMap(({ logs }) => logs)]) each.path = moved(each.path);
  for (const each of [...terminals.values(), ...tasks.flatMap(({ checks }) => checks)]) each.log = moved(each.log);
  for (const each of conversations.values()) each.folder = moved(each.folder);
  if (run?.terms) Object.assign(run.terms, { logs: moved(run.terms.logs), report: moved(run.terms.report) });
}

function unstick({ run }: State): void {
  if (run) run.stuck = false;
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
    ...{ queue: new Map(), firstAttempts: [], underWay: new Set<string>() },
    ...{ planningUsd: null, waived: new Set<string>(), failures: new Map(), tasks: new Map() },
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
export const HOLD_REDUCERS = {
  run_paused(state, { cause, reason, code, params, actions, by, why, atMs }) {
    state.paused = { cause, reason, code, params, actions, by, why, atMs };
  },
  run_resumed(state) {
    state.paused = null;
    state.backOffUntilMs = 0;
    state.limitedUntilMs.clear();
    for (const { setback } of state.conversations.values()) if (setback?.kind === "limit") setback.untilMs = 0;
  },
  run_backed_off(state, event) {
    state.backOffUntilMs = event.untilMs;
    state.errorStreak = 0;
  },
  starts_held(state, event) {
    if (state.run) state.run.held = event.reason;
  },
  agent_set_back(state, event) {
    const agent = state.conversations.get(event.conversation)?.agent;
    if (event.setback.kind === "transient") state.errorStreak++;
    if (event.setback.kind === "limit" && !event.setback.reserve && agent)
      state.limitedUntilMs.set(agent, event.setback.untilMs);
  },
  quota_reported(state, event) {
    state.quotas.set(event.agent, new Map(state.quotas.get(event.agent)).set(event.window, event.quota));
  },
  usage_reported(state) {
    state.errorStreak = 0;
  },
  turn_closed(state) {
    state.errorStreak = 0;
  },
} satisfies Reducers<State>;
