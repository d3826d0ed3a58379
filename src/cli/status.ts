import { ownFiles } from "../config/places.ts";
import { landedBranch } from "../core/names.ts";
import { costOfPlan, isInRun, plansOfRun, tasksOf } from "../core/queries.ts";
import { choosePlan, NOTHING_HAS_RUN } from "../core/select.ts";
import type { State } from "../core/state.ts";
import { duration, shellWord } from "../core/text.ts";
import { requireRoot } from "../git/discover.ts";
import { lastSession } from "../hosts/find-session.ts";
import type { Pane } from "../hosts/session.ts";
import { isLocked } from "../journal/lock.ts";
import { isRunning, readState } from "../journal/reader.ts";
import { steadyNowMs } from "../system/clock.ts";
import { disk } from "../system/disk.ts";
import { say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import {
  aboutInquiry,
  deadlineOf,
  elapsedMs,
  headline,
  holdOn,
  remarkOn,
  type TaskView,
  taskView,
} from "../views/view.ts";
import { nextSteps } from "./summary.ts";

function survey(root: string, state: State, planName: string | undefined) {
  const plan = choosePlan(state, planName);
  const views = (plan ? tasksOf(plan) : []).map((task) => taskView(state, task));
  return { plan, views, running: isRunning(root, state) };
}

/** Only tmux knows which panes are there now: with no controller, nobody records their end. */
async function hasLivingAgents(root: string, state: State): Promise<boolean> {
  if (state.terminals.size === 0) return false;
  return ((await lastSession(root, state)?.panes()) ?? []).some(({ role }) => role === "agent");
}

/** It brings a parser with it, which a status with nothing to read should not wait for. */
const ifUndelivered = (root: string) =>
  disk.list(ownFiles(root).undelivered).length > 0 ? import("../trackers/undelivered-text.ts") : null;

export async function statusJson(root: string, planName?: string) {
  const state = readState(root);
  const session = lastSession(root, state);
  // tmux answers while the tasks are loaded.
  const [panes, { plan, views, running }] = await Promise.all([session?.panes() ?? [], survey(root, state, planName)]);
  const untilMs = running ? state.run?.terms?.untilMs : undefined;
  return {
    running,
    paused: running && state.paused !== null,
    held: running ? (state.paused?.reason ?? state.run?.held ?? null) : null,
    until: untilMs === undefined ? null : new Date(untilMs).toISOString(),
    controller_pid: running ? state.run?.pid : null,
    session: panes.length > 0 ? session?.name : null,
    panel: panes.find(({ role }) => role === "panel")?.id ?? null,
    plan: plan?.plan ?? null,
    backlog: plan?.path ?? null,
    branch: plan && !state.run?.terms?.privateHistory ? landedBranch(plan.plan) : null,
    running_plans: running ? (state.run?.plans ?? []) : [],
    cost_usd: plan ? costOfPlan(plan) : null,
    undelivered: (await ifUndelivered(root))?.undeliveredJson(root) ?? [],
    tasks: views.map((view) => taskJson(view, panes)),
  };
}

export async function status(options: { json?: boolean; plan?: string }): Promise<void> {
  const root = requireRoot(process.cwd());
  if (options.json) return sayJson(await statusJson(root, options.plan));
  const state = readState(root);
  const { plan, views, running } = survey(root, state, options.plan);
  const inquiry = aboutInquiry(state, steadyNowMs(state));
  // A command that was killed while it asked is still on record as the holder.
  const asking = inquiry && isLocked(ownFiles(root).lock) && inquiry;
  if (!plan) return say(asking || NOTHING_HAS_RUN);
  const nowMs = (!running && state.run?.end?.atMs) || steadyNowMs(state);
  const rows = views.map((view) => {
    const elapsed = elapsedMs(view, nowMs);
    const time = elapsed === null ? "" : duration(elapsed);
    const remark = `${view.urgent ? "NEEDS YOU: " : ""}${remarkOn(view)}`;
    const step = view.byPerson && view.step === "agent" ? "handoff" : (view.step ?? "");
    return [view.id, view.status, step, view.attempts ? `${view.attempts}` : "", time, view.title, remark];
  });
  say(`${headline(plan)}\n\n${table([["ID", "STATUS", "STEP", "ATTEMPTS", "TIME", "TITLE", ""], ...rows])}\n`);
  if (asking) say(asking);
  for (const line of (await ifUndelivered(root))?.aboutUndelivered(root) ?? []) say(line);
  const [hold, deadline] = [holdOn(state), deadlineOf(state.run, nowMs)];
  for (const other of plansOfRun(state).filter((each) => each !== plan))
    say(`Also in the run, ${headline(other)}. See: whilly status --plan ${shellWord(other.plan)}`);
  if (running && !isInRun(state, plan.plan))
    return say(`It is not in the run that is going. To add it: whilly resume --plan ${shellWord(plan.plan)}`);
  if (running)
    return say(
      [
        hold,
        `Running${deadline ? ` until ${deadline}` : ""}. Watch it with: whilly ${state.run?.session ? "attach" : "panel"}`,
      ]
        .filter(Boolean)
        .join("\n"),
    );
  const orphans = !asking && (await hasLivingAgents(root, state));
  const head = orphans ? "No controller is running, but agents still are. whilly stop ends them." : "No run is going.";
  say([head, state.run?.end?.reason, ...nextSteps(state, plan, views)].filter(Boolean).join("\n"));
}

function taskJson(view: TaskView, panes: Pane[]) {
  const { id, title, status, step, attempts, verified, worktree, branch, reason, commit, empty } = view;
  const terminal = (view.agent ?? view.command)?.id;
  const pane = panes.find((candidate) => candidate.terminal === terminal)?.id ?? null;
  return {
    id,
    title,
    status,
    step,
    attempts,
    cost_usd: view.costUsd,
    verified,
    needs: view.need && { kind: view.need.kind, text: view.need.text },
    pane,
    worktree,
    branch,
    reason,
    commit,
    empty,
    tokens: view.tokens,
    place: view.place,
    stage: view.stage,
    items: view.items,
    edited: view.edited,
    left_out: view.leftOut,
    concerns: view.concerns,
    kept_work: view.keptWork,
    pull_request: view.pull,
  };
}
