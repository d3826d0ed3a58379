import { relative, resolve } from "node:path";
import { type Imported, type Refresh, saveImport } from "../backlog/imported.ts";
import { flagOf, KEYS } from "../config/keys/index.ts";
import { count, listed } from "../core/text.ts";
import type { Import } from "../ports/tracker.ts";
import { asTyped, type Options } from "../project/arguments.ts";
import { note, onTerminal, say, sayJson, warn } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { settingFlags } from "./menu/flags.ts";
import { agreesTo } from "./question.ts";

const MAX_LISTED = 30;

export interface ImportOptions extends Options {
  out?: string;
  dryRun?: boolean;
  json?: boolean;
  go?: boolean;
  yes?: boolean;
}

export interface Saved extends Imported {
  /** From the repository's root. */
  path: string;
}

/** Writes the tasks to `--out`, or to their usual file under the root. */
export function save(root: string, usual: string, fetched: Import, options: ImportOptions, refresh?: Refresh): Saved {
  const absolute = options.out ? resolve(options.out) : resolve(root, usual);
  const path = relative(root, absolute);
  return { ...saveImport(absolute, path, fetched, { ...refresh, dryRun: options.dryRun }), path };
}

/** `more` joins the JSON. A run that follows may need stdout for its own lines. */
export function report({ path, tasks, doubts }: Saved, options: ImportOptions, more: object = {}): void {
  for (const doubt of doubts) note(doubt);
  if (options.json) sayJson({ backlog: path, dry_run: Boolean(options.dryRun), tasks, ...more });
  else (options.go || options.yes ? warn : say)(accountOf(path, tasks, options));
}

function accountOf(path: string, tasks: Imported["tasks"], { dryRun }: ImportOptions): string {
  const changed = tasks.filter(({ change }) => change !== "unchanged");
  const rows = changed.slice(0, MAX_LISTED).map(({ change, id, title }) => [change, id, title]);
  if (tasks.length === 0) return "There is nothing to import.";
  if (changed.length === 0) return `${path} is up to date, with ${count(tasks.length, "task")}.`;
  const more = changed.length > MAX_LISTED ? `and ${changed.length - MAX_LISTED} more\n` : "";
  return `${table(rows)}\n${more}${dryRun ? "Would write" : "Wrote"} ${count(changed.length, "task")} to ${path}.`;
}

/** Runs the plan with `--go` or `--yes`. Otherwise it asks on a terminal, and elsewhere says how to. */
export async function runIfWanted(root: string, { path, open }: Saved, options: ImportOptions): Promise<void> {
  if (options.dryRun || open === 0) return;
  const asks = onTerminal() && !options.json;
  if (options.go || options.yes || (asks && (await agreesTo(`Run ${path} now?`))))
    return (await import("./trust/run.ts")).run([relative(".", resolve(root, path))], options);
  const unused = KEYS.filter((key) => key in settingFlags(options)).flatMap((key) => flagOf(key) ?? []);
  if (unused.length > 0) note(`nothing is run now, so give ${listed(unused)} to the run.`);
  if (!options.json) say(`To run it: whilly run ${asTyped(root, path)}`);
}
