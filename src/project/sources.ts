import { resolve } from "node:path";
import { ListedSource } from "../backlog/listed-source.ts";
import { openBacklog } from "../backlog/open.ts";
import { quickSource } from "../backlog/quick-source.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { openPipelineFile, pathAt } from "../pipeline/files.ts";
import { refuseSetting } from "../pipeline/header.ts";
import { sourceIn } from "../pipeline/index.ts";
import { spotOf } from "../pipeline/source-node.ts";
import type { Source } from "../ports/source.ts";
import { disk } from "../system/disk.ts";
import type { Registry } from "./registry.ts";

export const isPipelineFile = (root: string, path: string): boolean =>
  path.startsWith("recipe:") ||
  (/\.ya?ml$/i.test(path) && /^["']?pipeline["']?\s*:/m.test(disk.read(resolve(root, path)) ?? ""));

/** A plan whose tasks are in no file goes by the path of the pipeline that lists them. */
export function openSource({ root, sources }: Registry, path: string, complain?: (text: string) => void): Source {
  if (path === QUICK_JOBS) return quickSource;
  if (!isPipelineFile(root, path)) return openBacklog(root, path, complain);
  const chosen = sourceIn(openPipelineFile(root, path, refuseSetting), sources);
  return "tasks" in chosen.source
    ? new ListedSource(path, chosen.source, chosen, complain)
    : openBacklog(root, path, complain);
}

/** The path of the plan that a pipeline file gives, and whether the file names a source for it. */
export function planPathOf({ root, sources }: Registry, file: string): { path: string; named: boolean } {
  const opened = openPipelineFile(root, file, refuseSetting);
  const { source, params, named } = sourceIn(opened, sources);
  return { path: "file" in source ? pathAt(root, spotOf(opened.text, file), source.file(params)) : file, named };
}
