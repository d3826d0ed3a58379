import { FileSource } from "../backlog/file-source.ts";
import { editsOf } from "../controller/backlog-sync.ts";
import type { ListedTask } from "../core/backlog-edits.ts";
import { evolve } from "../core/fold.ts";
import { waves } from "../core/graph.ts";
import { statusOf } from "../core/queries.ts";
import { byUrgency } from "../core/schedule.ts";
import { emptyState, type State } from "../core/state.ts";
import { count, listed } from "../core/text.ts";
import { findRoot } from "../git/discover.ts";
import { openGit } from "../git/repository.ts";
import { readState } from "../journal/reader.ts";
import { findBacklog } from "./arguments.ts";
import { say, sayJson } from "./output.ts";
import { table } from "./table.ts";

/** Needs no repository, spends nothing and writes nothing. */
export async function plan(backlog: string | undefined, options: { json?: boolean }): Promise<void> {
  const repository = findRoot(process.cwd());
  const root = repository ?? process.cwd();
  const state = repository ? readState(root) : emptyState();
  const source = new FileSource(root, findBacklog(root, backlog, state));
  const { format, tasks: inFile } = source.read();
  const tasks = await asARunWouldSee(inFile, state, source, root);
  const waveOf = waves(tasks.map(({ spec }) => spec));
  const wave = ({ spec }: ListedTask) => waveOf.get(spec.id) ?? 0;

  if (options.json) {
    const json = tasks.map(({ spec: { id, title, dependencies }, status }) => ({ id, title, status, dependencies }));
    return sayJson({ format, tasks: json });
  }
  const rows = tasks
    .toSorted((a, b) => wave(a) - wave(b) || byUrgency(a.spec, b.spec))
    .map((task) => [`${wave(task)}`, task.spec.id, task.status, task.spec.title, listed(task.spec.dependencies, 5)]);
  const toRun = tasks.filter(({ status }) => status === "pending" || status === "in_progress").length;
  say(`${source.path}: ${count(tasks.length, "task")}, ${toRun} to run\n`);
  say(table([["WAVE", "ID", "STATUS", "TITLE", "AFTER"], ...rows]));
}

/** The journal outranks the file on what has landed. The edits are folded into this copy of the state only. */
async function asARunWouldSee(tasks: ListedTask[], state: State, source: FileSource, root: string) {
  const known = [...state.plans.values()].find(({ path }) => path === source.path);
  if (!known) return tasks;
  for (const event of await editsOf(known, tasks, source, openGit(root))) evolve(state, { ...event, seq: 0, atMs: 0 });
  return tasks.map(({ spec, status }) => {
    const task = known.tasks.get(spec.id);
    return { spec, status: task ? statusOf(task) : status };
  });
}
