import { join } from "node:path";
import type { Event } from "../core/events.ts";
import { plansOfRun } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { oneLine } from "../core/text.ts";
import type { Projection } from "../ports/projection.ts";
import { disk } from "../system/disk.ts";
import { eventText } from "../views/event-text.ts";
import { headline } from "../views/view.ts";
import type { Archive } from "./archive.ts";
import { isoTime } from "./fields.ts";
import { RUN_LOG } from "./files.ts";

const MAX_BYTES = 10 * 1024 * 1024;
const BACKUPS = 5;

/** `whilly.log`: what a person following the run hears, and with `verbose` every event of the journal. */
export const runLog = (archive: Archive): Projection => ({
  name: "run_log",
  delivery: "at least once",
  hear(event, state) {
    const lines = linesOf(event, state).map((line) => `${archive.redact(line)}\n`);
    if (archive.settings.verbose) lines.push(`event ${archive.json(event)}`);
    if (lines.length === 0) return;
    const path = join(archive.folder(state), RUN_LOG);
    const text = lines.map((line) => `${isoTime(event.atMs)} ${line}`).join("");
    return () => {
      if (disk.size(path) + Buffer.byteLength(text) > MAX_BYTES) rotate(path);
      archive.append(path, event, text);
    };
  },
});

function linesOf(event: Event, state: State): string[] {
  const plan = plansOfRun(state)[0];
  if (plan && event.type === "run_started") return [`Running ${plan.path}`, ...event.warnings].map(oneLine);
  if (plan && event.type === "run_ended") {
    return [oneLine(`Ended with exit code ${event.exitCode}. ${event.reason ?? ""} ${headline(plan)}`)];
  }
  const line = eventText(state, event);
  return line ? [line] : [];
}

function rotate(path: string): void {
  for (let n = BACKUPS; n > 0; n--) disk.move(n > 1 ? `${path}.${n - 1}` : path, `${path}.${n}`);
}
