import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { type ExecOptions, type ExecResult, exec } from "../../system/exec.ts";
import { packaged } from "../../system/package.ts";

import { builderOf, hiding, reading, within, writing } from "../../system/walls.ts";
import { type Layout, mountsOf, redirectedGit, termsOf } from "./layout.ts";

/** What starts a sandbox can be seen from inside it, so it gets no variables but these. */
const FOR_STARTER = /^(PATH|HOME|XDG_RUNTIME_DIR|DOCKER_(HOST|CONTEXT)|CONTAINER_HOST)$/;

type Variables = Record<string, string | undefined>;

/** The command line of a program of whilly's in the worktree's sandbox. Its git has the settings that whilly made. */
function commandInside(layout: Layout, argv: string[], given: Variables = {}): Promise<string[]> {
  const { worktree, shared, settings } = layout;
  const index = given.GIT_INDEX_FILE;
  const mounts = [
    ...hiding("/tmp", homedir()),
    ...reading(packaged("bin")),
    ...mountsOf(layout),
    ...reading(join(shared, "config")).map((mount) => ({ ...mount, from: settings })),
    ...(index ? writing(dirname(index)) : []),
  ];
  const inherited = Object.entries(process.env).filter(([name]) => /^(LANG|GIT_(AUTHOR|COMMITTER)_\w+)$/.test(name));
  const { command } = termsOf(layout);
  // Its commits can still be brought home when its folder has gone.
  const isThere = existsSync(join(worktree, ".git"));
  const variables = {
    ...Object.fromEntries(inherited),
    ...(builderOf(command) === "seatbelt" && redirectedGit(layout, process.env.PATH ?? "")),
    ...(!isThere && { GIT_DIR: builderOf(command) === "seatbelt" ? layout.state : layout.gitFolder }),
    ...given,
    GIT_COMMON_DIR: undefined,
    GIT_NO_REPLACE_OBJECTS: "1",
  };
  const assignments = Object.entries(variables).flatMap(([name, value]) => (value ? `${name}=${value}` : []));
  return within({ cwd: isThere ? worktree : layout.scratch, scratch: layout.scratch, mounts, command }, [
    "env",
    ...assignments,
    ...argv,
  ]);
}

export async function execInside(
  layout: Layout,
  argv: string[],
  { env, ...options }: ExecOptions = {},
): Promise<ExecResult> {
  const [program = "", ...args] = await commandInside(layout, argv, env);
  const withheld = Object.keys(process.env).flatMap((name) => (FOR_STARTER.test(name) ? [] : [[name, undefined]]));
  return exec(program, args, { ...options, cwd: "/", env: Object.fromEntries(withheld) });
}
