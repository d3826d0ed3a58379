import { ownFiles } from "../config/places.ts";
import { landedBranch } from "../core/names.ts";
import { awaitsMerge } from "../core/pull.ts";
import { costOfPlan, isInRun, plansOfRun, tasksOf } from "../core/queries.ts";
import { choosePlan, NOTHING_HAS_RUN } from "../core/select.ts";
import type { PlanState, State } from "../core/state.ts";
import { shellWord } from "../core/text.ts";
import { lastSession } from "../hosts/find-session.ts";
import type { Pane } from "../hosts/session.ts";
import { isLocked } from "../journal/lock.ts";
import { isRunning } from "../journal/reader.ts";
import { nextSteps } from "../runtime/closing-summary.ts";
import { steadyNowMs } from "../system/clock.ts";
import { disk } from "../system/disk.ts";
import type { TaskView } from "../views/view.ts";
import { aboutInquiry, aboutUnmerged, deadlineOf, headline, holdOn, planFlag, taskView } from "../views/view.ts";
import type { Client, Opened, Target } from "./client.ts";
import { open } from "./client.ts";

/** It brings a parser with it, which a status with nothing to read should not wait for. */
const ifUndelivered = (root: string) =>
  disk.list(ownFiles(root).undelivered).length > 0 ? import("../trackers/undelivered-text.ts") : null;

/** Only tmux knows which panes are there now: with no controller, nobody records their end. */
const panesOf = async ({ root, state }: Opened): Promise<Pane[]> => (await lastSession(root, state)?.panes()) ?? [];

export async function status(client: Client, { plan: name }: Target) {
  const at = open(client);
  const { root, state } = at;
  const plan = choosePlan(state, name);
  const panes = await panesOf(at);
  const running = isRunning(root, state);
  const run = running ? state.run : null;
  const untilMs = run?.terms?.untilMs;
  return {
    running,
    paused: running && state.paused !== null,
    held: run && (state.paused?.reason ?? run.held),
    until: untilMs === undefined ? null : new Date(untilMs).toISOString(),
    controller_pid: run?.pid ?? null,
    session: panes.length > 0 ? lastSession(root, state)?.name : null,
    panel: panes.find(({ role }) => role === "panel")?.id ?? null,
    plan: plan?.plan ?? null,
    backlog: plan?.path ?? null,
    branch: plan && !state.run?.terms?.privateHistory ? landedBranch(plan.plan) : null,
    running_plans: run?.plans ?? [],
    unmerged_plans: [...state.plans.values()].filter(awaitsMerge).map((each) => each.plan),
    cost_usd: plan ? costOfPlan(plan) : null,
    undelivered: (await ifUndelivered(root))?.undeliveredJson(root) ?? [],
    tasks: (plan ? tasksOf(plan) : []).map((task) => taskJson(taskView(state, task), panes)),
  };
}

/** The same for a person: the plan's tasks, and then how its run stands and what to do. */
export async function overview(client: Client, { plan: name }: Target) {
  const at = open(client);
  const { root, state } = at;
  const plan = choosePlan(state, name);
  const inquiry = aboutInquiry(state, steadyNowMs(state));
  // A command that was killed while it asked is still on record as the holder.
  const asking = inquiry && isLocked(ownFiles(root).lock) ? inquiry : null;
  if (!plan) return { headline: asking ?? NOTHING_HAS_RUN, tasks: null, nowMs: 0, remarks: [] };
  const running = isRunning(root, state);
  const nowMs = (!running && state.run?.end?.atMs) || steadyNowMs(state);
  const tasks = tasksOf(plan).map((task) => taskView(state, task));
  const remarks = [
    asking,
    ...((await ifUndelivered(root))?.aboutUndelivered(root) ?? []),
    ...plansOfRun(state)
      .filter((other) => other !== plan)
      .map((other) => `Also in the run, ${headline(other)}. See: whilly status --plan ${shellWord(other.plan)}`),
    ...(running ? aboutRun(state, plan, tasks, nowMs) : await aboutRest(at, plan, tasks, asking !== null)),
    ...aboutUnmerged(state, plan.plan),
  ];
  return { headline: headline(plan), tasks, nowMs, remarks: remarks.filter(Boolean) };
}

function aboutRun(state: State, { plan }: PlanState, tasks: TaskView[], nowMs: number) {
  if (!isInRun(state, plan))
    return [`It is not in the run that is going. To add it: whilly resume --plan ${shellWord(plan)}`];
  if (state.run?.closing) return ["The run is ending: agents are being closed, and worktrees removed."];
  const deadline = deadlineOf(state.run, nowMs);
  const way = state.run?.session ? "attach" : "panel";
  return [
    holdOn(state),
    state.run?.stuck && "Nothing can move until you act.",
    tasks.some(({ need }) => need?.kind === "approval") &&
      `To see what waits for your review: whilly review${planFlag(state, plan)}`,
    `Running${deadline ? ` until ${deadline}` : ""}. Watch it with: whilly ${way}`,
  ];
}

async function aboutRest(at: Opened, plan: PlanState, tasks: TaskView[], isAsking: boolean) {
  const { state } = at;
  const orphans = !isAsking && state.terminals.size > 0 && (await panesOf(at)).some(({ role }) => role === "agent");
  const head = orphans ? "No controller is running, but agents still are. whilly stop ends them." : "No run is going.";
  return [head, state.run?.end?.reason, ...nextSteps(state, plan, tasks)];
}

function taskJson(view: TaskView, panes: Pane[]) {
  const { id, title, status, step, attempts, verified, worktree, branch, reason, commit, empty } = view;
  const terminal = view.agent ?? view.command;
  const pane =
    panes.find((candidate) => candidate.terminal === terminal?.id)?.id ??
    ((terminal?.machine && terminal.pane) || null);
  return {
    id,
    title,
    status,
    step,
    attempts,
    cost_usd: view.costUsd,
    verified,
    needs: view.need && { kind: view.need.kind, text: view.need.text },
    need_code: view.need?.code ?? null,
    request: view.need?.request ?? null,
    actions: view.need?.actions ?? [],
    pane,
    worker: view.machine,
    worktree,
    branch,
    reason,
    commit,
    empty,
    checked_with: view.checkedWith,
    stacked_on: view.stackedOn,
    tokens: view.tokens,
    place: view.place,
    stage: view.stage,
    items: view.items,
    edited: view.edited,
    left_out: view.leftOut,
    failing_tests: view.failing?.names ?? [],
    concerns: view.concerns,
    kept_work: view.keptWork,
    pull_request: view.pull,
  };
}
