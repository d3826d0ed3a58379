import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, orIfBadInput, UserError } from "../core/errors.ts";
import type { Event, NewEvent } from "../core/events.ts";
import { evolve } from "../core/fold/index.ts";
import { emptyState, type State } from "../core/state.ts";
import type { JournalWriter } from "../ports/job.ts";
import { Backup, backupPathOf } from "./backup.ts";
import { IN_MEMORY, openDatabase } from "./database.ts";
import { requireLocalDisk } from "./local-disk.ts";
import { Past } from "./past.ts";
import { withProseBlanked } from "./prose.ts";
import { loadSnapshot, saveSnapshot, tasksToPack } from "./snapshots.ts";
import { isDamaged, isFromSqlite, isIoError, type Sqlite } from "./sqlite.ts";

/**
 * Every event survives the process. These wait for the disk, and with them all before, so that they survive the
 * machine too: losing one would repeat a landing, forget money or drop a person's word.
 */
const DURABLE: Event["type"][] = ["landing_proposed", "usage_reported", "command_answered", "run_ended"];

/** Two clocks that agree are still read at different moments. */
const MAX_JITTER_MS = 20;
const MIN_EVENTS_PER_SNAPSHOT = 500;
/** Saving this many tasks costs about as much as folding one event in each command that follows. */
const TASKS_PER_EVENT_AT_REST = 10;

/** The events, their fold, and the inbox. Anyone may read and post; only the lock's holder appends. */
export class Journal implements JournalWriter {
  readonly state: State;
  readonly past: Past;
  /** Blanks the secrets in what is appended. The lock's holder sets it. */
  redact = (text: string): string => text;
  /** The holder's steady clock. Without one, durations go by the time of day. */
  steadyMs: (() => number) | null = null;
  readonly #database: Sqlite;
  readonly #backup: Backup | null;
  readonly #nowMs: () => number;
  readonly #listeners: ((event: Event) => void)[] = [];
  #snapshotSeq: number;
  #closed = false;
  #syncs = true;
  #hasAppended = false;

  /** Opens the journal at this path. If there is none, it is made, from its backup if there is one. */
  static open(path: string, nowMs: () => number = Date.now): Journal {
    if (path !== IN_MEMORY) requireLocalDisk(dirname(dirname(path)));
    try {
      return new Journal(path, nowMs);
    } catch (error) {
      // With no room for the shared-memory file that even a reader needs, SQLite does not say that the disk is full.
      if (isIoError(error)) throw new Error(`${path} cannot be opened (${messageOf(error)}). See if its disk is full.`);
      // SQLite has no checksums, so damage inside an event shows only when that is parsed.
      if (!isDamaged(error) && !(error instanceof SyntaxError)) throw error;
      throw new UserError(
        `${path} is damaged (${messageOf(error)}). Your branches and worktrees are untouched. ` +
          "Move the file aside, and whilly goes on from its backup, or else from the statuses in the backlog.",
      );
    }
  }

  /** For readers: where there is no journal they get its backup or an empty one, and no file is made. */
  static read(path: string): Journal {
    if (existsSync(path)) return Journal.open(path);
    const backup = backupPathOf(path);
    return (backup && existsSync(backup) && orIfBadInput(() => Journal.open(backup), null)) || Journal.open(IN_MEMORY);
  }

  private constructor(path: string, nowMs: () => number) {
    const backup = backupPathOf(path);
    this.#backup = backup ? new Backup(backup) : null;
    this.#database = openDatabase(path, (fresh) => this.#backup?.restoreInto(fresh));
    this.#nowMs = nowMs;
    this.past = new Past(this.#database, () => this.state.seq);
    const saved = loadSnapshot(this.#database);
    this.state = saved ?? emptyState();
    this.#snapshotSeq = this.state.seq;
    this.catchUp();
    // After an upgrade, whoever comes first spares the rest the whole fold.
    if (!saved && this.state.seq >= MIN_EVENTS_PER_SNAPSHOT) this.#snapshot();
  }

  append(events: NewEvent[]): void {
    if (this.#closed) throw new Error("the journal is closed");
    if (events.length === 0) return;
    const atMs = this.#nowMs();
    const skewMs = atMs - (this.steadyMs?.() ?? atMs);
    const isDurable = events.some(({ type }) => DURABLE.includes(type));
    if (isDurable !== this.#syncs) this.#database.exec(`PRAGMA synchronous = ${isDurable ? "FULL" : "NORMAL"}`);
    this.#syncs = isDurable;
    this.#database.transaction(() => {
      for (const [index, event] of events.entries()) {
        const { plan, generation, task, type } = event;
        const stored = withProseBlanked(Math.abs(skewMs) > MAX_JITTER_MS ? { ...event, skewMs } : event, this.redact);
        // The number is explicit, so that a writer that has missed an event fails instead of forking history.
        const row = [this.state.seq + index + 1, atMs, plan, generation, task, type, JSON.stringify(stored)];
        this.#database.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", row);
      }
    });
    this.#hasAppended = true;
    if (isDurable || events.some(({ type }) => type === "base_synced")) this.#backup?.catchUpWith(this.#database);
    this.catchUp();
  }

  /** Folds in what has been appended since, and returns it. The writer too folds only what it reads back. */
  catchUp(): Event[] {
    const events = this.eventsAfter(this.state.seq);
    for (const event of events) {
      evolve(this.state, event);
      for (const listener of this.#listeners) listener(event);
    }
    return events;
  }

  eventsAfter(seq: number): Event[] {
    return this.past.between(seq, Number.MAX_SAFE_INTEGER);
  }

  /** A copy of the state as it was after this event. */
  stateAt(seq: number): State {
    const saved = loadSnapshot(this.#database);
    const from = saved && saved.seq <= seq ? saved : emptyState();
    return this.past.between(from.seq, seq).reduce(evolve, from);
  }

  /** The listener hears each later event just after it is folded in. */
  listen(listener: (event: Event) => void): void {
    this.#listeners.push(listener);
  }

  /** Leaves a command for one holder of the lock. No later holder reads it, so a stale one is never carried out. */
  post(holder: string, command: unknown): number {
    return this.#database.run("INSERT INTO inbox (holder, body) VALUES (?, ?)", [holder, JSON.stringify(command)]);
  }

  inbox(holder: string, afterId: number): { id: number; command: unknown }[] {
    const sql = "SELECT id, body FROM inbox WHERE id > ? AND holder = ? ORDER BY id";
    return this.#database
      .all<{ id: number; body: string }>(sql, [afterId, holder])
      .map(({ id, body }) => ({ id, command: JSON.parse(body) }));
  }

  /** Saves the state if readers would otherwise have much to fold. `atRest`, nothing more is about to be appended. */
  snapshotIfDue({ atRest = false } = {}): void {
    const unsaved = this.state.seq - this.#snapshotSeq;
    if (unsaved < (atRest ? 1 : MIN_EVENTS_PER_SNAPSHOT)) return;
    const tasks = tasksToPack(this.state);
    if (unsaved >= (atRest ? tasks / TASKS_PER_EVENT_AT_REST : tasks)) this.#snapshot();
  }

  close(): void {
    if (this.#hasAppended && !this.#closed) this.#backup?.catchUpWith(this.#database);
    this.#backup?.close();
    this.#closed = true;
    this.#database.close();
  }

  #snapshot(): void {
    this.#snapshotSeq = this.state.seq;
    try {
      saveSnapshot(this.#database, this.state);
    } catch (error) {
      // With a full disk or a read-only folder, readers only have more to fold.
      if (!isFromSqlite(error)) throw error;
    }
  }
}
