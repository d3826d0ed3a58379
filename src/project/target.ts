import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { ownBacklogs } from "../backlog/discover.ts";
import type { State } from "../core/state.ts";
import { findBacklog, latestBacklog, type Options } from "./arguments.ts";
import type { Project } from "./project.ts";
import { isPipelineFile, planPathOf } from "./sources.ts";

/** The settings that are given, where a pipeline that is named like a backlog counts as `--pipeline`. */
export function flagsOf(root: string, named: (string | undefined)[], { flags }: { flags: Options }): Options {
  const pipeline = named.find((name) => name && isPipelineFile(".", name)) ?? flags.pipeline;
  // A flag is typed in the current folder, and is kept for a resume from any other.
  const files = Object.entries({ pipeline, profile: flags.profile }).flatMap(([key, path]) =>
    typeof path === "string" && /[./]/.test(path) && existsSync(path) ? [[key, relative(root, resolve(path))]] : [],
  );
  return { ...flags, ...(pipeline !== undefined && { pipeline }), ...Object.fromEntries(files) };
}

/** The plan's path: the backlog named, or the profile's, or the pipeline's source, or the usual backlog, or the pipeline's one item. */
export function targetOf(project: Project, typed: string | undefined, state: State): string {
  const { root, registry, pipelineFile } = project;
  const named = typed ?? backlogOfProfile(project);
  const isPipeline = named !== undefined && isPipelineFile(".", named);
  if (pipelineFile === "recipe:default" || (named !== undefined && !isPipeline)) return findBacklog(root, named, state);
  const given = planPathOf(registry, pipelineFile);
  if (pipelineFile.startsWith("recipe:") && !given.named)
    return findBacklog(root, isPipeline ? undefined : named, state);
  const usual = !given.named && !isPipeline && (ownBacklogs(root).length > 0 || latestBacklog(state) !== undefined);
  return usual ? findBacklog(root, named, state) : given.path;
}

function backlogOfProfile({ root, profile }: Project): string | undefined {
  const source = profile().sources.find(({ type }) => type === "json_plan");
  const path = source?.config.path ?? source?.ref;
  return typeof path === "string" ? relative(".", resolve(root, path)) : undefined;
}
