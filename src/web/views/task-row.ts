import type { Facts } from "../../app/live/facts.ts";
import type { ShownTask } from "../../app/live/shown-task.ts";
import { shownTask, textOfCall } from "../../app/live/shown-task.ts";
import type { Tone } from "../../app/live/standing.ts";
import { IDLE_PHASES } from "../../core/fold/record.ts";
import type { TaskState } from "../../core/state.ts";
import type { CheckResult } from "../../core/task.ts";
import { isLanded } from "../../core/task.ts";
import { oneLine, shorten } from "../../core/text.ts";
import { whyWaiting } from "../../views/outlook.ts";
import { checkVerdict } from "../../views/review-sheet.ts";
import { PLACES } from "../../views/surfaces.ts";
import { costText, doingOf, remarkOn } from "../../views/view.ts";

export type TaskRow = ReturnType<typeof taskRow>;

const PHASES: Record<string, "agent" | "you" | "idle" | null> = {
  agent: "agent",
  setup: "idle",
  [IDLE_PHASES.person]: "you",
  [IDLE_PHASES.limit]: "idle",
  [IDLE_PHASES.remote]: "idle",
  [IDLE_PHASES.down]: null,
};

function toneOf({ status, urgent, interrupted }: ShownTask): Tone {
  if (status === "failed") return "bad";
  if (urgent) return "urgent";
  if (isLanded(status)) return "good";
  return status === "in_progress" && !interrupted ? "busy" : "quiet";
}

/** A task in a list. Its times are by the run's clock, as `nowMs` is. */
export function taskRow(facts: Facts, task: TaskState) {
  const { state, plan, digest, live } = facts;
  const shown = shownTask(facts, task);
  const call = shown.need && { ...shown, need: { ...shown.need, text: textOfCall(shown.need) } };
  const endMs = task.execution ? null : (task.endedAtMs ?? 0);
  return {
    plan: task.plan,
    id: task.task,
    title: oneLine(shown.title),
    status: shown.status,
    doing: shown.interrupted ? "interrupted" : doingOf(shown),
    toReview: !shown.interrupted && shown.need?.kind === "approval",
    tone: toneOf(shown),
    remark: shorten(
      plan && shown.status === "pending"
        ? whyWaiting(state, plan, task, digest.underWay, live)
        : remarkOn(call ?? shown),
      400,
    ),
    startedAtMs: shown.startedAtMs,
    endedAtMs: shown.endedAtMs,
    cost: task.worker || task.costUsd !== null ? costText(task.costUsd, task.unpriced) : null,
    phases: task.phases.flatMap(({ doing, atMs }, index) => {
      const kind = PHASES[doing] === undefined ? ("checks" as const) : PHASES[doing];
      return kind ? { kind, fromMs: atMs, toMs: task.phases[index + 1]?.atMs ?? endMs } : [];
    }),
  };
}

export const checkRow = (check: CheckResult) => ({
  name: check.name,
  verdict: checkVerdict(check),
  ending: check.ending,
  place: PLACES[check.place],
  tookMs: check.tookMs,
  failing: check.failing ?? null,
});
