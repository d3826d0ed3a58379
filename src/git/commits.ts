import { resolve } from "node:path";
import type { Sha } from "../core/events.ts";
import { oneLine, shorten } from "../core/text.ts";
import type { Git } from "../ports/git.ts";
import { SignerFailed } from "../ports/git.ts";
import { findProgram } from "../system/exec.ts";
import type { RunGit } from "./run.ts";
import { entries, line, remembered, type TreeOf } from "./run.ts";

/** A signer may wait for a passphrase or a touch that nobody is there to give. */
const SIGNER_TIMEOUT_MS = 30_000;

const STYLE_SAMPLE = 20;

type Operations = Pick<Git, "commitTree" | "signs" | "unsigned" | "hooks" | "subjects">;

/** Makes commits, and tells how the repository wants them made. */
export function commitOperations(root: string, git: RunGit, treeOf: TreeOf): Operations {
  let hooksFolder: string | undefined;

  async function authorOf(commit: Sha): Promise<Record<string, string>> {
    const args = ["log", "-1", "-z", "--no-show-signature", "--format=%an%x00%ae%x00%aI", commit, "--"];
    const [name = "", email = "", date = ""] = (await git(root, args)).out.split("\0");
    return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
  }

  return {
    async commitTree(tree, parents, message, { sign = false, like } = {}) {
      const args = [tree, ...parents.flatMap((parent) => ["-p", parent])];
      const given = { input: message, env: like ? await authorOf(like) : {} };
      if (!sign) {
        const commit = line(await git(root, ["commit-tree", ...args], given));
        treeOf.learn([commit], tree);
        return commit;
      }
      const signed = await git(root, ["commit-tree", "-S", ...args], {
        ...given,
        allow: "any",
        timeoutMs: SIGNER_TIMEOUT_MS,
      });
      if (signed.code !== 0) throw new SignerFailed(shorten(oneLine(signed.err), 200));
      return line(signed);
    },

    signs: async () =>
      line(await git(root, ["config", "--type=bool", "--get", "commit.gpgSign"], { allow: "any" })) === "true",

    async unsigned(tip, base) {
      const commits = entries(await git(root, ["rev-list", "--header", tip, "--not", base, "--"]));
      return commits.flatMap((text) => (/^gpgsig/m.test(text.split("\n\n", 1)[0] ?? "") ? [] : text.split("\n", 1)));
    },

    async hooks() {
      hooksFolder ??= resolve(root, line(await git(root, ["rev-parse", "--git-path", "hooks"], { hooks: true })));
      const hook = (name: string) => findProgram(`./${name}`, hooksFolder ?? root);
      return { preCommit: hook("pre-commit"), commitMsg: hook("commit-msg") };
    },

    subjects: remembered(async (tip: Sha) =>
      entries(
        await git(root, [
          "log",
          "-z",
          `-${STYLE_SAMPLE}`,
          "--no-merges",
          "--no-show-signature",
          "--format=%s",
          tip,
          "--",
        ]),
      ),
    ),
  };
}
