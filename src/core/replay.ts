import type { Event, Rewind } from "./events.ts";
import { namesIn, type PipelineNode, type StepResult } from "./pipeline.ts";
import { walk } from "./walk.ts";

/** One pass of a task through its pipeline, as the journal has it. */
export interface Recording {
  task: string;
  startedAtMs: number;
  pipeline: PipelineNode;
  /** In the order in which they ended. `kept` ones come from the execution before. */
  steps: (Rewind["kept"][number] & { kept: boolean })[];
}

/** `events` are those of one plan's present generation, oldest first. */
export function recordingsIn(events: Event[]): Recording[] {
  const recordings: Recording[] = [];
  const [latest, rewinds, kinds] = [new Map<string, Recording>(), new Map<string, Rewind>(), new Map<string, string>()];
  for (const event of events) {
    const task = event.task ?? "";
    if (event.type === "task_rewound") rewinds.set(task, event.rewind);
    if (event.type === "task_started") {
      const steps = (rewinds.get(task)?.kept ?? []).map((step) => ({ ...step, kept: true }));
      const recording = { task, startedAtMs: event.atMs, pipeline: event.pipeline, steps };
      recordings.push(recording);
      latest.set(task, recording);
    }
    if (event.type === "task_started" || event.type === "status_set") rewinds.delete(task);
    if (event.type === "step_started") kinds.set(`${task}\n${event.key}`, event.kind);
    if (event.type !== "step_ended") continue;
    latest.get(task)?.steps.push({
      key: event.key,
      kind: kinds.get(`${task}\n${event.key}`) ?? "",
      result: event.result,
      kept: false,
    });
  }
  return recordings;
}

/** The steps that a walk reaches with these outcomes, in its order, and where it then stands. */
export function replay({ pipeline, steps }: Pick<Recording, "pipeline" | "steps">) {
  const byKey = new Map(steps.map((step) => [step.key, step]));
  const reached: Recording["steps"] = [];
  const walked = walk(pipeline, (key): StepResult | undefined => {
    const step = byKey.get(key);
    if (step) reached.push(step);
    return step?.result;
  });
  return { reached, walked };
}

/** What stays done if the steps of this id or kind, and all that follows them, are to be done again. */
export function rewound({ pipeline, steps }: Recording, name: string): Rewind {
  const { reached } = replay({ pipeline, steps: steps.filter(({ key }) => !namesIn(key).includes(name)) });
  return { pipeline, kept: reached.map(({ key, kind, result }) => ({ key, kind, result })) };
}
