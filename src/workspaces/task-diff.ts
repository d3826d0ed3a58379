import { redactorFor } from "../config/secrets.ts";
import { UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { openReview, statusOf } from "../core/queries.ts";
import type { State, TaskState } from "../core/state.ts";
import { isLanded, plainStatus } from "../core/task.ts";
import { isAttended } from "../core/task-kinds.ts";
import { type Diff, diffCommits, diffWorktree } from "../git/diff.ts";
import { privateRepository } from "../git/private.ts";
import type { ReviewSheet } from "../views/review-sheet.ts";
import { gitOn, lastIsolationMode } from "./isolation.ts";
import { requireLanded, unlandedWork } from "./task-work.ts";

/** What the task has landed, or else what would land if it were finished now. It changes nothing. */
export async function taskDiff(root: string, state: State, task: TaskState): Promise<Diff & { landed: boolean }> {
  const landed = task.landing !== null && isLanded(statusOf(task));
  const { files, patch } = await (landed
    ? landedDiff(root, task, task.landing?.commit)
    : unlandedDiff(root, state, task));
  return { landed, files, patch: redactorFor(root)(patch) };
}

/** What a decision would be about: the commit that was put up for review, whatever the worktree holds by now. */
export async function reviewDiff(root: string, state: State, task: TaskState, sheet: ReviewSheet): Promise<Diff> {
  // A person goes on talking to a quick job's agent, and decides on the work as it then stands.
  if (isAttended(task) && openReview(task)?.[1].question) return taskDiff(root, state, task);
  const diffs = await Promise.all(
    sheet.landed
      ? sheet.commits.map((commit) => landedDiff(root, task, commit))
      : [offeredDiff(root, state, task, sheet.commit)],
  );
  const patch = diffs.flatMap((diff) => diff.patch || []).join("\n");
  return { files: diffs.flatMap(({ files }) => files), patch: redactorFor(root)(patch) };
}

async function offeredDiff(root: string, state: State, task: TaskState, commit: Sha): Promise<Diff> {
  const isolationMode = lastIsolationMode(state);
  const git = gitOn(root, isolationMode);
  const tip = await git.tip(landedBranch(task.plan));
  const base = tip && (await git.mergeBase(tip, commit));
  if (!base) throw new UserError(`The branch ${landedBranch(task.plan)} has been deleted.`);
  return diffCommits(historyIn(root, isolationMode), base, commit);
}

async function landedDiff(root: string, task: TaskState, commit: Sha | null | undefined): Promise<Diff> {
  if (!commit) return { files: [], patch: "" };
  return diffCommits(historyIn(root, await requireLanded(root, task, commit)), `${commit}^`, commit);
}

async function unlandedDiff(root: string, state: State, task: TaskState): Promise<Diff> {
  const work = await unlandedWork(root, state, task);
  if (!work) throw new UserError(`${task.task} is ${plainStatus(statusOf(task))}, and has no work to show.`);
  if (work.type === "left") return diffCommits(privateRepository(root), `${work.commit}^`, work.commit);
  if (work.type === "in_folder") return diffCommits(privateRepository(root), work.start, work.tree);

  const { workspace, head, status, local } = work;
  const isolationMode = lastIsolationMode(state);
  const git = gitOn(root, isolationMode);
  const tip = await git.tip(landedBranch(task.plan));
  const base =
    (tip && (await git.mergeBase(tip, head, ...(status?.merging ? [status.merging] : [])))) ?? workspace.base;
  if (!status) return diffCommits(historyIn(root, isolationMode), base, head);
  return diffWorktree(workspace.path, base, (path) => local.isWork(path));
}

const historyIn = (root: string, { isPrivate }: { isPrivate: boolean }): string =>
  isPrivate ? privateRepository(root) : root;
