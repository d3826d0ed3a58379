import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { orIfBadInput } from "../core/errors.ts";
import { disk } from "../system/disk.ts";
import { FileSource } from "./file-source.ts";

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

/** whilly's own backlogs, from the repository's root, in the order in which `--all` runs them. */
export function ownBacklogs(root: string): string[] {
  const planned = disk
    .list(join(root, ".planning"))
    .filter((name) => /^[^.].*\.json$/.test(name) && name.includes("tasks"))
    .map((name) => `.planning/${name}`);
  return [...(existsSync(join(root, "tasks.json")) ? ["tasks.json"] : []), ...planned.sort()];
}

/** Those where other tools keep theirs. Such a name can be anything else too, so only files that read as one count. */
export function otherBacklogs(root: string): string[] {
  const specs = SPEC_FOLDERS.flatMap((folder) =>
    disk
      .list(join(root, folder))
      .sort()
      .map((name) => `${folder}/${name}/tasks.md`),
  );
  // Where the file system ignores letter case, two of the names would be one file.
  const isThere = (path: string) => disk.list(join(root, dirname(path))).includes(basename(path));
  return [...OTHER_FILES, ...specs].filter(
    (path) => isThere(path) && orIfBadInput(() => new FileSource(root, path).read(), null),
  );
}

/** What runs when none is named. A to-do list beside whilly's own backlogs was not written for agents. */
export function discoverBacklogs(root: string): string[] {
  const own = ownBacklogs(root);
  return own.length > 0 ? own : otherBacklogs(root);
}
