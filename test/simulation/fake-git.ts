import assert from "node:assert";
import { UserError } from "../../src/core/errors.ts";
import { filesIn } from "./fake-disk.ts";

export const treeId = (content) => JSON.stringify(content, Object.keys(content).sort());

/** Just enough git: whole-file merges, and a tree's id is its content. `onMove` hears of every branch that moves. */
export function fakeGit(files, onMove) {
  const commits = new Map();
  const branches = new Map();
  const worktrees = new Map();

  const idOf = (commit) => (commit.endsWith("^") ? commits.get(commit.slice(0, -1)).parents[0] : commit);
  const contentOf = (commit) => commits.get(idOf(commit)).content;
  const differing = (a, b) => Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);
  const ancestors = (commit) => commits.get(commit).ancestors;

  function commitTree(tree, parents, message) {
    const id = `c${String(commits.size).padStart(4, "0")}`;
    const lineage = [...new Set([id, ...parents.map(idOf).flatMap(ancestors)])];
    commits.set(id, { tree, content: JSON.parse(tree), parents: parents.map(idOf), ancestors: lineage, message });
    return id;
  }

  function mergeBase(commit, ...others) {
    const theirs = new Set(others.flatMap(ancestors));
    return (
      ancestors(commit)
        .filter((id) => theirs.has(id))
        .sort()
        .at(-1) ?? null
    );
  }

  function mergeTrees(ours, theirs) {
    const [base, mine, other] = [contentOf(mergeBase(ours, theirs)), { ...contentOf(ours) }, contentOf(theirs)];
    const conflicts = [];
    for (const path of differing(base, other)) {
      if (mine[path] !== base[path] && mine[path] !== other[path]) {
        conflicts.push(path);
        mine[path] = `<<<<<<< ours\n${mine[path]}=======\n${other[path]}>>>>>>> theirs\n`;
      } else if (other[path] === undefined) delete mine[path];
      else mine[path] = other[path];
    }
    return { tree: treeId(mine), conflicts };
  }

  function fill(folder, content) {
    for (const path of Object.keys(filesIn(files, folder))) files.delete(`${folder}/${path}`);
    for (const [path, text] of Object.entries(content)) files.set(`${folder}/${path}`, text);
  }

  function advance(worktree, commit) {
    Object.assign(worktree, { head: commit, merging: null, conflicts: [] });
    if (worktree.branch) branches.set(worktree.branch, commit);
  }

  function moveBranch(branch, to, from) {
    assert.equal(branches.get(branch) ?? null, from, `${branch} was not where its mover thought`);
    branches.set(branch, to);
    onMove(branch, commits.get(to).tree, commits.get(from)?.tree);
  }

  const changedSince = (folder, commit) => differing(contentOf(commit), filesIn(files, folder));
  branches.set("main", commitTree(treeId({ README: "hello\n" }), [], "Start"));

  const git = {
    tip: (branch) => branches.get(branch ?? "main") ?? null,
    head: () => branches.get("main"),
    hasCommit: (commit) => commits.has(commit),
    treeOf: (commit) => commits.get(idOf(commit)).tree,
    patchOf: (commit) => `the patch of ${commit}`,
    currentBranch: () => "main",
    tasksUnder: (_, commit) =>
      new Set(ancestors(commit).flatMap((id) => /^Whilly-Task: (.*)/m.exec(commits.get(id).message)?.[1] ?? [])),
    committedText: () => null,
    textAt: () => null,
    forkPoint: () => null,
    log: (tip, without) =>
      ancestors(tip)
        .filter((id) => !without.flatMap(ancestors).includes(id))
        .sort()
        .map((id) => {
          const { parents, message, content } = commits.get(id);
          return { id, parents, message, paths: differing(parents[0] ? contentOf(parents[0]) : {}, content) };
        }),
    keep: (name) => name,
    signs: () => false,
    hooks: () => ({ preCommit: null, commitMsg: null }),
    subjects: () => [],
    localInstructions: () => [],
    followMove: () => {},
    graft: (tree, from, paths) =>
      treeId({ ...JSON.parse(tree), ...Object.fromEntries(paths.map((path) => [path, JSON.parse(from)[path]])) }),
    claim: () => true,
    hasClaimed: () => false,
    checkoutStatus: () => ({ head: branches.get("main") ?? null, uncommitted: [] }),
    untracked: () => [],
    markPrepared: () => {},
    preparedFor: () => null,
    markInstalled: () => {},
    leftovers: () => ({ files: [], commits: [], obstacle: null }),
    isOn: (folder, branch) => worktrees.get(folder)?.branch === branch,
    unpushedLinks: () => [],
    includedFiles: () => [],
    uncommitted: () => [],
    mergeBase,
    mergeTrees,
    commitTree,
    moveBranch,
    fastForward(branch, to, from) {
      if (branches.get(branch) !== from) throw new UserError("git would not merge, and nothing was changed.");
      moveBranch(branch, to, from);
    },
    deleteBranch: (branch, at) => void (branches.get(branch) === at && branches.delete(branch)),
    changedSince: (folder, commit) => changedSince(folder, commit).filter((path) => path in contentOf(commit)),
    changedFiles: (from, to) =>
      differing(contentOf(from), contentOf(to)).map((path) => ({
        path,
        added: !(path in contentOf(from)),
        deleted: !(path in contentOf(to)),
        lines: {
          added: (contentOf(to)[path]?.split("\n") ?? []).map((text, number) => ({ text, number })),
          removed: [],
        },
      })),
    restore: (_, paths) => assert.deepEqual(paths, []),

    status(folder) {
      const worktree = worktrees.get(folder);
      if (!worktree) return null;
      const tracked = contentOf(worktree.head);
      const changes = changedSince(folder, worktree.head).map((path) => ({
        path,
        untracked: !(path in tracked),
        unstaged: true,
      }));
      const unresolved = worktree.conflicts.filter((path) => files.get(`${folder}/${path}`)?.includes("<<<<<<<"));
      return {
        branch: worktree.branch,
        head: worktree.head,
        merging: worktree.merging,
        changes,
        unresolved,
        ignored: [],
      };
    },
    addWorktree(folder, branch, at) {
      if (worktrees.has(folder)) return;
      worktrees.set(folder, { branch });
      advance(worktrees.get(folder), branches.get(branch) ?? at);
      fill(folder, contentOf(worktrees.get(folder).head));
    },
    removeWorktree(folder) {
      worktrees.delete(folder);
      fill(folder, {});
    },
    attachHead: (folder, _branch, at) => git.reset(folder, at),
    reset(folder, commit) {
      advance(worktrees.get(folder), commit);
      fill(folder, contentOf(commit));
    },
    commit(folder, { add, message }) {
      const worktree = worktrees.get(folder);
      const added = add.map((path) => [path, files.get(`${folder}/${path}`)]);
      const tree = treeId({ ...contentOf(worktree.head), ...Object.fromEntries(added) });
      const parents = [worktree.head, ...(worktree.merging ? [worktree.merging] : [])];
      if (parents.length > 1 || tree !== git.treeOf(worktree.head))
        advance(worktree, commitTree(tree, parents, message));
      return { commit: worktree.head, tree };
    },
    merge(folder, commit) {
      const worktree = worktrees.get(folder);
      if (worktree.merging || ancestors(worktree.head).includes(commit)) return worktree.conflicts;
      const { tree, conflicts } = mergeTrees(worktree.head, commit);
      fill(folder, JSON.parse(tree));
      if (conflicts.length > 0) Object.assign(worktree, { merging: commit, conflicts });
      else if (ancestors(commit).includes(worktree.head)) advance(worktree, commit);
      else advance(worktree, commitTree(tree, [worktree.head, commit], "Merge"));
      return conflicts;
    },
  };
  const log = (branch) => ancestors(branches.get(branch)).map((id) => commits.get(id).message);
  return { git, log, commits, contentAt: (branch) => contentOf(branches.get(branch)), worktrees };
}
