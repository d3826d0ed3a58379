import { EXIT } from "../core/errors.ts";
import { refusalOf } from "../core/planning.ts";
import { awaitsMergeReview, parkedAs, taskOf, tasksOf } from "../core/queries.ts";
import { conclude, schedule } from "../core/schedule.ts";
import type { ConversationState, PlanState, RunState, TerminalState } from "../core/state.ts";
import { CLEAN_UP } from "./cleaning/clean-up.ts";
import type { Context, Uses } from "./context.ts";
import { schedulablesOf, statusInRun } from "./dispatch.ts";
import { endingIfBlocked, isBehindDialog, reviewHold } from "./holds.ts";
import type { Ending } from "./limiter.ts";
import { ending } from "./limiter.ts";

/**
 * How the run ends, if it ends now; null while anything works, can start, or has yet to be looked at. A run that
 * would end but for its `wait` is "stuck".
 */
export function runEnding(context: Context, plans: PlanState[], stays: () => boolean): Ending | "stuck" | null {
  const { wakeup, jobs, limiter, journal, terminals } = context;
  if (wakeup.rung || !jobs.allWaiting || plans.length === 0 || plans.some((plan) => jobs.has(plan))) return null;
  // The end of the run would cut a teardown short.
  if ([...journal.state.workspaces.values()].some((workspace) => jobs.has(workspace, CLEAN_UP))) return null;
  const byPlan = plans.map((plan) =>
    // A limit passes by itself, and a dialog does not.
    schedulablesOf(context, plan, 1).map((one) => ({ ...one, held: one.held && isBehindDialog(context, one.task) })),
  );
  const schedulables = byPlan.flat();
  const left = [
    ...schedulables.filter(({ status }) => status === "in_progress"),
    ...byPlan.flatMap((tasks) => schedule(tasks, 1)),
  ];
  // The rest takes a pass over every task, and while one is at work only a limit can end the run.
  const isLimited = limiter.outOfBudget || limiter.outOfTurns || journal.state.paused?.cause === "auth";
  if (!isLimited && left.some(({ status }) => status === "in_progress")) return null;
  const wait = stays();
  const standings = plans.map((plan) => standingOf(plan, journal.state.run));
  const exitCode = [EXIT.failed, EXIT.waiting].find((code) => standings.some((it) => it.exitCode === code)) ?? EXIT.ok;
  const waits = standings.some((standing) => standing.waitsOnPerson);
  const isEndless = plans.some(({ plan }) => context.backlogs.get(plan)?.isEndless);
  if (left.length === 0 && wait && isEndless && !waits) return limiter.outOfBudget;
  if (left.length === 0) return wait && waits ? "stuck" : { exitCode, reason: null };
  const hopeless = endingIfBlocked(context, left, { wait, waitsOnPerson: waits });
  if (hopeless) return hopeless;
  // The task that has the user's folder is parked or belongs to another backlog, or reviews have piled up.
  const occupied = context.workspaces.occupant()?.execution && context.workspaces.hold();
  const hold = occupied || plans.map((plan) => reviewHold(context, plan)).find(Boolean);
  if (hold && left.every(({ status }) => status === "pending"))
    return wait
      ? "stuck"
      : ending(exitCode || EXIT.waiting, occupied ? "folder_stays_taken" : "starts_stay_held", { hold });

  // Work is left, but a limit may have brought it all to a standstill.
  const isLeaving = ({ owner, agent }: TerminalState) =>
    !agent?.interactive && journal.state.conversations.get(owner)?.turn?.report;
  // Checks are free, and so is landing the work of an agent that has reported and is on its way out.
  if (terminals.all.some((terminal) => terminal.role !== "agent" || isLeaving(terminal))) return null;
  const { outOfBudget, outOfTurns } = limiter;
  if (outOfBudget && left.some(({ byPerson }) => !byPerson))
    return outOfTurns ? { ...outOfBudget, exitCode: outOfTurns.exitCode } : outOfBudget;
  const open = [...journal.state.conversations.values()].filter((conversation) => isUnderWay(context, conversation));
  if (outOfTurns && open.length === 0) return outOfTurns;
  const { paused } = journal.state;
  const atWork = open.some((conversation) => !conversation.setback && terminals.find(conversation, conversation.id));
  if (paused?.cause !== "auth" || wait || atWork) return null;
  const { cause: _, ...reason } = paused;
  return { exitCode: exitCode === EXIT.failed ? exitCode : EXIT.waiting, ...reason };
}

/** How the plan would end if nothing more could be done. With no `run`, all that whilly has landed counts. */
export function standingOf(plan: PlanState, run: RunState | null = null) {
  // A run that has been through a crash began before its controller did, by a time that is not on record.
  const sinceMs = run && run.used.ms === 0 ? run.startedAtMs : 0;
  return conclude(
    tasksOf(plan).map((task) => ({
      spec: task.spec,
      status: awaitsMergeReview(task) ? "human_loop" : statusInRun(task),
      refused: !task.leftOut && refusalOf(task) !== null,
      landedInRun: task.landing !== null && (task.endedAtMs ?? 0) >= sinceMs,
    })),
  );
}

function isUnderWay({ journal, mailboxes }: Uses<"journal" | "mailboxes">, conversation: ConversationState): boolean {
  const running = Boolean(taskOf(journal.state, conversation)?.execution);
  return running && conversation.turn?.report === null && !parkedAs(mailboxes.needOf(conversation));
}
