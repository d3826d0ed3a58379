import { ownFiles } from "../config/places.ts";
import type { State } from "../core/state.ts";
import { signal } from "../system/processes.ts";
import { Journal } from "./journal.ts";
import { isLocked } from "./lock.ts";

export function readState(root: string): State {
  const journal = Journal.read(ownFiles(root).journal);
  journal.close();
  return journal.state;
}

/** A killed controller records no end, so the lock has the last word. */
export function isRunning(root: string, { run, holder }: State): boolean {
  return run !== null && !run.end && run.holder === holder && signal(run.pid, 0) && isLocked(ownFiles(root).lock);
}
