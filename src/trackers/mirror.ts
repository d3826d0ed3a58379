import { shortHash } from "../core/names.ts";
import { type Refusal, refusalOf, substanceOf } from "../core/planning.ts";
import { planOf, summaryOf, taskOf } from "../core/queries.ts";
import type { TaskState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { count } from "../core/text.ts";
import type { Projection } from "../ports/projection.ts";
import type { Note, Tracker } from "../ports/tracker.ts";
import { shownStatus } from "../views/board.ts";
import { costText } from "../views/view.ts";
import { type Around, TrackerOutbox } from "./outbox.ts";
import type { OutboxItem } from "./outbox-item.ts";

/**
 * Keeps a tracker in step with the journal, whose last event is `seq`. An event only adds to the outbox, so no outage
 * reaches the run.
 */
export function mirror(tracker: Tracker, { seq, ...around }: Around & { seq: number }): Projection {
  const outbox = new TrackerOutbox(tracker, around);
  const { state: kept } = outbox;
  // The journal may be a new one.
  kept.seq = Math.min(kept.seq, seq);
  if (kept.owed.length > 0) outbox.send();

  function dutiesFor(task: TaskState | undefined): OutboxItem[] {
    const ref = task && tracker.refOf(task.spec);
    const status = task && ref && shownStatus(task);
    if (!task || !ref || !status) return [];
    const told = kept.told[ref];
    const refusal = refusalOf(task);
    const stage = (status === "in_progress" && task.stage) || undefined;
    if (told?.status === status && told.stage === stage) return [];
    const isReady = isLanded(status) && (task.landing || task.pull);
    const note = refusal ? questionOn(task, refusal) : (isReady && noteOn(task, around.redact)) || null;
    const isNews = note && note.key !== told?.key;
    const refused = refusal !== null;
    kept.told[ref] = { status, stage, refused, key: note?.key ?? told?.key };
    const duties: (OutboxItem | null | undefined | false)[] = [
      tracker.move && { type: "move", ref, status, stage },
      tracker.comment && isNews && { type: "comment", ref, note },
      tracker.label && refused !== Boolean(told?.refused) && { type: "label", ref, refused },
      // A task that changed nothing has not shown that its issue is solved.
      tracker.close && status === "merged" && task.commits.length > 0 && { type: "close", ref },
    ];
    return duties.filter((duty) => !!duty);
  }

  return {
    name: tracker.name,
    delivery: "at least once",
    settle: () => outbox.settle(),
    hear(event, state) {
      if (event.seq <= kept.seq || !(tracker.move || tracker.comment || tracker.label || tracker.close)) return;
      const plan = event.type === "plan_merged" ? planOf(state, event) : undefined;
      const tasks = plan && "tasks" in event ? event.tasks.map((id) => plan.tasks.get(id)) : [taskOf(state, event)];
      const duties = tasks.flatMap(dutiesFor);
      if (duties.length === 0) return;
      kept.seq = event.seq;
      outbox.add(duties);
      return () => outbox.send();
    },
  };
}

const questionOn = ({ plan, spec }: TaskState, { reason, question }: Refusal): Note => ({
  key: shortHash(JSON.stringify([plan, substanceOf(spec), question]), 12),
  headline: "whilly has not started on this, and has a question:",
  url: null,
  report: `${question}\n\n(${reason})`,
  facts: ["To answer, edit the description, and mark it as ready again."],
});

function noteOn(task: TaskState, redact: (text: string) => string): Note {
  const { plan, generation, startedAtMs, landing, attempts } = task;
  const url = landing ? (landing.pull ?? null) : (task.pull?.address?.url ?? null);
  const checks = (landing ?? task.pull?.head?.landing)?.checks ?? [];
  const finished = landing?.commit
    ? "whilly has finished this. It is not merged yet."
    : "whilly's agent changed nothing for this.";
  return {
    key: shortHash(JSON.stringify([plan, generation, task.task, startedAtMs]), 12),
    headline: url ? "whilly has opened a pull request for this:" : finished,
    url,
    report: redact(summaryOf(task) || (task.report?.message ?? "")),
    facts: [
      checks.length > 0 ? `Checks passed: ${checks.join(", ")}` : "No checks are configured, so it is unverified.",
      `${count(attempts, "attempt")}, cost ${costText(task.costUsd, task.unpriced)}`,
    ],
  };
}
