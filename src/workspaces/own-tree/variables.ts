import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { isInside } from "../../config/places.ts";
import { orUnreadable } from "../../system/disk.ts";
import { LOCAL_FOLDER, type Redirection } from "./redirection.ts";

const BUILD_FOLDER = /(^|_)(TARGET|BUILD|OUT|OUTPUT|OBJ|DIST)_?(DIR|PATH|ROOT)$|^(UV_PROJECT_ENVIRONMENT|GOBIN)$/;

/** These say where the person's own settings, logins and sockets are, or are set for each pane. */
const PERSONAL =
  /^(HOME|SHELL|PWD|OLDPWD|_|TMPDIR|CODEX_HOME|CLAUDE_CONFIG_DIR|(WHILLY|XDG|TMUX|SSH|GIT|GH|OPENCODE)(_\w+)?)$/;

/** A build folder that every checkout would share, so that one task's build could pass for another's. */
export const isSharedBuildFolder = ([name, value = ""]: [string, string | undefined]): boolean =>
  BUILD_FOLDER.test(name) && (isAbsolute(value) || value.startsWith("../"));

/** The variables that lead to the person's checkout or to a shared build folder, as the workspace is to have them. */
export function redirectedVariables(env: NodeJS.ProcessEnv, redirection: Redirection): Record<string, string> {
  const { root, folder } = redirection;
  // In a repository of the home folder, the person's tools lie among the project's files.
  const holdsHome = isInside(root, env.HOME ?? "/");
  const turn = (part: string) => {
    const turned = redirection.path(part);
    const isFile = () => orUnreadable(() => statSync(part).isFile());
    // A file that only the checkout has, such as a key, is none of the code under test.
    return turned !== part && !existsSync(turned) && (holdsHome || isFile()) ? part : turned;
  };
  const entries = Object.entries(env).flatMap(([name, value = ""]) => {
    if (PERSONAL.test(name) || !/^[A-Za-z_]\w*$/.test(name)) return [];
    const isShared = isSharedBuildFolder([name, value]) && !isInside(root, resolve(root, value));
    const turned = isShared ? join(folder, LOCAL_FOLDER, name) : value.split(":").map(turn).join(":");
    return turned === value ? [] : [[name, turned]];
  });
  return Object.fromEntries(entries);
}
