import type { Places } from "../config/places.ts";
import { UserError } from "../core/errors.ts";
import type { Isolation } from "../core/events.ts";
import { tasksUnderWay } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { listed } from "../core/text.ts";
import { notInGit } from "../git/discover.ts";
import { checkFolderSize } from "../git/folder-files.ts";
import { openPrivateGit } from "../git/private.ts";
import { checkGit, checkRepository } from "../git/probe.ts";
import { openGit } from "../git/repository.ts";
import type { Git } from "../ports/git.ts";
import { isRepository } from "../system/git-folder.ts";

/** Where tasks work, and which repository holds the history. Everything else follows from these two. */
export interface IsolationMode {
  isolation: Isolation;
  /** The history is in whilly's private repository, and the base is the folder itself. */
  isPrivate: boolean;
}

/** That of the latest run, on which whatever it left still stands. */
export function lastIsolationMode({ run }: State): IsolationMode {
  return { isolation: run?.terms?.isolation ?? "worktree", isPrivate: run?.terms?.privateHistory ?? false };
}

/** That of a run that starts now. Throws if it would strand what the last one left. */
export function nextIsolationMode(root: string, isolation: Isolation, state: State): IsolationMode {
  const last = lastIsolationMode(state);
  const next = { isolation, isPrivate: isolation === "none" || (isolation === "copy" && !isRepository(root)) };
  const left = unfinished(state);
  // Within the user's repository a copy is a worktree with more files in it.
  if (left.length === 0 || !(last.isPrivate || next.isPrivate)) return next;
  // A `git init` since the last run does not move its work.
  if (last.isolation === isolation) return last;
  throw new UserError(
    `isolation is "${isolation}", but the last run had "${last.isolation}", and ${listed(left, 5)}. ` +
      `Finish that first: whilly resume --isolation ${last.isolation}, then whilly merge. whilly clean lists what is kept.`,
  );
}

function unfinished({ plans, workspaces }: State): string[] {
  const underWay = tasksUnderWay({ plans }).map(({ task }) => task);
  const held = [...workspaces.values()].filter(
    ({ task, branch, kept }) => task !== null && !underWay.includes(task) && (branch !== null || !kept),
  );
  return [
    ...underWay.map((task) => `${task} is under way`),
    ...held.map(({ task, path }) => `${task} has work in ${path}`),
    ...[...plans.values()].filter(({ ahead }) => ahead).map(({ path }) => `${path} has unmerged work`),
  ];
}

/** Throws unless a run could work here in this isolation mode. */
export async function checkIsolationMode(places: Places, { isPrivate }: IsolationMode): Promise<void> {
  if (isPrivate) return checkGit(places.root).then(() => checkFolderSize(places));
  if (!isRepository(places.root)) throw notInGit(places.root);
  return checkRepository(places.root);
}

export const gitOn = (root: string, { isPrivate }: IsolationMode, env: Record<string, string> = {}): Git =>
  isPrivate ? openPrivateGit(root, env) : openGit(root, env);

/** Which of whilly's promises a run gives up; null if it keeps them all. */
export function promisesGivenUp(root: string, isolation: Isolation): string | null {
  if (isolation === "worktree") return null;
  if (isolation === "none") {
    return (
      'isolation = "none" gives up "your things stay yours" and "no work is lost": agents edit this folder itself, ' +
      'one task at a time. "Done is proven" holds for each done task, but a failed task\'s changes stay here too.'
    );
  }
  return isRepository(root)
    ? 'isolation = "copy" gives up part of "done is proven": checks run with your uncommitted and ignored files, ' +
        "which the landed branch lacks."
    : 'isolation = "copy" outside git gives up "your things stay yours": each task is written into this folder as it ' +
        'lands, though never over a file that you have changed. "Done is proven" holds for the copy, with your ignored files.';
}
