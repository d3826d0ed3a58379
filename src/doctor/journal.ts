import { ownFiles } from "../config/places.ts";
import type { Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { statusOf, taskOf } from "../core/queries.ts";
import type { PlanState, State, WorkspaceState } from "../core/state.ts";
import { isLanded } from "../core/task.ts";
import { count, listed, shellWord } from "../core/text.ts";
import { commitsOutside, tasksNamedUnder } from "../git/history.ts";
import { openPrivateGit } from "../git/private.ts";
import { openGit } from "../git/repository.ts";
import { NewerJournal } from "../journal/database.ts";
import { networkDiskFault } from "../journal/local-disk.ts";
import { readState } from "../journal/reader.ts";
import type { Branch, Git } from "../ports/git.ts";
import { disk } from "../system/disk.ts";
import { realPath } from "../workspaces/orphans.ts";
import { type DoctorContext, gitWorks, isPrivate } from "./context.ts";
import { type Finding, finding, ok, typed, warning } from "./note.ts";

/** Holds what the journal believes against what git has. */
export async function examineJournal(context: DoctorContext): Promise<Finding[]> {
  const { root, state, locked } = context;
  const onNetwork = networkDiskFault(root);
  if (onNetwork) return [finding("network_disk", onNetwork.text, onNetwork.fix)];
  if (state instanceof Error) return [unreadable(root, state)];
  if (isPrivate(context)) return examinePrivate(root, state);
  if (!gitWorks(context)) return [];
  if (state.seq === 0) return [ok("journal", "Nothing has run here yet")];
  let notes = await compare(root, state);
  // A controller changes git and the journal one after the other, so only what holds a second time is wrong.
  if (locked && notes.length > 0) {
    const again = new Set((await compare(root, readState(root))).map(({ text }) => text));
    notes = notes.filter(({ text }) => again.has(text));
  }
  return notes.length > 0 ? notes : [ok("journal", `It agrees with git on ${count(state.plans.size, "plan")}`)];
}

/** Nobody but whilly moves the private repository's branches, so what can go wrong is in the folders. */
async function examinePrivate(root: string, state: State): Promise<Finding[]> {
  const git = openPrivateGit(root);
  const all = await git.branches("whilly/").catch(() => null);
  if (!all) {
    const text = ".whilly/git, which holds the tasks' history, is gone or damaged. Your own files are untouched.";
    return [
      finding("history_damaged", text, `mv ${typed(ownFiles(root).own)} ${typed(`${ownFiles(root).own}-damaged`)}`),
    ];
  }
  const branches = new Map(all.map((branch) => [branch.name, branch]));
  const notes = [...state.plans.values()]
    .filter(({ ahead }) => ahead)
    .map(({ plan, path }) =>
      warning("not_written_back", `${path} has landed work that is not in your folder.`, `whilly merge --plan ${plan}`),
    );
  for (const workspace of state.workspaces.values()) notes.push(...(await missing(git, state, workspace, branches)));
  return notes.length > 0 ? notes : [ok("journal", "All that is done is in your folder")];
}

function unreadable(root: string, error: Error): Finding {
  const { message } = error;
  if (error instanceof NewerJournal) return finding("journal_too_new", message, "whilly --version");
  const { journal } = ownFiles(root);
  const aside = typed(`${journal.replace(/journal\.db$/, "damaged")}-${Date.now()}`);
  return finding("journal_damaged", message, `mkdir ${aside} && mv ${typed(journal)}* ${aside}`);
}

async function compare(root: string, state: State): Promise<Finding[]> {
  const git = openGit(root);
  const branches = new Map((await git.branches("whilly/")).map((branch) => [branch.name, branch]));
  const notes: Finding[] = [];
  for (const plan of state.plans.values()) {
    const landed = branches.get(landedBranch(plan.plan));
    const baseTip = await git.tip(plan.base);
    const tips = [landed?.commit, baseTip].flatMap((tip) => tip ?? []);
    const ofBranch = landed ? await moved(git, plan, landed, baseTip) : await deleted(root, state, plan, tips);
    // Putting a deleted branch back brings its tasks back with it.
    const restorable = !landed && ofBranch.length > 0 && plan.tip && (await git.hasCommit(plan.tip)) ? [plan.tip] : [];
    notes.push(...ofBranch, ...(await lostTasks(root, plan, [...tips, ...restorable])));
    if (!baseTip && plan.ahead && landed) {
      const text = `${plan.base}, which ${plan.path} merges into, is gone. Merge where you want the work.`;
      notes.push(finding("base_gone", text, `git merge ${landed.name}`));
    }
  }
  for (const workspace of state.workspaces.values()) notes.push(...(await missing(git, state, workspace, branches)));
  return notes;
}

/** With nothing unmerged and no task under way, the branch is not missed: the next run makes it again. */
async function deleted(root: string, state: State, plan: PlanState, tips: Sha[]): Promise<Finding[]> {
  if (!plan.tip) return [];
  const branch = landedBranch(plan.plan);
  const lost = (await commitsOutside(root, [plan.tip], tips)).get(plan.tip);
  const underWay = [...state.workspaces.values()].some((it) => it.plan === plan.plan && taskOf(state, it)?.execution);
  if (!(plan.ahead && lost) && !underWay) return [];
  const fix = lost?.exists === false ? `whilly resume --plan ${plan.plan}` : `git branch ${branch} ${plan.tip}`;
  return [finding("landed_deleted", `${branch} has been deleted, and ${plan.path} still needs it.`, fix)];
}

async function moved(git: Git, plan: PlanState, landed: Branch, baseTip: Sha | null): Promise<Finding[]> {
  const { name, commit, checkout } = landed;
  const notes: Finding[] = [];
  if (checkout) {
    const fix = `git -C ${shellWord(checkout)} switch ${plan.base ? shellWord(plan.base) : "--detach"}`;
    notes.push(finding("landed_checked_out", `${name} is checked out in ${checkout}, so nothing can land on it.`, fix));
  }
  const proposed = [...plan.tasks.values()].some(({ proposal }) => proposal?.commit === commit);
  if (!plan.tip || commit === plan.tip || proposed) return notes;
  const inBase = baseTip !== null && (await git.mergeBase(commit, baseTip)) === commit;
  if (inBase && !plan.ahead) return notes;
  const exists = await git.hasCommit(plan.tip);
  const text = `${name} is at ${commit.slice(0, 10)}, but whilly left it at ${plan.tip.slice(0, 10)}.`;
  // Moved back, it has lost work. Moved on or rebased, it only lacks the checks, which a merge runs.
  const movedBack = exists && (await git.mergeBase(plan.tip, commit)) === commit;
  const advice = movedBack ? "It has lost commits." : "A merge checks the commits that whilly did not land.";
  const fix = movedBack ? `git branch -f ${name} ${plan.tip}` : `whilly merge --plan ${plan.plan}`;
  return [...notes, finding("landed_moved", `${text} ${advice}`, fix)];
}

async function lostTasks(root: string, plan: PlanState, tips: Sha[]): Promise<Finding[]> {
  const landed = [...plan.tasks.values()].flatMap((task) =>
    task.landing?.commit && !task.landing.inFolder && isLanded(statusOf(task))
      ? { id: task.task, status: statusOf(task), commit: task.landing.commit }
      : [],
  );
  const outside = await commitsOutside(
    root,
    landed.map(({ commit }) => commit),
    tips,
  );
  if (outside.size === 0) return [];
  const rewritten = await tasksNamedUnder(root, plan.plan, tips);
  const lost = landed.filter(({ id, commit }) => outside.has(commit) && !rewritten.has(id));
  const where = `${landedBranch(plan.plan)} or ${plan.base ?? "HEAD"}`;
  const notes = lost
    .filter(({ status }) => status === "done")
    .map(({ id, commit }) => {
      const text = `${id} is done, but its commit ${commit.slice(0, 10)}`;
      const rerun = `whilly rerun ${shellWord(id)} --plan ${plan.plan}`;
      return outside.get(commit)?.exists
        ? finding(
            "commit_not_landed",
            `${text} is not on ${where}. Pick it onto your branch, or: ${rerun}`,
            `git cherry-pick ${commit}`,
          )
        : finding("commit_missing", `${text} is no longer in the repository.`, rerun);
    });
  // Once it is merged the history is the user's, who may well have squashed it.
  const merged = lost.filter(({ status }) => status === "merged").map(({ id }) => id);
  if (merged.length === 0) return notes;
  const text = `No commit on ${where} is that of the merged ${listed(merged)}. That is fine if you squashed them.`;
  return [...notes, warning("merged_rewritten", text, `git reflog ${shellWord(plan.base ?? "HEAD")}`)];
}

async function missing(git: Git, state: State, workspace: WorkspaceState, branches: Map<string, Branch>) {
  const { path, branch, ready, plan } = workspace;
  const task = taskOf(state, workspace);
  if (!task || !branch || !ready || isLanded(statusOf(task))) return [];
  const hasFiles = disk.list(path).length > 0;
  const again = task.execution ? `whilly resume --plan ${plan}` : `whilly rerun ${shellWord(task.task)} --plan ${plan}`;
  if (!branches.has(branch)) {
    // With both gone from a task that has ended, someone has discarded its work, as `whilly clean` shows how to.
    if (!hasFiles && !task.execution) return [];
    // From its base, the files in the worktree show as the whole of the change.
    const fix = hasFiles ? `git update-ref refs/heads/${branch} ${workspace.base}` : again;
    return [finding("task_branch_missing", `${task.task}'s branch ${branch} is gone.`, fix)];
  }
  if (!hasFiles) {
    const text = `${task.task}'s worktree ${path} is gone. What was committed is on ${branch}, and it is made again from that.`;
    return [finding("worktree_missing", text, again)];
  }
  if (await git.status(path).catch(() => null)) return [];
  const text = `${task.task}'s folder ${path} is no longer a worktree of this repository.`;
  const repairable = (await git.worktrees()).some((worktree) => worktree.path === realPath(path));
  const aside = `mv ${shellWord(path)} ${shellWord(`${path}.aside`)} && ${again}`;
  return [finding("worktree_broken", text, repairable ? "git worktree repair" : aside)];
}
