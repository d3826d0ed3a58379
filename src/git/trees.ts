import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Sha } from "../core/events.ts";
import type { Git } from "../ports/git.ts";
import { inTemporaryFolder } from "../system/disk.ts";
import { gitFolderOf } from "../system/git-folder.ts";
import type { RunGit } from "./run.ts";
import { asInput, entries, line } from "./run.ts";

type Operations = Pick<Git, "filesUnder" | "graft" | "editTree">;

/** Makes one tree from another, with no checkout and on an index of its own. */
export function treeOperations(root: string, git: RunGit): Operations {
  const withIndex = (tree: Sha, change: (env: Record<string, string>, scratch: string) => Promise<unknown>) =>
    inTemporaryFolder("tree", async (scratch) => {
      const env = { GIT_INDEX_FILE: join(scratch, "index") };
      await git(root, ["read-tree", "--no-sparse-checkout", tree], { env });
      await change(env, scratch);
      return line(await git(root, ["write-tree"], { env }));
    });

  const listing = async (tree: Sha, paths: string[]) =>
    entries(await git(root, ["ls-tree", "-r", "-z", tree, "--", ...paths], { allow: "any" }));

  const filesUnder: Git["filesUnder"] = async (tree, path) =>
    (await listing(tree, [path])).flatMap((entry) => /^100\d+ [^\t]*\t(.*)/s.exec(entry)?.[1] ?? []);

  return {
    filesUnder,

    async graft(tree, from, paths) {
      if (paths.length === 0) return tree;
      const [old, wanted] = await Promise.all([listing(tree, paths), listing(from, paths)]);
      // An entry with the mode 0 is taken out.
      const input = asInput([...old.map((entry) => entry.replace(/^\d+/, "0")), ...wanted]);
      return withIndex(tree, (env) => git(root, ["update-index", "--replace", "-z", "--index-info"], { env, input }));
    },

    async editTree(tree, path, edit) {
      const input = asInput(await filesUnder(tree, path));
      if (!input) return tree;
      return withIndex(tree, async (index, scratch) => {
        const folder = join(scratch, "files");
        mkdirSync(folder);
        const env = { ...index, GIT_DIR: gitFolderOf(root), GIT_WORK_TREE: folder };
        await git(folder, ["checkout-index", "-z", "--stdin"], { env, input });
        edit(folder);
        await git(folder, ["update-index", "-z", "--stdin"], { env, input });
      });
    },
  };
}
