import type { Left } from "../agents/allowance.ts";
import { HAIR_USD } from "../config/prices.ts";
import { DEFAULT_GUARDS } from "../config/schema.ts";
import { EXIT } from "../core/errors.ts";
import type { EventBody } from "../core/events.ts";
import { REPOSITORY, scoped } from "../core/events.ts";
import type { Code, ParamsOf } from "../core/messages/index.ts";
import { because, message, notice, reasonOf } from "../core/messages/index.ts";
import type { Message, Reason } from "../core/messages/message.ts";
import { parkedAs, planAt, spentUsd, taskOf, winnerOf } from "../core/queries.ts";
import type { PlanState, TaskState, TerminalState, Turn } from "../core/state.ts";
import type { Limits, Quota, Report } from "../core/task.ts";
import { isAttended } from "../core/task-kinds.ts";
import { clockTime, count, dollars, duration } from "../core/text.ts";
import type { Role } from "../ports/step.ts";
import { wallMsOf } from "../system/clock.ts";
import { typicalMsOf } from "../views/pace.ts";
import { deadlineOf } from "../views/view.ts";
import type { Services } from "../workspaces/services.ts";

const WARN_AT = 0.8;

export type Ending = { exitCode: number } & Reason;

export const ending = <C extends Code>(exitCode: number, code: C, ...params: ParamsOf<C>): Ending => ({
  exitCode,
  ...because(message(code, ...params)),
});

export interface Limit {
  untilMs: number;
  /** The limit is `max_usage_percent`, not the service's own. */
  reserve: boolean;
}

export function overBudget(spentUsd: number, budgetUsd: number): Ending | null {
  if (budgetUsd === 0 || spentUsd < budgetUsd - HAIR_USD) return null;
  return ending(EXIT.budget, "budget_spent", { spentUsd, budgetUsd });
}

const asHold = (end: Ending | null) => end && (reasonOf(end) as Message);

const GUIDING_PLANS = 10;

/** Answers, from the journal and the settings, whether more may be spent, started or launched. */
export class Limiter {
  readonly #said = new Set<string>();

  /** `plans` are those whose spending counts. */
  constructor(
    private readonly services: Services,
    private readonly plans: () => PlanState[],
  ) {}

  /** Set once the money is gone. No agent may run then, though checks and landings, which are free, go on. */
  get outOfBudget(): Ending | null {
    const { budget_usd } = this.services.settings;
    return budget_usd === 0 ? null : overBudget(this.#spentUsd, budget_usd);
  }

  /** Set once no more attempts may begin in this run. */
  get outOfTurns(): Ending | null {
    const { max_iterations } = this.services.settings;
    if (max_iterations === 0 || (this.#state.run?.used.turns ?? 0) < max_iterations) return null;
    return ending(EXIT.timeout, "turns_spent", { turns: max_iterations });
  }

  get outOfTime(): Ending | null {
    const { run } = this.#state;
    if (this.#wallMs >= (run?.terms?.untilMs ?? Infinity))
      return ending(EXIT.timeout, "deadline_reached", { deadline: `${deadlineOf(run, this.#wallMs)}` });
    const limitMs = this.services.settings.timeout * 1000;
    if (!run || limitMs === 0 || this.runMs < limitMs) return null;
    return ending(EXIT.timeout, "timeout_reached", { span: duration(limitMs) });
  }

  /** How long the run has taken, with the crashed runs that it continues. */
  get runMs(): number {
    const { run } = this.#state;
    return run ? run.used.ms + this.#nowMs - run.startedAtMs : 0;
  }

  /** Why an agent would not finish a new task of this plan in time. Until one has landed, the newest plans are the guide. */
  tooLateFor(plan: PlanState): Message | null {
    const { run, plans } = this.#state;
    const untilMs = run?.terms?.untilMs;
    if (untilMs === undefined) return null;
    const anyTask = () => [...plans.values()].slice(-GUIDING_PLANS).flatMap(({ tasks }) => [...tasks.values()]);
    const typicalMs = typicalMsOf(plan.tasks.values()) ?? typicalMsOf(anyTask());
    if (typicalMs === undefined || this.#wallMs + typicalMs <= untilMs) return null;
    return message("too_late", { typical: duration(typicalMs), deadline: `${deadlineOf(run, this.#wallMs)}` });
  }

  /** Set once the task has spent its own budget. Its agent may not run then, in a turn or between two. */
  overOwnBudget(task: TaskState): Report | null {
    const cap = this.services.settings.task_budget_usd;
    const spent = task.execution?.costUsd ?? 0;
    if (cap === 0 || spent < cap - HAIR_USD) return null;
    const message = `It spent ${dollars(spent)} of its own budget of ${dollars(cap)} (task_budget_usd).`;
    return { status: "failed", message, final: true };
  }

  /** Why this task's turn must end now in failure, if it must. */
  verdictOn(task: TaskState, turn: Turn, limits: Limits | undefined): Omit<Report, "status"> | null {
    const minutes = this.services.settings.process_timeout_minutes;
    const overspent = this.overOwnBudget(task);
    if (overspent) return overspent;
    const workedMs = this.#workedMs(turn);
    const reached = [
      minutes > 0 && workedMs >= minutes * 60_000 && `${duration(minutes * 60_000)} of work (process_timeout_minutes)`,
      limits && workedMs >= limits.wallMs && `${duration(limits.wallMs)} of work (limits.wall)`,
      limits &&
        turn.costUsd >= limits.budgetUsd - HAIR_USD &&
        `spending ${dollars(turn.costUsd)} of ${dollars(limits.budgetUsd)} (limits.budget_usd)`,
      // The last call that is allowed may be the one that brings the result.
      limits && turn.calls > limits.turns && `more than ${count(limits.turns, "model call")} (limits.turns)`,
    ].find(Boolean);
    return reached ? { message: `The attempt was stopped after ${reached}.`, final: false } : null;
  }

  /** What is left of each limit that `outOfBudget`, `outOfTime` and `verdictOn` hold this turn to. */
  leftFor(task: TaskState, turn: Turn, limits: Limits | undefined): Left {
    const { budget_usd, task_budget_usd, timeout, process_timeout_minutes: minutes } = this.services.settings;
    const { run, holder } = this.#state;
    const inRun = run?.holder === holder && !run?.end;
    const rest = (limit: number, used: number) => (limit > 0 ? limit - used : undefined);
    return {
      runUsd: rest(budget_usd, Math.max(this.#spentUsd, this.#spentOnBacklogOf(task))),
      taskUsd: rest(task_budget_usd, task.execution?.costUsd ?? 0),
      stepUsd: limits && limits.budgetUsd - turn.costUsd,
      stepCalls: limits && limits.turns - turn.calls,
      stepMs: limits && limits.wallMs - this.#workedMs(turn),
      attemptMs: rest(minutes * 60_000, this.#workedMs(turn)),
      runMs: inRun ? rest(timeout * 1000, this.runMs) : undefined,
      untilMs: inRun ? run?.terms?.untilMs : undefined,
    };
  }

  /** As many agents live as `max_agents` allows. */
  get isCrowded(): boolean {
    const { max_agents } = this.services.settings;
    return (
      max_agents > 0 && [...this.#state.terminals.values()].filter(({ role }) => role === "agent").length >= max_agents
    );
  }

  /** The oldest agent that is between turns or parked. It can be closed, and resumed when it is wanted. */
  get idleAgent(): TerminalState | undefined {
    return [...this.#state.terminals.values()].find(({ owner, agent }) => {
      const conversation = this.#state.conversations.get(owner);
      const need = conversation && taskOf(this.#state, conversation)?.execution?.needs.get(owner);
      return need?.parked || (agent?.interactive && (conversation?.turn?.report || parkedAs(need)));
    });
  }

  /** The usage limit that keeps this agent from this task for longest; null if it is at none. */
  limitOf(agent: string, task: TaskState): Limit | null {
    const limitedMs = this.#state.limitedUntilMs.get(agent) ?? 0;
    const reservedMs = this.reservedUntil(agent, task) ?? 0;
    const untilMs = Math.max(limitedMs, reservedMs);
    return untilMs > this.#wallMs ? { untilMs, reserve: reservedMs > limitedMs } : null;
  }

  /** Until when the rest of this agent's quota is kept for the person, whose own quick jobs may therefore use it. */
  reservedUntil(agent: string, task: TaskState): number | null {
    const { max_usage_percent: max } = this.services.settings;
    if (max === 0 || isAttended(task)) return null;
    const resets = this.#quotasOf(agent).map(({ percent, resetsAtMs }) => (percent >= max ? resetsAtMs : 0));
    const untilMs = Math.max(0, ...resets);
    return untilMs > this.#wallMs ? untilMs : null;
  }

  /** The task's own agent, or the fallback while that one is at a limit. Who reviews a task is not the task's to say. */
  agentFor(task: TaskState, { runner, permissions, contestant }: Role = {}): string {
    const { agent_backend, fallback_agent } = this.services.settings;
    const reads = permissions === "read";
    if (contestant && !reads) return contestant;
    const chosen = task.spec.bestOf ? task.spec.bestOf[0] : task.spec.agent;
    const own = ((reads ? null : (task.assignee ?? winnerOf(task) ?? chosen)) ?? runner ?? agent_backend).toLowerCase();
    const fallback = fallback_agent?.toLowerCase();
    return fallback && this.limitOf(own, task) && !this.limitOf(fallback, task) ? fallback : own;
  }

  /** Why no agent at all may be launched now, even for a task under way. */
  get launchHold(): Message | null {
    const { paused, backOffUntilMs } = this.#state;
    if (backOffUntilMs > this.#nowMs)
      return message("backing_off", { until: clockTime(backOffUntilMs + this.#state.skewMs, this.#wallMs) });
    return paused?.cause === "auth" ? message("run_paused") : asHold(this.outOfBudget);
  }

  /** Why no new task may start now. A handoff costs nothing and calls no service. */
  startHold({ byPerson }: { byPerson: boolean }): Message | null {
    if (this.#state.paused) return message("run_paused");
    return (byPerson ? null : this.launchHold) ?? asHold(this.outOfTurns);
  }

  /** Why the machine cannot take another agent: one grave breach of a guard, or two lesser ones. */
  get strain(): Message | null {
    const { settings, world } = this.services;
    if (!settings.resource_check_enabled) return null;
    const { cpuPercent, memoryPercent, freeGb } = world.load();
    const guards = [
      { key: "max_cpu_percent", breached: cpuPercent > settings.max_cpu_percent, grave: cpuPercent > 90 },
      { key: "max_memory_percent", breached: memoryPercent > settings.max_memory_percent, grave: memoryPercent > 90 },
      { key: "min_free_space_gb", breached: freeGb < settings.min_free_space_gb, grave: freeGb < 1 },
    ] as const;
    const breaches = guards.filter(({ breached }) => breached);
    // A guard that the user has set themselves is meant as it stands.
    const holds =
      breaches.length > 1 || breaches.some(({ key, grave }) => grave || settings[key] !== DEFAULT_GUARDS[key]);
    return holds ? message("machine_strained", { keys: breaches.map(({ key }) => key) }) : null;
  }

  /** Says, once each, that the budget is nearly gone, or that it or `max_usage_percent` cannot be kept. */
  warn(): void {
    if (this.services.settings.max_usage_percent > 0) this.#warnOfUnknownQuotas();
    const { budget_usd, task_budget_usd } = this.services.settings;
    if (budget_usd > 0 && !this.outOfBudget && this.#spentUsd >= WARN_AT * budget_usd - HAIR_USD) {
      const spent = { percent: WARN_AT * 100, spentUsd: this.#spentUsd, budgetUsd: budget_usd };
      this.#once("budget", { ...notice("budget_nearly_spent", spent), topic: "budget" });
    }
    for (const conversation of this.#state.conversations.values()) {
      if (budget_usd === 0 && task_budget_usd === 0 && !conversation.limited) continue;
      const task = this.#state.plans.get(conversation.plan ?? "")?.tasks.get(conversation.task ?? "");
      const silent = task?.costUsd === null && conversation.turn?.report;
      if (!task?.execution || task.execution.byPerson || !(task.unpriced || silent)) continue;
      this.#once(conversation.agent, notice("cost_unknown", { agent: conversation.agent, unpriced: task.unpriced }));
    }
  }

  #warnOfUnknownQuotas(): void {
    const sinceMs = this.#state.run?.startedAtMs ?? 0;
    for (const conversation of this.#state.conversations.values()) {
      const { id, agent, person, attended, turn } = conversation;
      const hadItsChance = turn?.report || parkedAs(taskOf(this.#state, conversation)?.execution?.needs.get(id));
      const known = this.#quotasOf(agent).some(({ resetsAtMs }) => resetsAtMs > sinceMs);
      if (person || attended || known || !hadItsChance) continue;
      this.#once(`quota ${agent}`, notice("quota_unknown", { agent }));
    }
  }

  /** An inquiry is paid for by the backlog that it is about, which need be in no run. */
  #spentOnBacklogOf({ spec: { inquiry } }: TaskState): number {
    if (inquiry === undefined) return 0;
    const plan = planAt(this.#state, inquiry);
    return plan ? spentUsd(plan) : (this.#state.earlyPlanningUsd.get(inquiry) ?? 0);
  }

  #workedMs(turn: Turn): number {
    return turn.workedMs + this.#nowMs - (turn.workingSinceMs ?? this.#nowMs);
  }

  #quotasOf(agent: string): Quota[] {
    return [...(this.#state.quotas.get(agent)?.values() ?? [])];
  }

  get #state() {
    return this.services.journal.state;
  }

  get #nowMs(): number {
    return this.services.world.clock.nowMs();
  }

  /** For the deadline and for resets, which are times of day. */
  get #wallMs(): number {
    return wallMsOf(this.services.world.clock);
  }

  get #spentUsd(): number {
    return this.plans().reduce((sum, plan) => sum + spentUsd(plan), 0);
  }

  #once(key: string, said: EventBody): void {
    if (!this.#said.has(key)) this.services.journal.append(scoped(REPOSITORY, said));
    this.#said.add(key);
  }
}
