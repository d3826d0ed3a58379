import { assertDefined } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { liveCommits, statusOf } from "../core/queries.ts";
import type { ChangedFile } from "../core/review-flags.ts";
import type { PlanState, TaskState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { squeezed } from "../core/text.ts";
import { applyChange } from "../git/ancestry.ts";
import type { Git, LoggedCommit } from "../ports/git.ts";

/** Of the base's commits that might be a squash of one of whilly's, no more than these are tried. */
const MAX_TRIED = 30;
const MIN_SHARED_LINES = 10;

/** How a person who reverts by hand says so. */
const SAYS_UNDO = /\b(revert|undo|back(ed|ing|s)?[ -]?out|roll(ed|ing|s)?[ -]?back)/i;

const REVERTS = /^This reverts commit (\w{40,64})(?:, reversing\s+changes made to (\w+))?/gm;

/** What the person has done to the base since the landed branch last took it in. */
export interface BaseHistory {
  /** The landed branch has commits that must not reach the base again, so a merge of the two will not do. */
  diverged: boolean;
  /** The commits that the base is still to get, oldest first. */
  due: LoggedCommit[];
  /** The merges that the landed branch has, oldest first. One is how an agent has settled a conflict with the base. */
  merges: LoggedCommit[];
  /** The tasks whose work the base has, each with the person's commit that holds it, where that is news. */
  delivered: Map<TaskState, Sha | null>;
  /** The tasks whose work the base had, and has no more. */
  undone: TaskState[];
}

export async function baseHistory(git: Git, plan: PlanState, baseTip: Sha): Promise<BaseHistory> {
  const tip = assertDefined(plan.tip);
  const missing = await git.log(tip, [baseTip]);
  // Where the base has been merged in, what it had gained is what the branch lacked before that.
  const settling = missing.find(({ parents }) => parents.length > 1 && parents.includes(baseTip));
  const own = settling?.parents.find((parent) => parent !== baseTip) ?? tip;
  const [gained, forkPoint] = await Promise.all([git.log(baseTip, [own]), git.forkPoint(plan.base, own)]);
  const landed = [...plan.tasks.values()].filter((task) => task.landing && isLanded(statusOf(task)));
  const holderOf = (task: TaskState) => task.mergedAs ?? liveCommits(task).at(-1)?.commit;
  const everOnBase = [baseTip, plan.baseCommit, forkPoint].filter((commit) => commit !== null);
  const neverMerged = new Set((missing.length > 0 ? await git.log(tip, everOnBase) : []).map(({ id }) => id));
  for (const task of landed) if (statusOf(task) === "merged") neverMerged.delete(holderOf(task) ?? "");
  const holders = new Set(landed.map(holderOf));
  const wanted = missing.filter(({ id, parents }) => parents.length === 1 && (neverMerged.has(id) || holders.has(id)));
  const copies = await copiesAmong(git, wanted, gained);

  const history: BaseHistory = {
    diverged: copies.size > 0 || missing.some(({ id }) => !neverMerged.has(id)),
    due: wanted.filter(({ id }) => neverMerged.has(id) && !copies.has(id)),
    merges: missing.filter(({ id, parents }) => parents.length > 1 && neverMerged.has(id)),
    delivered: new Map(),
    undone: [],
  };
  const lacked = new Map(wanted.map((commit) => [commit.id, commit]));
  const reverted = await revertedBy(git, gained);
  for (const task of landed) {
    const last = holderOf(task);
    if (!last || (neverMerged.has(last) && !copies.has(last))) continue;
    const commit = lacked.get(last);
    const holder = commit ? (copies.get(last) ?? (await reworkedIn(git, commit, gained))) : last;
    const isReverted = async (id: Sha) => reverted.has(id) || (await isBackedOut(git, id, gained));
    const isUndone = !holder || ((await isReverted(holder)) && !(await hasChange(git, baseTip, holder)));
    if (isUndone) history.undone.push(task);
    else history.delivered.set(task, commit ? holder : null);
  }
  return history;
}

/** Whether the change between two commits, applied to `holder`, leaves it as it is. */
async function isUnchangedBy(git: Git, holder: Sha, from: Sha, to: Sha): Promise<boolean> {
  const tree = await git.treeOf(holder);
  const applied = await applyChange(git, tree, from, to);
  return applied.conflicts.length === 0 && applied.tree === tree;
}

const hasChange = (git: Git, holder: Sha, commit: Sha): Promise<boolean> =>
  isUnchangedBy(git, holder, `${commit}^`, commit);

const planIn = ({ message }: LoggedCommit): string | undefined => /^Whilly-Plan: (.*)/m.exec(message)?.[1];

/** Neither a merge nor a landing. */
const isByHand = (commit: LoggedCommit): boolean => commit.parents.length === 1 && !planIn(commit);

const touching = (commits: LoggedCommit[], { paths }: LoggedCommit): LoggedCommit[] =>
  commits.filter((other) => paths.some((path) => other.paths.includes(path)));

/** For each commit that the person has rebased, picked or squashed, the commit of theirs that has its change. */
async function copiesAmong(git: Git, commits: LoggedCommit[], theirs: LoggedCommit[]): Promise<Map<Sha, Sha>> {
  // A squash's own message quotes the others, indented.

  const quoting = theirs
    .filter(({ message }) => message.includes("Whilly-Plan: "))
    .map(({ id, message }) => ({ id, text: squeezed(message) }));
  const copies = new Map<Sha, Sha>();
  let squash: Sha | undefined;
  for (const commit of commits.toReversed()) {
    let copy = squash ?? quoting.find(({ text }) => text.includes(squeezed(commit.message)))?.id;
    const ofThisPlan = theirs.filter((other) => [undefined, planIn(commit)].includes(planIn(other)));
    for (const { id } of copy ? [] : touching(ofThisPlan, commit).slice(0, MAX_TRIED)) {
      if (copy || !(await hasChange(git, id, commit.id))) continue;
      copy = id;
      const whole = await git.mergeTrees(id, commit.id);
      if (whole.conflicts.length === 0 && whole.tree === (await git.treeOf(id))) squash = id;
    }
    for (const { id } of copy ? [] : touching(theirs.filter(isByHand), commit).slice(0, MAX_TRIED))
      if (!copy && isMostly(await overlapOf(git, commit.id, id))) copy = id;
    if (copy) copies.set(commit.id, copy);
  }
  return copies;
}

interface Overlap {
  /** How many lines the one commit adds or removes. */
  lines: number;
  /** How many of those the other adds or removes too. */
  shared: number;
  /** Whether both make a file of one name. */
  sharesNewFile: boolean;
}

async function overlapOf(git: Git, commit: Sha, other: Sha): Promise<Overlap> {
  const [ours = [], theirs = []] = await Promise.all([commit, other].map((id) => git.changedFiles(`${id}^`, id)));
  const linesOf = (files: ChangedFile[]) =>
    files.flatMap(({ path, lines }) =>
      [...(lines?.added ?? []).map(({ text }) => `+${text}`), ...(lines?.removed ?? []).map((text) => `-${text}`)]
        .filter((text) => /[\p{L}\p{N}]/u.test(text))
        .map((text) => `${path}\0${text}`),
    );
  const lines = linesOf(ours);
  const others = new Set(linesOf(theirs));
  const shared = lines.filter((line) => others.has(line));
  const isAdded = (line: string) => line.includes("\0+");
  const made = new Set(theirs.flatMap(({ path, added }) => (added ? path : [])));
  return {
    lines: lines.length,
    // Two changes that only replace the same line have nothing in common.
    shared: shared.some(isAdded) || !lines.some(isAdded) ? shared.length : 0,
    sharesNewFile: ours.some(({ path, added }) => added && made.has(path)),
  };
}

/** A squash that the person has touched up. Less than this, two authors may come to by themselves. */
const isMostly = ({ lines, shared, sharesNewFile }: Overlap): boolean =>
  2 * shared >= lines && shared >= (sharesNewFile ? 1 : MIN_SHARED_LINES);

/** For a commit that the base once had: the person's commit that has some of its change, or their own version of it. */
async function reworkedIn(git: Git, commit: LoggedCommit, theirs: LoggedCommit[]): Promise<Sha | null> {
  for (const { id } of touching(theirs, commit).slice(0, MAX_TRIED)) {
    const { shared, sharesNewFile } = await overlapOf(git, commit.id, id);
    if (shared > 0 || sharesNewFile) return id;
  }
  return null;
}

/** Whether one of these commits says that it undoes something, and takes out all that this commit changed. */
async function isBackedOut(git: Git, commit: Sha, theirs: LoggedCommit[]): Promise<boolean> {
  const lacksIt = (holder: Sha) => isUnchangedBy(git, holder, commit, `${commit}^`);
  for (const { id } of theirs.filter((it) => isByHand(it) && SAYS_UNDO.test(it.message)).slice(0, MAX_TRIED)) {
    if ((await lacksIt(id)) && !(await lacksIt(`${id}^`))) return true;
  }
  return false;
}

/** The commits that `git revert` has undone among these, with all that a reverted merge brought in. */
async function revertedBy(git: Git, commits: LoggedCommit[]): Promise<Set<Sha>> {
  const reverted = new Set<Sha>();
  for (const [, commit = "", mainline] of commits.flatMap(({ message }) => [...message.matchAll(REVERTS)])) {
    reverted.add(commit);
    for (const { id } of mainline ? await git.log(commit, [mainline]) : []) reverted.add(id);
  }
  return reverted;
}
