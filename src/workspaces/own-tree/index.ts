import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "../../api/git.ts";
import type { OwnTree } from "../../api/world.ts";
import { makeOwnGitState, ownGitVariables } from "../../git/own-state.ts";
import { disk } from "../../system/disk.ts";
import { repointLinks } from "./links.ts";
import { activePython, type Python } from "./python.ts";
import { LOCAL_FOLDER, Redirection } from "./redirection.ts";
import { isSharedBuildFolder, redirectedVariables } from "./variables.ts";

/** For the checkout at `root`, as this process's environment sees it. A workspace that is the checkout needs nothing. */
export function ownTree(root: string, git: Pick<Git, "untracked">): OwnTree {
  let probed: Promise<Python | null> | undefined;
  let python: Python | null = null;

  return {
    async equip(folder) {
      if (folder === root) return;
      probed ??= activePython(root);
      [python] = await Promise.all([probed, makeOwnGitState(folder)]);
      const rules = join(folder, LOCAL_FOLDER, ".gitignore");
      const isNeeded = python || Object.entries(process.env).some(isSharedBuildFolder);
      if (isNeeded && !existsSync(rules)) disk.write(rules, "*\n");
      const redirection = new Redirection(root, folder);
      await python?.layOver(redirection.venv, redirection);
    },

    async repoint(folder) {
      if (folder === root) return null;
      const redirection = new Redirection(root, folder);
      const obstacle = await repointLinks(redirection, await git.untracked(folder));
      return obstacle ?? python?.staleInstall(redirection) ?? null;
    },

    variables(folder) {
      if (folder === root) return {};
      const redirection = new Redirection(root, folder);
      const variables = redirectedVariables(process.env, redirection);
      const { PATH = process.env.PATH ?? "" } = variables;
      const withPython = { PATH, ...python?.variables(PATH, redirection) };
      return { ...variables, ...withPython, ...ownGitVariables(folder, withPython.PATH) };
    },
  };
}
