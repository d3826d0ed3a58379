import { existsSync } from "node:fs";
import { join } from "node:path";
import { disk } from "../system/disk.ts";

/** The backlogs in their usual places, from the repository's root, in the order in which `--all` runs them. */
export function discoverBacklogs(root: string): string[] {
  const planned = disk
    .list(join(root, ".planning"))
    .filter((name) => /^[^.].*\.json$/.test(name) && name.includes("tasks"))
    .map((name) => `.planning/${name}`);
  return [...(existsSync(join(root, "tasks.json")) ? ["tasks.json"] : []), ...planned.sort()];
}
