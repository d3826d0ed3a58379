import Database from "libsql";

/** libsql aborts the process on a boolean or a lone Buffer, so nothing else may reach it. */
type Value = string | number | null;

export class Sqlite {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(path: string, busyTimeoutMs: number) {
    this.#database = new Database(path);
    this.exec(`PRAGMA busy_timeout = ${busyTimeoutMs}`);
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  all<Row>(sql: string, values: Value[] = []): Row[] {
    return this.#prepare(sql).all(values) as Row[];
  }

  /** Returns the id of the last row inserted. */
  run(sql: string, values: Value[]): number {
    return Number(this.#prepare(sql).run(values).lastInsertRowid);
  }

  transaction(body: () => void): void {
    this.exec("BEGIN IMMEDIATE");
    try {
      body();
      this.exec("COMMIT");
    } catch (error) {
      // After some errors, such as a full disk, SQLite has already rolled back.
      if (this.#database.inTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  close(): void {
    this.#statements.clear();
    this.#database.close();
  }

  #prepare(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

const codeOf = (error: unknown) => String((error as { code?: unknown }).code);

export const isFromSqlite = (error: unknown): boolean => codeOf(error).startsWith("SQLITE_");

export const isBusy = (error: unknown): boolean => codeOf(error).startsWith("SQLITE_BUSY");

export const isDamaged = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));
