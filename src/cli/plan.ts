import { preview } from "../controller/preview.ts";
import type { ListedTask } from "../core/backlog-edits.ts";
import { criticalPath, waves } from "../core/graph.ts";
import { treeOf } from "../core/pipeline-tree.ts";
import { planAt } from "../core/queries.ts";
import { byUrgency } from "../core/schedule.ts";
import { emptyState } from "../core/state.ts";
import { isClosed } from "../core/task.ts";
import { count, listed, oneLine } from "../core/text.ts";
import { findRoot } from "../git/discover.ts";
import { readState } from "../journal/reader.ts";
import type { Backlog } from "../ports/source.ts";
import type { Options } from "../project/arguments.ts";
import { loadProject } from "../project/project.ts";
import { openSource } from "../project/sources.ts";
import { say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { leftToRun } from "../views/left-to-run.ts";
import { flagsOf, targetOf } from "./target.ts";

const MAX_NOTES = 20;

/** Needs no repository, spends nothing and writes nothing. */
export async function plan(named: string | undefined, options: Options & { json?: boolean }): Promise<void> {
  const repository = findRoot(process.cwd());
  const root = repository ?? process.cwd();
  const state = repository ? readState(root) : emptyState();
  const project = await loadProject(root, flagsOf(root, [named], options));
  const pipeline = treeOf(project.pipeline().root).map(({ depth, text }) => "  ".repeat(depth) + text);
  const path = targetOf(project, named, state);
  const backlog = await preview(root, openSource(project.registry, path), state, project.settings);
  const tasks = backlog.tasks.filter(({ leftOut }) => leftOut !== "only");
  const edited = tasks.flatMap(({ spec }) => (planAt(state, path)?.tasks.get(spec.id)?.edited ? spec.id : []));
  const notes = [
    ...backlog.doubts,
    ...backlog.notes,
    ...inferredFiles(tasks),
    ...edited.map(
      (id) =>
        `${id} was edited after its agent was given it, and does not run again unless you say: whilly rerun ${id}`,
    ),
  ];

  const toRun = leftToRun(tasks);
  const [waveOf, critical] = [waves(toRun), criticalPath(toRun)];
  if (options.json) return sayJson({ ...planJson(backlog, tasks, waveOf, critical, notes), pipeline });

  const place = ({ spec, status }: ListedTask) => waveOf.get(spec.id) ?? (isClosed(status) ? 0 : Number.MAX_VALUE);
  const rows = tasks
    .toSorted((a, b) => place(a) - place(b) || byUrgency(a.spec, b.spec))
    .map(({ spec: { id, title, items, dependencies }, status, leftOut }) => [
      `${waveOf.get(id) ?? "-"}`,
      id,
      leftOut && !isClosed(status) ? leftOut : status,
      items ? `(${count(items.length, "step")}) ${title}` : title,
      listed(dependencies, 5),
    ]);
  say(`${path}: ${count(tasks.length, "task")}, ${toRun.length} to run (${backlog.format}, unit ${backlog.unit})\n`);
  say(table([["WAVE", "ID", "STATUS", "TITLE", "AFTER"], ...rows]));
  const shown = critical.length > 12 ? [...critical.slice(0, 6), "…", ...critical.slice(-5)] : critical;
  if (critical.length > 1) say(`\nCritical path, ${count(critical.length, "task")}: ${oneLine(shown.join(" → "))}`);
  say([`\nEach task goes through ${project.pipelineFile}:`, ...pipeline.map((line) => `  ${line}`)].join("\n"));
  const more = notes.length > MAX_NOTES ? [`${notes.length - MAX_NOTES} more are in --json.`] : [];
  if (notes.length > 0)
    say(["\nInferred:", ...[...notes.slice(0, MAX_NOTES), ...more].map((note) => `  ${oneLine(note)}`)].join("\n"));
}

/** The key files that keep two open tasks apart. */
function inferredFiles(tasks: ListedTask[]): string[] {
  const seen = new Set<string>();
  const shared = tasks.flatMap(({ spec, status }) =>
    isClosed(status) ? [] : spec.keyFiles.filter((file) => seen.size === seen.add(file).size),
  );
  return shared.length > 0
    ? [`Tasks that name the same file never run together: ${listed([...new Set(shared)], 4)}.`]
    : [];
}

/** Tasks that are joined are each listed, with the id that they run under. */
function planJson(
  { format, unit }: Backlog,
  tasks: ListedTask[],
  waveOf: Map<string, number>,
  critical: string[],
  notes: string[],
) {
  const entries = tasks.flatMap(({ spec, status, leftOut, pieces }) =>
    (pieces ?? [{ ...spec, status }]).map((piece) => ({
      id: piece.id,
      title: piece.title,
      status: pieces && isClosed(piece.status) && status !== "merged" ? piece.status : status,
      dependencies: piece.dependencies,
      runs_as: spec.id,
      wave: waveOf.get(spec.id) ?? null,
      optional: leftOut === "optional",
      items: piece.id === spec.id ? (spec.items?.map(({ id }) => id) ?? []) : [],
      key_files: piece.id === spec.id ? spec.keyFiles : [],
    })),
  );
  return { format, unit, tasks: entries, critical_path: critical, inferred: notes };
}
