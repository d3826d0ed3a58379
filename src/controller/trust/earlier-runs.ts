import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ownFiles } from "../../config/places.ts";
import { orIfBadInput } from "../../core/errors.ts";
import { privateRepository } from "../../git/private.ts";
import { Journal } from "../../journal/journal.ts";
import { disk } from "../../system/disk.ts";
import { linkedGitFolder } from "../../system/git-folder.ts";

/** A run claims its plan's name, and journals the plan straight afterwards. */
const CLAIM_TO_EVENT_MS = 2000;

/** Whether a run in this very folder has left a sign that no clone or copy could have brought along. */
export function hasRunHere(root: string): boolean {
  if (claimsIn(commonGitFolder(root), root).length > 0) return true;
  // A clone can ship the private repository and a journal, but cannot choose the time at which a file last changed.
  const claimedAtMs = claimsIn(privateRepository(root), root).map((file) => statSync(file).ctimeMs);
  const openedAtMs = claimedAtMs.length > 0 ? orIfBadInput(() => firstPlanOpenedAtMs(root), null) : null;
  if (openedAtMs === null) return false;
  return claimedAtMs.some((atMs) => Math.floor(atMs) <= openedAtMs && openedAtMs - atMs < CLAIM_TO_EVENT_MS);
}

/** The files by which runs in `root` have claimed their plans' branches. */
function claimsIn(gitFolder: string, root: string): string[] {
  const folder = join(gitFolder, "whilly");
  return disk
    .list(folder)
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith(".owner") && disk.read(file) === root);
}

function commonGitFolder(root: string): string {
  const linked = linkedGitFolder(root);
  return linked ? resolve(linked, disk.read(join(linked, "commondir"))?.trim() ?? ".") : join(root, ".git");
}

function firstPlanOpenedAtMs(root: string): number | null {
  const file = ownFiles(root).journal;
  // Opening an emptied journal would write a new schema over what `whilly doctor` has to report.
  if (disk.size(file) === 0) return null;
  const journal = Journal.read(file);
  const opened = journal.past.ofRuns().find(({ type }) => type === "plan_opened");
  journal.close();
  return opened?.atMs ?? null;
}
