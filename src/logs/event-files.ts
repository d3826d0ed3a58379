import { join } from "node:path";
import { taskOf } from "../core/queries.ts";
import type { Projection } from "../ports/projection.ts";
import type { Archive } from "./archive.ts";
import { eventLines } from "./event-lines.ts";
import { EVENTS } from "./files.ts";

/** `whilly_events.jsonl`, and each task's share of it in `tasks/<id>.events.jsonl`. */
export const eventFiles = (archive: Archive): Projection => ({
  name: "event_files",
  delivery: "at least once",
  hear(event, state) {
    const lines = eventLines(event, state);
    if (lines.length === 0) return;
    const all = join(archive.folder(state), EVENTS);
    const task = taskOf(state, event);
    const claim = task && archive.claimer(state, task, event);
    return () => {
      for (const { ts, event: name, seq, ...fields } of lines) {
        if (name === "plan_start") fields.project = archive.projectOf(String(fields.plan));
        const text = archive.json({ ts, event: name, seq, ...fields });
        archive.append(all, event, text);
        if (claim && "task_id" in fields) archive.append(claim().events, event, text);
      }
    };
  },
});
