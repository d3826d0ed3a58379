import { deserialize, serialize } from "node:v8";
import type { State } from "../core/state.ts";
import { build } from "../system/package.ts";
import { INDEXES } from "./past.ts";
import type { Sqlite } from "./sqlite.ts";

/** A snapshot is only a cache, so one made by another build or another Node is not read. */
const MAKER = `${build} ${process.versions.v8}`;

/** Null if there is none, or it is damaged. */
export function loadSnapshot(database: Sqlite): State | null {
  try {
    const [row] = database.all<{ state: string }>("SELECT state FROM snapshot WHERE maker = ?", [MAKER]);
    return row ? deserialize(Buffer.from(row.state, "base64")) : null;
  } catch {
    return null;
  }
}

export function saveSnapshot(database: Sqlite, state: State): void {
  database.exec(INDEXES);
  database.run("INSERT OR REPLACE INTO snapshot VALUES (1, ?, ?)", [MAKER, serialize(state).toString("base64")]);
}
