import { existsSync, readFileSync, statSync } from "node:fs";
import { ownFiles } from "../config/places.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { choosePlan } from "../core/select.ts";
import { emptyState, type State } from "../core/state.ts";
import { requireRoot } from "../git/discover.ts";
import { Journal } from "../journal/journal.ts";
import { isLocked } from "../journal/lock.ts";
import { isRunning } from "../journal/reader.ts";
import type { Client } from "./client.ts";
import { tellNote } from "./client.ts";

/** How far back to look for the moment at which a command took the lock. */
const RECENT_EVENTS = 1000;

export function lock(client: Client) {
  const root = requireRoot(client.folder);
  const files = ownFiles(root);
  // A holder records its release before it lets go. So if the lock is free first, a holder on record has died.
  const heldBefore = isHeld(files.lock);
  const { state, takenAtMs } = readJournal(client, files.journal);
  const held = isHeld(files.lock);
  const died = !heldBefore && !held && state.holder !== null;
  const run = isRunning(root, state) ? state.run : null;
  const crashed = died && state.run?.holder === state.holder ? state.run : null;
  const heldSinceMs = held && state.holder ? takenAtMs : null;
  const sinceMs = run ? run.startedAtMs + state.skewMs : heldSinceMs;
  const pid = run?.pid ?? (held ? lockingPid(files.lock) : null);
  const backlog = run ? (choosePlan(state, undefined)?.path ?? null) : null;

  const holder = run ? "run" : "command";
  const data = {
    held,
    holder: held ? holder : null,
    pid,
    backlog,
    since: sinceMs === null ? null : new Date(sinceMs).toISOString(),
    session: run?.session?.name ?? null,
    last_holder_died: died,
    path: files.lock,
  };
  return { data, paused: state.paused !== null, crashedPid: crashed?.pid };
}

function isHeld(path: string): boolean {
  try {
    return isLocked(path);
  } catch (error) {
    throw new UserError(
      `${path} cannot be used (${messageOf(error)}). It holds no data: remove it, and it is made again.`,
    );
  }
}

/** The lock does not depend on the journal, so a damaged one only costs the details. */
function readJournal(client: Client, path: string): { state: State; takenAtMs: number | null } {
  try {
    const journal = Journal.read(path);
    const recent = journal.eventsAfter(journal.state.seq - RECENT_EVENTS);
    journal.close();
    return { state: journal.state, takenAtMs: recent.findLast(({ type }) => type === "lock_taken")?.atMs ?? null };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    tellNote(client, error.message);
    return { state: emptyState(), takenAtMs: null };
  }
}

/** Only a run records its pid. For any other holder Linux can say, and elsewhere it stays unknown. */
function lockingPid(path: string): number | null {
  if (!existsSync("/proc/locks")) return null;
  const row = new RegExp(
    `^\\d+: POSIX +ADVISORY +WRITE +(\\d+) \\w+:\\w+:${statSync(path, { bigint: true }).ino} `,
    "m",
  );
  return Number(row.exec(readFileSync("/proc/locks", "utf8"))?.[1]) || null;
}
