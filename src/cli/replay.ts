import { ownFiles } from "../config/places.ts";
import { placeOf } from "../core/pipeline.ts";
import { type Recording, recordingsIn, replay as walkAgain } from "../core/replay.ts";
import { requirePlan, requireTask } from "../core/select.ts";
import { oneLine, shorten } from "../core/text.ts";
import { requireRoot } from "../git/discover.ts";
import { Journal } from "../journal/journal.ts";
import type { PlanOption } from "../project/arguments.ts";
import { indented, say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";

/** Walks each execution's own pipeline over its recorded outcomes. It runs and writes nothing. */
export function replay(id: string | undefined, options: PlanOption & { json?: boolean }): void {
  const journal = Journal.read(ownFiles(requireRoot(process.cwd())).journal);
  const { plan, generation } =
    id === undefined ? requirePlan(journal.state, options.plan) : requireTask(journal.state, id, options.plan);
  const events = journal.past.of({ plan, generation, task: id ?? null });
  journal.close();
  const executions = recordingsIn(events).map(executionOf);
  if (options.json) sayJson({ plan, executions });
  else say(executions.map(inWords).join("\n\n") || "No task has started yet.");
}

function executionOf(recording: Recording) {
  const { reached, walked } = walkAgain(recording);
  return {
    task: recording.task,
    started_at: new Date(recording.startedAtMs).toISOString(),
    steps: reached.map(({ key, kind, kept, result: { outcome, summary = null, outputs = {} } }) => ({
      key,
      place: placeOf(key),
      kind,
      outcome,
      summary,
      outputs,
      kept,
    })),
    outcome: walked.type === "ended" ? walked.result.outcome : null,
    due: walked.type === "due" ? walked.steps.map(({ key }) => placeOf(key)) : [],
  };
}

function inWords({ task, started_at, steps, outcome, due }: ReturnType<typeof executionOf>): string {
  const rows = steps.map(({ place, outcome: own, summary, outputs, kept }) => {
    const remark = summary ?? ("value" in outputs ? `= ${JSON.stringify(outputs.value)}` : "");
    return [own, [place, kept && "(kept)", remark && `  ${shorten(remark, 200)}`].filter(Boolean).join(" ")];
  });
  const head = `${oneLine(task)}, started ${new Date(started_at).toLocaleString("sv")}: ${outcome ? `ended ${outcome}` : "not ended"}`;
  return [head, indented(table([...rows, ...due.map((place) => ["due", place])]))].join("\n");
}
