import { SETTINGS_FILE } from "../config/places.ts";
import { waves } from "../core/graph.ts";
import { byUrgency } from "../core/schedule.ts";
import type { TaskSpec } from "../core/task.ts";
import { ISOLATIONS } from "../core/task.ts";
import { ownFolders } from "../git/folder-files.ts";
import { openGit } from "../git/repository.ts";
import type { Backlog } from "../ports/source.ts";
import { preflight } from "../project/preflight.ts";
import type { Project } from "../project/project.ts";
import { disk } from "../system/disk.ts";
import { leftToRun } from "../views/left-to-run.ts";
import { findSpecFiles } from "../workspaces/spec-files.ts";

/** What a run of some backlogs would do. */
export interface RunOutline {
  project: Project;
  paths: string[];
  /** In the order that they could start. The wave is null for one that waits on a task that will not run. */
  tasks: { path: string; wave: number | null; spec: TaskSpec }[];
  /** How many of the other tasks have each status. */
  others: Map<string, number>;
  agents: string[];
  specFiles: string[];
  /** Uncommitted files that no task's workspace will have. */
  unseen: string[];
  /** Nor these ignored ones, which hold the project's variables. */
  dotenvs: string[];
}

/** Throws whatever would stop the run. It writes nothing. */
export async function outlineOf(project: Project, paths: string[]): Promise<RunOutline> {
  const backlogs = new Map<string, Backlog>();
  for (const path of paths) backlogs.set(path, await preflight(project, path));
  const others = new Map<string, number>();
  const tasks = [...backlogs].flatMap(([path, backlog]) => {
    const toRun = leftToRun(backlog.tasks);
    const waveOf = waves(toRun);
    const ids = new Set(toRun.map(({ id }) => id));
    for (const { status, leftOut } of backlog.tasks.filter(({ spec }) => !ids.has(spec.id))) {
      const why = leftOut && (status === "pending" || status === "in_progress") ? "left out" : status;
      others.set(why, (others.get(why) ?? 0) + 1);
    }
    return toRun
      .map((spec) => ({ path, wave: waveOf.get(spec.id) ?? null, spec }))
      .sort((a, b) => (a.wave ?? Number.MAX_VALUE) - (b.wave ?? Number.MAX_VALUE) || byUrgency(a.spec, b.spec));
  });
  const specFiles = [...backlogs].flatMap(([path, backlog]) =>
    findSpecFiles(disk, project.root, path, backlog.specFiles),
  );
  const missing = await unseenFiles(project, [...paths, ...specFiles]);
  return { project, paths, tasks, others, agents: agentsFor(project, tasks), specFiles, ...missing };
}

export const isBuiltIn = ({ registry }: Project, agent: string): boolean => registry.adapters.has(agent);

export function agentsFor({ settings, pipeline }: Project, tasks: RunOutline["tasks"]): string[] {
  const named = pipeline().agents.map((name) => name ?? settings.agent_backend);
  if (named.length === 0) return [];
  const used = tasks.length > 0 ? tasks.flatMap(({ spec }) => spec.agent ?? named) : named;
  return [...new Set([...used, settings.fallback_agent ?? []].flat().map((name) => name.toLowerCase()))];
}

/** whilly reads the backlog and its own settings in the checkout, and copies spec files and included ones in. */
async function unseenFiles({ root, settings, places, pipeline }: Project, passedOn: string[]) {
  if (!ISOLATIONS[settings.isolation].hasBaseBranch) return { unseen: [], dotenvs: [] };
  const git = openGit(root);
  const [{ uncommitted }, included] = await Promise.all([git.checkoutStatus(), git.includedFiles()]);
  const seen = new Set([...passedOn, ...included, ...pipeline().files, SETTINGS_FILE, ".worktreeinclude"]);
  const folders = [...included.filter((path) => path.endsWith("/")), ...ownFolders(places).map((it) => `${it}/`)];
  const missing = uncommitted.filter(({ path }) => !seen.has(path) && !folders.some((it) => path.startsWith(it)));
  const isForDevelopment = (path: string) => /^[\w./-]*(?<![^/])\.env(\.(dev|development|test))?(\.local)?$/.test(path);
  return {
    unseen: missing.flatMap(({ path, kind }) => (kind === "ignored" ? [] : path)),
    dotenvs: missing.flatMap(({ path, kind }) => (kind === "ignored" && isForDevelopment(path) ? path : [])),
  };
}
