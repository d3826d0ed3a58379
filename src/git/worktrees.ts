import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import * as z from "zod";
import { assertDefined, UserError } from "../core/errors.ts";
import type { Git } from "../ports/git.ts";
import { orMissing } from "../system/disk.ts";
import { isRepository, linkedGitFolder } from "../system/git-folder.ts";
import { readJson } from "../system/json.ts";
import type { Changes } from "./changed-files.ts";
import { confine, renew } from "./confined/confine.ts";
import { confinedAround, readHead, stateFolderOf, termsOf } from "./confined/layout.ts";
import { unresolvedAmong } from "./conflicts.ts";
import { ROOT_POINTER } from "./discover.ts";
import { leftoversIn, preparedFile } from "./leftovers.ts";
import { CaseRenames, followIndex, stageRenames } from "./letter-case.ts";
import { copyIfThere, remakeOwnGitState, takeAsStored } from "./own-state.ts";
import { refOf } from "./refs.ts";
import { asInput, entries, FROM_STDIN, line, type RunGit, type TreeOf } from "./run.ts";
import { gitStatus } from "./status.ts";
import { Installed, namesItself, untracked } from "./untracked.ts";

type Operations = Pick<
  Git,
  | "worktrees"
  | "status"
  | "untrackedFolders"
  | "untracked"
  | "markPrepared"
  | "preparedFor"
  | "leftovers"
  | "markInstalled"
  | "namesItself"
  | "isOn"
  | "unpushedLinks"
  | "addWorktree"
  | "removeWorktree"
  | "attachHead"
  | "commit"
  | "restore"
  | "changedSince"
  | "merge"
  | "reset"
  | "followMove"
>;

export function worktreeOperations(
  root: string,
  git: RunGit,
  { changes, treeOf }: { changes: Changes; treeOf: TreeOf },
): Operations {
  // Two `git worktree` commands at once can trip over each other's half-made files.
  const inTurn = pLimit(1);
  const worktree = (args: string[], allow: number[] = []) => inTurn(() => git(root, ["worktree", ...args], { allow }));

  const installed = new Map<string, Installed>();

  const inGitFolder = (folder: string, name: string) => {
    const gitFolder = linkedGitFolder(folder);
    return gitFolder && orMissing(() => readFileSync(join(gitFolder, name), "utf8"));
  };
  const isLinked = (folder: string) => inGitFolder(folder, "HEAD") !== null;

  let hasAttributes: Promise<boolean> | undefined;

  /** For right after a checkout, when no difference is anybody's work. */
  async function settle(folder: string) {
    await followIndex(git, folder);
    hasAttributes ??= git(folder, ["ls-files", "-z"]).then((all) =>
      entries(all).some((path) => basename(path) === ".gitattributes"),
    );
    if (!(await hasAttributes)) return;
    const args = ["diff", "--name-only", "--no-ext-diff", "--ignore-submodules", "--diff-filter=M", "-z"];
    const paths = entries(await git(folder, args));
    if (paths.length > 0) await takeAsStored(git, folder, paths);
  }

  async function add(folder: string, branch: string | null, at: string) {
    // A new branch is made from a SHA, so no upstream is written to the config. An old one is kept.
    const fresh = branch && (await worktree(["add", "--quiet", "--no-checkout", "-b", branch, folder, at], [128, 255]));
    if (fresh && fresh.code === 0) return;
    const args = ["add", "--quiet", "--no-checkout", ...(branch ? [folder, branch] : ["--detach", folder, at])];
    if ((await worktree(args, [128])).code === 0) return;
    // git still lists a worktree whose folder was deleted. `prune` would also drop the user's unmounted ones.
    await worktree(["remove", "--force", folder], [128]);
    await worktree(args);
  }

  return {
    async worktrees() {
      const records = (await worktree(["list", "--porcelain", "-z"])).out.split("\0\0").filter(Boolean);
      return records.map((record) => {
        const lines = record.split("\0");
        const field = (start: string) => lines.find((text) => text.startsWith(start))?.slice(start.length) ?? null;
        return {
          path: field("worktree ") ?? "",
          branch: field("branch refs/heads/"),
          head: field("HEAD ") ?? "",
          locked: field("locked") !== null,
        };
      });
    },

    isOn: async (folder, branch) =>
      inGitFolder(folder, ROOT_POINTER) === root && readHead(folder, "HEAD") === `ref: ${refOf(branch)}\n`,

    async status(folder) {
      if (inGitFolder(folder, ROOT_POINTER) !== root) return null;

      const merging = readHead(folder, "MERGE_HEAD")?.trim() ?? null;
      const [{ conflicts, ...status }, renames] = await Promise.all([
        gitStatus(git, folder),
        CaseRenames.in(git, folder),
      ]);
      const changes = renames.among(status.changes);
      return { ...status, changes, merging, unresolved: await unresolvedAmong(git, folder, conflicts) };
    },

    untracked: (folder) => untracked(git, folder),

    markPrepared: async (folder, words) => writeFileSync(preparedFile(folder), JSON.stringify(words)),

    preparedFor: async (folder) => readJson(preparedFile(folder), z.array(z.array(z.string()))) ?? null,

    leftovers: (folder, terms) => leftoversIn(git, folder, terms),

    markInstalled: async (folder, paths) => void installed.set(folder, await Installed.in(folder, paths)),

    async untrackedFolders(folder) {
      const listing = await git(folder, ["ls-files", "-z", "--others", "--directory", "--exclude-standard"]);
      return entries(listing).filter((path) => path.endsWith("/"));
    },

    async unpushedLinks(folder, base, commit) {
      const unpushed: string[] = [];
      for (const { mode, id: target, path } of await changes.paths(base, commit)) {
        if (mode !== "160000" || !isRepository(join(folder, path))) continue;
        const own = await git(join(folder, path), ["rev-list", "-1", target, "--not", "--remotes"], { allow: "any" });
        if (own.out) unpushed.push(path);
      }
      return unpushed;
    },

    async addWorktree(folder, branch, at, beforeCheckout) {
      // A kill can leave a folder with nothing in it but the pointer.
      if (`${orMissing(() => readdirSync(folder))}` === ".git" && linkedGitFolder(folder) && !isLinked(folder))
        rmSync(join(folder, ".git"));
      if ((orMissing(() => readdirSync(folder)) ?? []).length === 0) await add(folder, branch, at);
      else if (!isLinked(folder)) await worktree(["repair", folder], [1, 128]);
      const gitFolder = linkedGitFolder(folder);
      if (!gitFolder || !isLinked(folder)) {
        throw new UserError(`${folder} holds files but is no longer a worktree of this repository. Move it aside.`);
      }
      const servedRoot = inGitFolder(folder, ROOT_POINTER);
      if (servedRoot && servedRoot !== root && [".git", ".whilly"].some((name) => existsSync(join(servedRoot, name)))) {
        throw new UserError(
          `${folder} belongs to ${servedRoot}, of which this is a copy. Delete .whilly in the copy to start afresh.`,
        );
      }
      // With no index the files were never checked out, so there is no work here for a reset to lose.
      if (!existsSync(join(stateFolderOf(folder) ?? gitFolder, "index"))) {
        // git-crypt looks for its keys in each worktree's own git folder.
        copyIfThere(join(gitFolder, "..", "..", "git-crypt"), join(gitFolder, "git-crypt"));
        await beforeCheckout?.();
        await git(folder, ["read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"]);
        await settle(folder);
      }
      writeFileSync(join(gitFolder, ROOT_POINTER), root);
    },

    async followMove(folders) {
      // Those of a repository that has only been copied are still the original's.
      for (const folder of folders.filter((each) => linkedGitFolder(each) && !isLinked(each))) {
        await worktree(["repair", folder], [1, 128]);
        if (!isLinked(folder)) continue;
        await remakeOwnGitState(folder);
        const confined = confinedAround(folder);
        if (confined) await confine(folder, termsOf(confined));
        writeFileSync(join(assertDefined(linkedGitFolder(folder)), ROOT_POINTER), root);
      }
    },

    async removeWorktree(folder) {
      installed.delete(folder);
      await worktree(["remove", "--force", folder], existsSync(folder) ? [] : [128]);
    },

    namesItself,

    async attachHead(folder, branch, at) {
      await git(folder, [
        "switch",
        "--quiet",
        "--no-recurse-submodules",
        "--force-create",
        branch,
        ...(at ? [at] : []),
      ]);
      if (at) await followIndex(git, folder);
    },

    async commit(folder, { base, status: { head, merging, changes: uncommitted }, message, ...paths }) {
      const isPinned = ({ path }: { path: string }) =>
        paths.pin.some((it) => `${path}/`.startsWith(it.replace(/\/?$/, "/")));
      const needsPin = merging || [...uncommitted, ...(await changes.paths(base, head))].some(isPinned);
      if (!needsPin && uncommitted.length === 0) return { commit: head, tree: await treeOf(head) };
      const { add, pin } = await stageRenames(git, folder, { ...paths, pin: needsPin ? paths.pin : [] });
      const stage = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
      if (add.length > 0) await git(folder, stage, { input: asInput(add) });
      if (pin.length > 0) await git(folder, ["reset", "--quiet", base, ...FROM_STDIN], { input: asInput(pin) });
      const tree = line(await git(folder, ["write-tree"]));
      if (tree === (await treeOf(head)) && !merging) return { commit: head, tree };
      await git(folder, ["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--file=-"], { input: message });
      const [commit = "", itsTree = ""] = line(await git(folder, ["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n");
      treeOf.learn([commit], itsTree);
      return { commit, tree: itsTree };
    },

    async restore(folder, paths, commit = "HEAD") {
      const args = ["restore", "--quiet", `--source=${commit}`, "--staged", "--worktree", ...FROM_STDIN];
      if (paths.length === 0) return;
      await git(folder, args, { input: asInput(paths) });
      await followIndex(git, folder, paths);
    },

    changedSince: async (folder, commit) =>
      entries(await git(folder, ["diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", commit, "--"])),

    async merge(folder, commit) {
      if (readHead(folder, "MERGE_HEAD") === null) {
        const flags = ["--quiet", "--ff", "--no-edit", "--no-gpg-sign", "--no-autostash", "--no-verify-signatures"];
        const args = ["merge", ...flags, "-m", "Merge the work that has landed meanwhile", commit];
        const { code } = await git(folder, args, { allow: [1] });
        await followIndex(git, folder);
        if (code === 0) return [];
      }
      return entries(await git(folder, ["diff", "--name-only", "--diff-filter=U", "-z"]));
    },

    async reset(folder, commit, { warm } = { warm: false }) {
      const confined = confinedAround(folder);
      if (confined) await renew(confined);
      const known = warm && installed.get(folder);
      // A checkout passes over a file that the index has been told to overlook.
      if (entries(await git(folder, ["ls-files", "-z", "-v"])).some((entry) => /^[a-zS] /.test(entry)))
        await git(folder, ["read-tree", "--empty"]);
      await git(folder, ["checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit]);
      await settle(folder);
      const isWarm = known && (await known.restore(folder, await untracked(git, folder)));
      if (isWarm) return true;
      installed.delete(folder);
      await git(folder, ["clean", "--quiet", "-ffdx"]);
      return false;
    },
  };
}
