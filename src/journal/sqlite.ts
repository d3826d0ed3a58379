import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { messageOf } from "../core/errors.ts";

type Value = string | number | Uint8Array | null;

export class Sqlite {
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, busyTimeoutMs = 0) {
    this.#database = new DatabaseSync(path, { timeout: busyTimeoutMs });
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  all<Row>(sql: string, values: Value[] = []): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  /** Returns the id of the last row inserted. */
  run(sql: string, values: Value[]): number {
    return Number(this.#prepare(sql).run(...values).lastInsertRowid);
  }

  transaction(body: () => void): void {
    this.exec("BEGIN IMMEDIATE");
    try {
      body();
      this.exec("COMMIT");
    } catch (error) {
      // After some errors, such as a full disk, SQLite has already rolled back.
      if (this.#database.isTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  close(): void {
    this.#statements.clear();
    if (this.#database.isOpen) this.#database.close();
  }

  #prepare(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

export const isFromSqlite = (error: unknown): boolean => (error as { code?: unknown }).code === "ERR_SQLITE_ERROR";

// These go by SQLite's fixed words, because an error from reading rows comes without its number.

export const isBusy = (error: unknown): boolean => isFromSqlite(error) && /database is locked/.test(messageOf(error));

export const isDamaged = (error: unknown): boolean =>
  isFromSqlite(error) && /malformed|file is not a database/.test(messageOf(error));

export const isIoError = (error: unknown): boolean => isFromSqlite(error) && /disk I\/O error/.test(messageOf(error));
