import { existsSync } from "node:fs";
import { isBusy, Sqlite } from "./sqlite.ts";

// The lock is an exclusive transaction on an empty database. SQLite takes it from the operating system, which
// gives it back when the process ends, however it ends. Children do not inherit it.

/** Long enough to outlast a reader that is only asking `isLocked`. */
const TIMEOUT_MS = 250;

/** Returns the way to release the lock, or null if another process has it. */
export function takeLock(path: string, timeoutMs = TIMEOUT_MS): (() => void) | null {
  const database = new Sqlite(path, timeoutMs);
  if (isRefused(database, "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")) {
    database.close();
    return null;
  }
  return () => {
    database.exec("ROLLBACK");
    database.close();
  };
}

export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  const database = new Sqlite(path, 0);
  const refused = isRefused(database, "SELECT count(*) FROM sqlite_master");
  database.close();
  return refused;
}

function isRefused(database: Sqlite, sql: string): boolean {
  try {
    database.exec(sql);
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  }
}
