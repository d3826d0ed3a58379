import { UserError } from "../../core/errors.ts";
import type { Isolation, Sha } from "../../core/events.ts";
import { landedBranch } from "../../core/names.ts";
import { statusOf } from "../../core/queries.ts";
import type { PlanState, State, TaskState } from "../../core/state.ts";
import { isLanded, plainStatus } from "../../core/task.ts";
import { openPrivateGit } from "../../git/private.ts";
import { openGit } from "../../git/repository.ts";
import { isRepository } from "../../system/git-folder.ts";
import { gitOn, lastIsolationMode } from "../isolation.ts";
import { findCommit, requireLanded, unlandedWork } from "../task-work.ts";

/** What a scratch copy is made from. */
export interface Origin {
  /** For a person, such as "the landed tree". */
  what: string;
  task: TaskState | null;
  /** Null where no repository has the files, so the user's folder is copied whole. */
  commit: Sha | null;
  /** The commit is in whilly's private repository. */
  isPrivate: boolean;
  /** What else of the user's folder it gets, besides the files of `.worktreeinclude`. */
  overlay: "nothing" | "ignored" | "all";
  /** Uncommitted work, which is read from a task's worktree. */
  dirty?: { folder: string; paths: string[] };
}

/** With no isolation the folder's other files may be a later task's work, or a failed one's. */
const OVERLAYS: Record<Isolation, Origin["overlay"]> = { worktree: "nothing", copy: "all", none: "ignored" };

/** What the first task of a new plan would start from. */
export async function baseOrigin(root: string, isolation: Isolation): Promise<Origin> {
  const commit = isRepository(root) ? await openGit(root).tip(null) : null;
  const overlay = isolation === "worktree" ? "nothing" : "all";
  return { what: "the base", task: null, commit, isPrivate: false, overlay };
}

export async function landedOrigin(root: string, state: State, plan: PlanState): Promise<Origin> {
  const isolationMode = lastIsolationMode(state);
  const branch = landedBranch(plan.plan);
  // `whilly clean` removes a landed branch once it is merged.
  const tip = (await gitOn(root, isolationMode).tip(branch)) ?? plan.tip;
  const held = tip && (await findCommit(root, tip));
  if (!held) throw new UserError(`There is no branch ${branch} to try. A run of ${plan.path} makes it.`);
  return { what: "the landed tree", task: null, ...held, overlay: OVERLAYS[isolationMode.isolation] };
}

/** What the task has landed, or else its work as it stands. Its own worktree is only read. */
export async function taskOrigin(root: string, state: State, task: TaskState): Promise<Origin> {
  const isolationMode = lastIsolationMode(state);
  const overlay = OVERLAYS[isolationMode.isolation];
  if (task.landing && isLanded(statusOf(task))) {
    const held = await requireLanded(root, task, task.landing.commit ?? task.landing.source);
    return { what: `${task.task} as it landed`, task, ...held, overlay };
  }
  const work = await unlandedWork(root, state, task);
  if (!work) {
    throw new UserError(
      `${task.task} is ${plainStatus(statusOf(task))}, and has no work to try. For the landed tree: whilly try`,
    );
  }
  const unlanded = { what: `${task.task}'s unlanded work`, task, overlay };
  if (work.type === "left") return { ...unlanded, commit: work.commit, isPrivate: true };
  if (work.type === "in_folder") {
    const commit = await openPrivateGit(root).commitTree(work.tree, [work.start], `Work on ${task.task}\n`);
    return { ...unlanded, commit, isPrivate: true };
  }
  const { workspace, head, status, local } = work;
  const paths = (status?.changes ?? []).map(({ path }) => path).filter((path) => local.isWork(path));
  return { ...unlanded, commit: head, isPrivate: isolationMode.isPrivate, dirty: { folder: workspace.path, paths } };
}
