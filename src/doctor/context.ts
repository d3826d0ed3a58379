import { statSync } from "node:fs";
import { ownFiles } from "../config/places.ts";
import { attempt } from "../core/errors.ts";
import { choosePlan } from "../core/select.ts";
import { emptyState, type State } from "../core/state.ts";
import { findRoot } from "../git/discover.ts";
import { probeGit } from "../git/probe.ts";
import { isLocked } from "../journal/lock.ts";
import { readState } from "../journal/reader.ts";
import { type Plan, readPlans } from "../project/plans.ts";
import { loadProject, type Project } from "../project/project.ts";
import { isRepository } from "../system/git-folder.ts";
import { type IsolationMode, lastIsolationMode, nextIsolationMode } from "../workspaces/isolation.ts";

/** What several examinations need. Whatever cannot be read is an `Error`, which one of them reports. */
export interface DoctorContext {
  /** The current folder, if that is in no project. */
  root: string;
  /** Or in a folder outside git that whilly has been set up in. */
  inRepository: boolean;
  /** What the next run would stand on, or why it cannot start. */
  isolationMode: IsolationMode | Error;
  git: Awaited<ReturnType<typeof probeGit>>;
  state: State | Error;
  /** Someone holds the lock, so what looks abandoned may not be. */
  locked: boolean | Error;
  /** With the latest plan's flags, as `whilly resume` would have it. */
  project: Project | Error;
  plans: Plan[];
  asksGitHub: boolean;
}

export async function gather(cwd: string, asksGitHub: boolean): Promise<DoctorContext> {
  const found = findRoot(cwd);
  const root = found ?? cwd;
  const lookAtLock = () => attempt(() => isLocked(ownFiles(root).lock));
  const lockedBefore = await lookAtLock();
  const state = found ? await attempt(() => readJournal(root)) : emptyState();
  // Asked on both sides of the reading, so that a run that starts or ends just then is not taken for a crash.
  const locked = lockedBefore || (await lookAtLock());
  const known = state instanceof Error ? emptyState() : state;
  const project = await attempt(() => loadProject(root, choosePlan(known, undefined)?.flags ?? {}));
  const plans = found ? await readPlans(root, known) : [];
  const isolationMode =
    project instanceof Error
      ? lastIsolationMode(known)
      : await attempt(() => nextIsolationMode(root, project.settings.isolation, known));
  return {
    root,
    inRepository: found !== null,
    isolationMode,
    git: await probeGit(root),
    state,
    locked,
    project,
    plans,
    asksGitHub,
  };
}

function readJournal(root: string): State {
  const { journal } = ownFiles(root);
  // Opening it would write a new schema over the evidence.
  if (statSync(journal, { throwIfNoEntry: false })?.size === 0) throw new Error(`${journal} has been emptied.`);
  return readState(root);
}

/** The last run kept its history in whilly's private repository. */
export const isPrivate = ({ state }: DoctorContext): boolean =>
  !(state instanceof Error) && lastIsolationMode(state).isPrivate;

export const gitWorks = ({ root, git }: DoctorContext): boolean => isRepository(root) && git.refusal === null;
