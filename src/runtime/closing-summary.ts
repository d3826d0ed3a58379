import { recurring } from "../core/diagnose.ts";
import { EXIT } from "../core/errors.ts";
import { landedBranch } from "../core/names.ts";
import { awaitsMerge, goesByPull } from "../core/pull.ts";
import { plansOfRun, tasksOf, unmerged } from "../core/queries.ts";
import type { PlanState, State } from "../core/state.ts";
import { isLanded, plainStatus } from "../core/task.ts";
import { count, listed, oneLine, shellWord, shorten } from "../core/text.ts";
import { markdownBeside, writtenReport } from "../logs/files.ts";
import { headline, planFlag, remarkOn, type TaskView, taskView } from "../views/view.ts";

const MAX_LISTED = 20;

/** How the latest run ended: what landed, what did not and why, and what to type next. */
export function closingSummary(state: State): string {
  const end = state.run?.end;
  const why = end?.reason ?? (end?.exitCode === EXIT.interrupted ? "Stopped. All work is kept." : null);
  return `${why ? `${why}\n` : ""}${plansOfRun(state)
    .map((plan) => accountOf(state, plan))
    .join("\n\n")}`;
}

function accountOf(state: State, plan: PlanState): string {
  const views = tasksOf(plan).map((task) => taskView(state, task));
  const stuckBehind = (view: TaskView) =>
    view.waitsFor.some(({ status }) => !["pending", "in_progress"].includes(status));
  const notable = views.filter((view) =>
    isLanded(view.status)
      ? view.kept ||
        view.keptWork.length > 0 ||
        view.empty ||
        view.edited ||
        view.need ||
        view.concerns.some(({ kind }) => kind !== "protected")
      : view.worktree || view.need || stuckBehind(view),
  );
  const lines = notable.slice(0, MAX_LISTED).flatMap((view) => {
    const remark = shorten(remarkOn(view), 300);
    return [
      `  ${view.id} ${plainStatus(view.status)}${remark && `: ${remark}`}`,
      ...(view.worktree ? [`    its work is in ${view.worktree}`] : []),
    ];
  });
  if (notable.length > MAX_LISTED) lines.push(`  and ${notable.length - MAX_LISTED} more: see whilly status`);
  const classes = recurring(plan.failures).map(({ name, times }) => `${name} (${times} times)`);
  if (classes.length > 0) lines.push(`Recurring failures: ${classes.join(", ")}`);
  const sinceMs = state.run?.startedAtMs ?? 0;
  const landed = views.filter((view) => view.commit && (view.endedAtMs ?? 0) >= sinceMs).map(({ id }) => oneLine(id));
  const failed = views.find((view) => view.status === "failed" && view.startedAtMs !== null);
  const named = failed && shellWord(failed.id) + planFlag(state, plan.plan);
  const report = writtenReport(state, process.cwd(), plan.plan);
  return [
    headline(plan),
    landed.length > 0 && `  Landed: ${listed(landed)}`,
    ...lines,
    report && `Report: ${markdownBeside(report)}`,
    failed && `To see what went wrong: whilly history ${named}\nFor all its output: whilly logs ${named}`,
    ...nextSteps(state, plan, views),
  ]
    .filter(Boolean)
    .join("\n");
}

/** The commands that move things on when no run is going. */
export function nextSteps(state: State, plan: PlanState, views: TaskView[]): string[] {
  const option = planFlag(state, plan.plan);
  const startable = (view: TaskView) => view.status === "pending" && view.waitsFor.length === 0 && !view.leftOut;
  const handoffs = views.some((view) => view.byPerson && view.need);
  const waiting = unmerged(plan).length;
  const asks = views.some(
    (view) => !view.byPerson && view.worktree && ["blocked", "decision", "question"].includes(view.need?.kind ?? ""),
  );
  return [
    views.some(
      (view) => (view.status === "in_progress" && !view.leftOut) || startable(view) || view.need?.kind === "fault",
    ) && `To go on: whilly resume${option}`,
    views.some(({ leftOut }) => leftOut === "only") &&
      `To run what --only left out: whilly run ${shellWord(plan.path)}`,
    views.some(({ need }) => need?.kind === "approval") && `To see what waits for your review: whilly review${option}`,
    waiting > 0 &&
      !views.some(({ need }) => need?.kind === "approval") &&
      `To go through what has landed: whilly review${option}`,
    views.some(({ need }) => need?.kind === "refused") &&
      `To run a refused task: whilly gate answer ID TEXT${option}, or whilly gate overrule ID${option}, then whilly resume${option}`,
    handoffs && "To see what waits for you: whilly handoff list",
    asks && `To answer an agent: whilly send ID TEXT${option}, then whilly resume${option}`,
    views.some(({ status }) => status === "failed") &&
      `To try a task again: whilly rerun ID${option}, then whilly resume${option}`,
    views.some(({ need }) => need?.kind === "pull_request") &&
      `To follow the pull requests again, once they are reviewed: whilly resume${option}`,
    goesByPull(plan) && views.some(({ status }) => status === "merged") && "To get what is merged: git pull",
    awaitsMerge(plan) &&
      `To bring ${waiting > 0 ? count(waiting, "landed task") : "the work"} from ${landedBranch(plan.plan)} into ${plan.base ?? "HEAD"}: whilly merge${option}`,
  ].filter((line) => typeof line === "string");
}
