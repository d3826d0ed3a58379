import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../core/errors.ts";
import { disk } from "../system/disk.ts";
import { openBacklog } from "./open.ts";
import { UnclearBacklog } from "./recognise.ts";

const OTHER_FILES = [
  "tasks.yaml",
  "tasks.yml",
  "TASKS.md",
  "tasks.md",
  "TODO.md",
  "todo.md",
  "PRD.md",
  "prd.json",
  "scripts/ralph/prd.json",
  ".ralph/fix_plan.md",
  ".ralphy/tasks.yaml",
  ".taskmaster/tasks/tasks.json",
  "tasks/tasks.json",
];
const SPEC_FOLDERS = ["specs", ".kiro/specs"];

/** In these, `*` is any one name. */
const TOOLS_PLACES = [
  "feature_list.json",
  ".planning/ROADMAP.md",
  "openspec/changes/*/tasks.md",
  "backlog/tasks",
  ".backlog/tasks",
  ".beads/issues.jsonl",
  ...["", "_bmad-output/implementation-artifacts/", "docs/", "docs/sprint-artifacts/"].map(
    (it) => `${it}sprint-status.yaml`,
  ),
];
/** A plan here may have been carried out long ago with no box ticked. */
const PLANS_PLACES = [
  ...["PLAN.md", "plan.md", "IMPLEMENTATION_PLAN.md", "fix_plan.md", "ROADMAP.md", "BACKLOG.md", "task.md"],
  ...["docs/plans/*.md", "docs/superpowers/plans/*.md"],
];

/** whilly's own backlogs, from the repository's root, in the order in which `--all` runs them. */
export function ownBacklogs(root: string): string[] {
  const planned = disk
    .list(join(root, ".planning"))
    .filter((name) => /^[^.].*\.json$/.test(name) && name.includes("tasks"))
    .map((name) => `.planning/${name}`);
  return [...(existsSync(join(root, "tasks.json")) ? ["tasks.json"] : []), ...planned.sort()];
}

/** Those where other tools and people keep theirs. Such a name can be anything else too, so only what reads as one counts. */
export const otherBacklogs = (root: string): string[] => [...listsIn(root), ...toolsIn(root), ...plansIn(root)];

/** Those that a run may take with none named: the first kind that has any. A plan is only ever offered. */
export function likeliestBacklogs(root: string): string[] {
  const lists = listsIn(root);
  return lists.length > 0 ? lists : toolsIn(root);
}

/** What runs when none is named. A to-do list beside whilly's own backlogs was not written for agents. */
export function discoverBacklogs(root: string): string[] {
  const own = ownBacklogs(root);
  return own.length > 0 ? own : likeliestBacklogs(root);
}

const listsIn = (root: string) => found(root, [...OTHER_FILES, ...SPEC_FOLDERS.map((it) => `${it}/*/tasks.md`)]);
const toolsIn = (root: string) => found(root, TOOLS_PLACES);
const plansIn = (root: string) => found(root, PLANS_PLACES);

function found(root: string, places: string[]): string[] {
  // Each name is looked for in its folder's list. Where letter case is ignored, two of them would be one file.
  const matching = (folder: string, wanted: string) =>
    disk
      .list(join(root, folder))
      .filter((name) => (wanted.startsWith("*") ? name.endsWith(wanted.slice(1)) : name === wanted))
      .sort()
      .map((name) => join(folder, name));
  return places
    .flatMap((place) => place.split("/").reduce((folders, part) => folders.flatMap((it) => matching(it, part)), [""]))
    .filter((path) => readsAsBacklog(root, path));
}

/** One that can be read in two ways is a backlog too, and its run says how to choose. */
function readsAsBacklog(root: string, path: string): boolean {
  try {
    return Boolean(openBacklog(root, path).read());
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return error instanceof UnclearBacklog;
  }
}
