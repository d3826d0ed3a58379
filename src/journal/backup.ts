import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { gitFolderOf, isRepository } from "../system/git-folder.ts";
import { filesOf, openDatabase } from "./database.ts";
import { isDamaged, isFromSqlite, type Sqlite } from "./sqlite.ts";

const EVENTS_AT_ONCE = 2000;

type Row = Record<"seq" | "at_ms" | "plan" | "generation" | "task" | "type" | "body", string | number | null>;

/** For the journal of a checkout: a place in its git folder, where `git clean` does not reach. */
export function backupPathOf(journal: string): string | null {
  const root = dirname(dirname(journal));
  if (!journal.endsWith("/.whilly/journal.db") || !isRepository(root)) return null;
  return join(gitFolderOf(root), "whilly", "journal.db");
}

/** A copy of a journal's events, which takes its place once it has been deleted. Nothing fails for want of it. */
export class Backup {
  #database: Sqlite | null = null;

  constructor(private readonly path: string) {}

  restoreInto(journal: Sqlite): void {
    if (existsSync(this.path)) this.#attempt((backup) => copyNewEvents(backup, journal));
  }

  catchUpWith(journal: Sqlite): void {
    if (!this.#database && existsSync(this.path)) {
      this.#attempt((backup) => {
        const [last] = backup.all<Row>("SELECT * FROM events ORDER BY seq DESC LIMIT 1");
        const [own] = last ? journal.all<Row>("SELECT * FROM events WHERE seq = ?", [last.seq]) : [];
        if (!isDeepStrictEqual(last, own)) this.#discard();
      });
    }
    this.#attempt((backup) => copyNewEvents(journal, backup));
  }

  close(): void {
    this.#database?.close();
    this.#database = null;
  }

  #attempt(use: (backup: Sqlite) => void): void {
    try {
      if (!this.#database) {
        mkdirSync(dirname(this.path), { recursive: true });
        this.#database = openDatabase(this.path);
        this.#database.exec("PRAGMA synchronous = NORMAL");
      }
      use(this.#database);
    } catch (error) {
      if (isDamaged(error)) this.#discard();
      else if (!isFromSqlite(error) && !(error instanceof Error && "errno" in error)) throw error;
    }
  }

  #discard(): void {
    this.close();
    for (const file of filesOf(this.path)) rmSync(file, { force: true });
  }
}

function copyNewEvents(from: Sqlite, to: Sqlite): void {
  for (;;) {
    const last = to.all<{ seq: number | null }>("SELECT max(seq) AS seq FROM events")[0]?.seq ?? 0;
    const rows = from.all<Row>("SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?", [last, EVENTS_AT_ONCE]);
    if (rows.length === 0) return;
    to.transaction(() => {
      for (const { seq, at_ms, plan, generation, task, type, body } of rows)
        to.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", [seq, at_ms, plan, generation, task, type, body]);
    });
  }
}
