import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { ownBacklogs } from "../backlog/discover.ts";
import type { Project } from "../controller/project.ts";
import { isPipelineFile, planPathOf } from "../controller/sources.ts";
import type { State } from "../core/state.ts";
import { findBacklog, type Options, settingFlags } from "./arguments.ts";

/** The settings among the options, where a pipeline that is named like a backlog counts as `--pipeline`. */
export function flagsOf(root: string, named: (string | undefined)[], options: Options): Options {
  const flags = settingFlags(options);
  const pipeline = named.find((name) => name && isPipelineFile(".", name)) ?? flags.pipeline;
  // A flag is typed in the current folder, and is kept for a resume from any other.
  return typeof pipeline === "string" && existsSync(pipeline)
    ? { ...flags, pipeline: relative(root, resolve(pipeline)) }
    : flags;
}

/** The plan's path: the backlog named, or the pipeline's source, or the usual backlog, or the pipeline's one item. */
export function targetOf({ root, registry, pipelineFile }: Project, named: string | undefined, state: State): string {
  const isPipeline = named !== undefined && isPipelineFile(".", named);
  if (pipelineFile.startsWith("recipe:") || (named !== undefined && !isPipeline))
    return findBacklog(root, named, state);
  const given = planPathOf(registry, pipelineFile);
  const usual = !given.named && !isPipeline && (ownBacklogs(root).length > 0 || state.latestPlan !== null);
  return usual ? findBacklog(root, named, state) : given.path;
}
