import { relative, resolve } from "node:path";
import { type Imported, type Refresh, saveImport } from "../backlog/imported.ts";
import { count } from "../core/text.ts";
import type { Import } from "../ports/tracker.ts";
import { table } from "../terminal/table.ts";
import type { Client, Reply, WithFlags } from "./client.ts";
import { tellNote } from "./client.ts";

const MAX_LISTED = 30;

export interface ImportOptions extends WithFlags {
  out?: string;
  dryRun?: boolean;
}

export interface Saved extends Imported {
  /** From the repository's root. */
  path: string;
  /** From the client's folder. */
  typed: string;
}

/** Writes the tasks to `--out`, or to their usual file under the root. */
export function save(root: string, usual: string, fetched: Import, options: ImportOptions, refresh?: Refresh): Saved {
  const absolute = options.out ? resolve(options.out) : resolve(root, usual);
  const path = relative(root, absolute);
  return {
    ...saveImport(absolute, path, fetched, { ...refresh, dryRun: options.dryRun }),
    path,
    typed: relative(".", absolute),
  };
}

/** `more` joins the data. */
export function replyOn(
  client: Client,
  saved: Saved,
  options: ImportOptions,
  more: object = {},
): Reply & { saved: Saved } {
  const { path, tasks, doubts } = saved;
  for (const doubt of doubts) tellNote(client, doubt);
  const data = { backlog: path, dry_run: Boolean(options.dryRun), tasks, ...more };
  return { saved, data, text: accountOf(path, tasks, options) };
}

function accountOf(path: string, tasks: Imported["tasks"], { dryRun }: ImportOptions): string {
  const changed = tasks.filter(({ change }) => change !== "unchanged");
  const rows = changed.slice(0, MAX_LISTED).map(({ change, id, title }) => [change, id, title]);
  if (tasks.length === 0) return "There is nothing to import.";
  if (changed.length === 0) return `${path} is up to date, with ${count(tasks.length, "task")}.`;
  const more = changed.length > MAX_LISTED ? `and ${changed.length - MAX_LISTED} more\n` : "";
  return `${table(rows)}\n${more}${dryRun ? "Would write" : "Wrote"} ${count(changed.length, "task")} to ${path}.`;
}
