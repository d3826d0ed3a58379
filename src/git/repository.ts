import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { UserError } from "../core/errors.ts";
import type { Sha } from "../core/events.ts";
import { KEPT_REFS } from "../core/names.ts";
import type { Git, Uncommitted } from "../ports/git.ts";
import { disk, FILE_TIME_GRAIN_MS } from "../system/disk.ts";
import { gitFolderOf, linkedGitFolder } from "../system/git-folder.ts";
import { changesIn } from "./changed-files.ts";
import { commitOperations } from "./commits.ts";
import { diffWith } from "./diff.ts";
import { ROOT_POINTER } from "./discover.ts";
import { gitVersion } from "./file-version.ts";
import { logOf, tasksNamedUnder } from "./history.ts";
import { commitLeftovers } from "./leftovers.ts";
import { followFolderRenames } from "./letter-case.ts";
import { refOf } from "./refs.ts";
import { asInput, entries, FROM_STDIN, gitRunner, line, type RunGit, remembered } from "./run.ts";
import { gitStatus } from "./status.ts";
import { treeOperations } from "./trees.ts";

import { worktreeOperations } from "./worktrees.ts";

/** What an agent reads by itself. Its local settings are left out, since they grant permissions. */
const INSTRUCTIONS = /(^|\/)((CLAUDE|AGENTS)(\.local|\.override)?\.md$|\.claude\/(rules|skills|agents|commands)\/)/;
const IN_CLAUDE_FOLDER = ["CLAUDE.md", "rules/", "skills/", "agents/", "commands/"];

/**
 * The repository whose checkout is at `root`. `env` is added to each git command's environment, and `atRoot` to that
 * of those which run there.
 */
export function openGit(root: string, env: Record<string, string> = {}, atRoot: Record<string, string> = {}): Git {
  const rootEnv = { ...env, ...atRoot };
  const here = gitRunner(rootEnv);
  const elsewhere = gitRunner(env);
  const git: RunGit = (folder, args, options) => (folder === root ? here : elsewhere)(folder, args, options);
  const commonFolder = async (folder: string) =>
    line(await git(folder, ["rev-parse", "--path-format=absolute", "--git-common-dir"], { allow: "any" }));
  const resolve = async (name: string) =>
    line(await git(root, ["rev-parse", "--quiet", "--verify", "--end-of-options", name], { allow: [1] })) || null;

  async function checkoutOf(branch: string): Promise<string | null> {
    const checkout = line(await git(root, ["for-each-ref", "--count=1", "--format=%(worktreepath)", refOf(branch)]));
    // For a checkout whose git folder is elsewhere, git names that folder.
    return checkout && checkout === linkedGitFolder(root) ? root : checkout || null;
  }

  async function textAt(commit: Sha, path: string): Promise<string | null> {
    const { code, out } = await git(root, ["cat-file", "blob", `${commit}:${path}`], { allow: "any" });
    return code === 0 ? out.replace(/^\uFEFF/, "") : null;
  }

  const treeOf = remembered(async (commit: Sha) => {
    const tree = await resolve(`${commit}^{tree}`);
    if (!tree) throw new Error(`git has no commit ${commit}`);
    return tree;
  });
  const mergeBase = remembered(async (first: Sha, ...others: Sha[]) => {
    if (others.includes(first)) return first;
    return line(await git(root, ["merge-base", first, ...others], { allow: [1] })) || null;
  });
  const wholeLog = remembered((tip: Sha, ...without: Sha[]) => logOf(git, root, tip, without));
  const changes = changesIn(git, root, treeOf);

  const tip = (branch: string | null) => resolve(`${refOf(branch)}^{commit}`);

  let lastHead: { usedAtMs: number; commit: Sha | null } | undefined;
  /** Whatever moves a checkout's HEAD takes a lock in its git folder, and so changes that folder's time. */
  async function head() {
    const usedAtMs = statSync(gitFolderOf(root), { throwIfNoEntry: false })?.mtimeMs;
    if (lastHead && lastHead.usedAtMs === usedAtMs) return lastHead.commit;
    const isSettled = usedAtMs !== undefined && Date.now() - usedAtMs > FILE_TIME_GRAIN_MS;
    const commit = await tip(null);
    lastHead = isSettled ? { usedAtMs, commit } : undefined;
    return commit;
  }

  let instructions: Promise<string[]> | undefined;

  async function findInstructions() {
    const ignored = entries(
      await git(root, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
    );
    return ignored
      .flatMap((path) => (basename(path) === ".claude" ? IN_CLAUDE_FOLDER.map((name) => path + name) : path))
      .filter((path) => INSTRUCTIONS.test(path));
  }

  async function claimOn(plan: string) {
    const common = await commonFolder(root);
    const file = join(common, "whilly", `${encodeURIComponent(plan)}.owner`);
    const owner = disk.read(file);
    const sibling = owner && owner !== root && existsSync(join(owner, ".whilly"));
    // A copy of a repository carries the original's claims along, but shares no branches with it.
    return { file, isOurs: owner === root, taken: Boolean(sibling) && (await commonFolder(owner ?? "")) === common };
  }

  return {
    ...worktreeOperations(root, git, { changes, treeOf }),
    tip,
    head,
    hasCommit: async (commit) => (await resolve(`${commit}^{commit}`)) !== null,
    treeOf,

    async currentBranch() {
      const ref = line(await git(root, ["symbolic-ref", "--quiet", "HEAD"], { allow: [1] }));
      return ref.replace(/^refs\/heads\//, "") || null;
    },

    mergeBase,
    mergeTrees: remembered(async (ours: Sha, theirs: Sha) => {
      const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
      const result = await git(root, args, { allow: [1] });
      const [tree, ...conflicts] = entries(result);
      // Exit code 1 means a conflict or a bad commit, and only a conflict prints a tree.
      if (!tree) throw new Error(`git merge-tree failed: ${result.err}`);
      return { tree, conflicts: result.code === 1 && conflicts.length === 0 ? ["(a renamed folder)"] : conflicts };
    }),

    changedFiles: changes.files,

    patchOf: async (commit) => (await diffWith(git, root, [`${commit}^`, commit])).patch,

    ...commitOperations(root, git, treeOf),
    ...treeOperations(root, git),

    async moveBranch(branch, to, from) {
      const checkout = await checkoutOf(branch);
      // An agent that has switched to the branch keeps its files and its commit.
      if (checkout && disk.read(join(linkedGitFolder(checkout) ?? checkout, ROOT_POINTER)) === root)
        await git(checkout, ["update-ref", "-m", "whilly", "--no-deref", "HEAD", "HEAD"]);
      else if (checkout) {
        throw new UserError(`${branch} is checked out in ${checkout}, so whilly cannot move it. Switch away from it.`);
      }
      await git(root, ["update-ref", "-m", "whilly", refOf(branch), to, from ?? ""]);
    },

    async deleteBranch(branch, at) {
      if (!(await checkoutOf(branch))) await git(root, ["update-ref", "-d", refOf(branch), at], { allow: "any" });
    },

    async fastForward(branch, to, from, spared, { hooks } = { hooks: true }) {
      const checkout = branch === null ? root : await checkoutOf(branch);
      if (!checkout) return void (await git(root, ["update-ref", "-m", "whilly merge", refOf(branch), to, from]));
      // git leaves a file alone whose entry in the index is already the new one.
      const { out } = await git(checkout, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]);
      const edited = out
        .split("\0")
        .flatMap((entry) => (spared && `${entry}/`.startsWith(` M ${spared}/`) ? entry.slice(3) : []));
      const stage = async (commit: Sha) => {
        const args = ["reset", "--quiet", commit, ...FROM_STDIN];
        return edited.length > 0 ? git(checkout, args, { input: asInput(edited), allow: "any" }) : null;
      };
      const staged = await stage(to);
      const args = ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", to];
      const { code, err } = staged?.code ? staged : await git(checkout, args, { allow: "any", hooks });
      if (code === 0) return followFolderRenames(git, checkout, from, to);
      await stage(from);
      const files = err.split("\n").filter((text) => text.startsWith("\t"));
      throw new UserError(
        files.length > 0
          ? `Merging would overwrite your uncommitted files:\n${files.join("\n")}\n` +
              "Nothing was changed. Commit, stash or move them, and merge again."
          : `git would not merge into ${checkout}, and nothing was changed:\n${err}`,
      );
    },

    async claim(plan) {
      const { file, taken } = await claimOn(plan);
      if (!taken) disk.write(file, root);
      return !taken;
    },

    hasClaimed: async (plan) => (await claimOn(plan)).isOurs,

    claimedElsewhere: async (plan) => (await claimOn(plan)).taken,

    async branches(prefix) {
      const format = "--format=%(refname:lstrip=2)%00%(objectname)%00%(worktreepath)%00";
      const rows = (await git(root, ["for-each-ref", format, refOf(prefix)])).out.split("\0\n").filter(Boolean);
      return rows.map((row) => {
        const [name = "", commit = "", checkout] = row.split("\0");
        return { name, commit, checkout: checkout || null };
      });
    },

    tasksUnder: (plan, commit) => tasksNamedUnder(root, plan, [commit]),

    log: (tip, without, plan) => (plan ? logOf(git, root, tip, without, plan) : wholeLog(tip, ...without)),

    forkPoint: async (branch, tip) =>
      (branch && line(await git(root, ["merge-base", "--fork-point", refOf(branch), tip], { allow: "any" }))) || null,

    textAt,

    committedText: (path) => textAt("HEAD", path),

    gitVersion: (path, last) => gitVersion(git, root, path, last),

    commitLeftovers: (folder, leftovers, message) => commitLeftovers(env, folder, leftovers, message),

    async keep(name, commit) {
      const ref = `${KEPT_REFS}${name}-${commit.slice(0, 7)}`;
      await git(root, ["update-ref", "-m", "whilly", ref, commit]);
      return ref;
    },

    async keptRefs() {
      const { out } = await git(root, ["for-each-ref", "--format=%(refname) %(objectname) %(subject)", KEPT_REFS]);
      const rows = [...out.matchAll(/^(\S+) (\w+) (.*)$/gm)];
      return rows.map(([, ref = "", commit = "", subject = ""]) => ({ ref, commit, subject }));
    },

    dropKept: async (ref) => void (await git(root, ["update-ref", "-d", ref])),

    async includedFiles() {
      if (!existsSync(join(root, ".worktreeinclude"))) return [];
      const args = ["ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from=.worktreeinclude"];
      return entries(await git(root, args)).filter((path) => !/^(\.whilly|whilly_logs)\//.test(path));
    },

    async localInstructions() {
      instructions ??= findInstructions();
      return (await instructions).filter((path) => existsSync(join(root, path)));
    },

    async checkoutStatus() {
      const { head, changes, ignored } = await gitStatus(git, root);
      return {
        head: head === "(initial)" ? null : head,
        uncommitted: [
          ...changes.map(({ path, untracked }): Uncommitted => ({ path, kind: untracked ? "untracked" : "changed" })),
          ...ignored.map((path): Uncommitted => ({ path, kind: "ignored" })),
        ],
      };
    },

    async uncommitted(paths) {
      if (paths.length === 0) return [];
      const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored", "--"];
      return entries(await git(root, [...args, ...paths])).map((entry) => entry.slice(3));
    },
  };
}
