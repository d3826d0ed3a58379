import { existsSync, readFileSync, statSync } from "node:fs";
import { ownFiles } from "../config/places.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { choosePlan } from "../core/select.ts";
import { emptyState, type State } from "../core/state.ts";
import { clockTime, duration } from "../core/text.ts";
import { requireRoot } from "../git/discover.ts";
import { Journal } from "../journal/journal.ts";
import { isLocked } from "../journal/lock.ts";
import { isRunning } from "../journal/reader.ts";
import { note, say, sayJson } from "../terminal/output.ts";

/** How far back to look for the moment at which a command took the lock. */
const RECENT_EVENTS = 1000;

export async function lock(options: { json?: boolean }): Promise<void> {
  const root = requireRoot(process.cwd());
  const files = ownFiles(root);
  // A holder records its release before it lets go. So if the lock is free first, a holder on record has died.
  const heldBefore = isHeld(files.lock);
  const { state, takenAtMs } = readJournal(files.journal);
  const held = isHeld(files.lock);
  const died = !heldBefore && !held && state.holder !== null;
  const run = isRunning(root, state) ? state.run : null;
  const crashed = died && state.run?.holder === state.holder ? state.run : null;
  const sinceMs = run ? run.startedAtMs + state.skewMs : held && state.holder ? takenAtMs : null;
  const pid = run?.pid ?? (held ? lockingPid(files.lock) : null);
  const backlog = run ? (choosePlan(state, undefined)?.path ?? null) : null;

  if (options.json) {
    return sayJson({
      held,
      holder: held ? (run ? "run" : "command") : null,
      pid,
      backlog,
      since: sinceMs === null ? null : new Date(sinceMs).toISOString(),
      session: run?.session?.name ?? null,
      last_holder_died: died,
      path: files.lock,
    });
  }
  const nowMs = Date.now();
  const since = sinceMs === null ? "" : `, since ${clockTime(sinceMs, nowMs)} (${duration(nowMs - sinceMs)})`;
  if (run) {
    say(`The lock is held by pid ${pid}: a run of ${backlog}${since}${state.paused ? ", now paused" : ""}.`);
    if (run.session) say(`Its tmux session is ${run.session.name}.`);
    say(`To watch it: whilly ${run.session ? "attach" : "panel"}\nTo stop it:  whilly stop`);
  } else if (held) {
    const who = pid === null ? "" : `pid ${pid}: `;
    say(`The lock is held by ${who}a one-off command such as whilly merge, or a run that is starting${since}.`);
    say("It lets go when it is done. To stop it: whilly stop");
  } else if (died) {
    const who = crashed ? `, the run with pid ${crashed.pid},` : "";
    say(`The lock is free. The last holder${who} died without releasing it.`);
    say("There is nothing to clear, since the lock dies with its process.");
    if (crashed) say("To go on with that run: whilly resume");
  } else say("The lock is free.");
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
function readJournal(path: string): { state: State; takenAtMs: number | null } {
  try {
    const journal = Journal.read(path);
    const recent = journal.eventsAfter(journal.state.seq - RECENT_EVENTS);
    journal.close();
    return { state: journal.state, takenAtMs: recent.findLast(({ type }) => type === "lock_taken")?.atMs ?? null };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    note(error.message);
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
