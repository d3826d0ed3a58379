import { existsSync, renameSync, rmSync } from "node:fs";
import { UserError } from "../core/errors.ts";
import { makePrivate } from "../system/disk.ts";
import { takeLock } from "./lock.ts";
import { Sqlite } from "./sqlite.ts";

const FORMAT_VERSION = 1;
const BUSY_TIMEOUT_MS = 10_000;
export const IN_MEMORY = ":memory:";

export class NewerJournal extends UserError {}

/** SQLite keeps two more files beside a database. */
export const filesOf = (path: string): string[] => [path, `${path}-wal`, `${path}-shm`];

const SCHEMA = `
  BEGIN;
  CREATE TABLE events (
    seq INTEGER PRIMARY KEY, at_ms INTEGER NOT NULL,
    plan TEXT, generation INTEGER, task TEXT, type TEXT NOT NULL, body TEXT NOT NULL
  );
  CREATE TRIGGER events_keep BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TRIGGER events_stay BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TABLE inbox (id INTEGER PRIMARY KEY, holder TEXT NOT NULL, body TEXT NOT NULL);
  CREATE TABLE snapshot (id INTEGER PRIMARY KEY CHECK (id = 1), maker TEXT NOT NULL, state TEXT NOT NULL);
  PRAGMA user_version = ${FORMAT_VERSION};
  COMMIT;
`;

const USE_WAL = "PRAGMA journal_mode = WAL";

/** `fill` gives a new database its first events. */
export function openDatabase(path: string, fill?: (database: Sqlite) => void): Sqlite {
  if (path !== IN_MEMORY && !existsSync(path)) create(path, fill);
  // SQLite gives the two files beside a database the database's mode, but only when it makes them.
  if (path !== IN_MEMORY) for (const file of filesOf(path)) makePrivate(file);
  const database = new Sqlite(path, BUSY_TIMEOUT_MS);
  const format = database.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
  if (format === 0) database.exec(`${USE_WAL}; ${SCHEMA}`);
  if (format > FORMAT_VERSION) {
    throw new NewerJournal(
      `${path} was written by a newer whilly (format ${format}; this one reads up to ${FORMAT_VERSION}). Update whilly.`,
    );
  }
  // On macOS a plain fsync leaves the data in the drive's cache.
  database.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
  return database;
}

// The file appears with its tables already in it, so neither a crash nor a second process meets half a schema.
function create(path: string, fill?: (database: Sqlite) => void): void {
  const draft = `${path}.tmp`;
  const lock = `${path}.making`;
  const release = takeLock(lock, BUSY_TIMEOUT_MS);
  if (!release) throw new UserError(`Another whilly is still making ${path}. Try again.`);
  try {
    if (!existsSync(path)) {
      writeDraft(draft, fill);
      renameSync(draft, path);
    }
  } finally {
    release();
  }
  // Whoever takes it from now on finds the database there.
  rmSync(lock, { force: true });
}

function writeDraft(path: string, fill?: (database: Sqlite) => void): void {
  for (const file of [...filesOf(path), `${path}-journal`]) rmSync(file, { force: true });
  const database = new Sqlite(path, 0);
  makePrivate(path);
  database.exec(SCHEMA);
  fill?.(database);
  database.close();
  // A connection that has prepared statements lingers until they are collected, and would keep the log's files open
  // under the draft's name.
  const last = new Sqlite(path, 0);
  last.exec(USE_WAL);
  last.close();
}
