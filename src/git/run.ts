import { dirname } from "node:path";
import QuickLRU from "quick-lru";
import type { Sha } from "../core/events.ts";
import { type ExecOptions, type ExecResult, exec } from "../system/exec.ts";
import { execInside } from "./confined/inside.ts";
import { confinedAround } from "./confined/layout.ts";
import { sync } from "./confined/sync.ts";

/** Set when whilly is started from a git hook. They would aim every command at the user's checkout. */
const REPOSITORY_VARIABLES = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

interface GitOptions extends Pick<ExecOptions, "inputFile" | "outputFile"> {
  input?: string;
  /** Exit codes that are answers. Any other throws. */
  allow?: number[] | "any";
  /** Run the repository's hooks. They are off for whilly's own bookkeeping. */
  hooks?: boolean;
  timeoutMs?: number;
  env?: Record<string, string>;
}

export type RunGit = (folder: string, args: string[], options?: GitOptions) => Promise<ExecResult>;

function commandFor(folder: string, args: string[], variables: Record<string, string>, hooks: boolean) {
  // The next controller waits for what bears this mark. Among the arguments, it passes to no daemon that git or a hook
  // starts, and macOS does not hide it.
  const { WHILLY_HOLDER: holder, ...extraEnv } = variables;
  const env = {
    ...Object.fromEntries(REPOSITORY_VARIABLES.map((name) => [name, undefined])),
    // A broken worktree must fail, not resolve to some repository above it.
    GIT_CEILING_DIRECTORIES: dirname(folder),
    GIT_LITERAL_PATHSPECS: hooks ? undefined : "1",
    GIT_OPTIONAL_LOCKS: "0",
    ...extraEnv,
  };
  const settings = [
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    ...(hooks ? [] : ["core.hooksPath=/dev/null"]),
    ...(holder ? [`whilly.mark=WHILLY_HOLDER=${holder}`] : []),
  ];
  return { env, argv: ["-C", folder, ...settings.flatMap((setting) => ["-c", setting]), ...args] };
}

async function execGit(folder: string, argv: string[], options: ExecOptions): Promise<ExecResult> {
  const confined = confinedAround(folder);
  if (!confined) return exec("git", argv, options);
  await sync(confined);
  const result = await execInside(confined, ["git", ...argv], options);
  await sync(confined);
  return result;
}

export function gitRunner(extraEnv: Record<string, string> = {}): RunGit {
  return async (folder, args, { allow = [], hooks = false, env: more, ...options } = {}) => {
    const { argv, env } = commandFor(folder, args, { ...extraEnv, ...more }, hooks);
    const result = await execGit(folder, argv, { ...options, env });
    if (result.code === 0 || allow === "any" || allow.includes(result.code ?? -1)) return result;
    // Outside a repository, `git diff` goes on to print all its options.
    const said = (result.err || result.out.trim()).replace(/( Use --no-index.*)?\nusage: .*/s, "");
    throw new Error(`git ${args[0]} failed in ${folder}: ${said}`);
  };
}

const OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;
const REMEMBERED = 64;

/**
 * For a question about commits. Its answer for the same object ids never changes, so git is asked once, and not at all
 * where `learn` has been told.
 */
export function remembered<Commits extends Sha[], T>(ask: (...commits: Commits) => Promise<T>) {
  const answers = new QuickLRU<string, Promise<T>>({ maxSize: REMEMBERED });
  function keep(commits: Commits, answer: Promise<T>): Promise<T> {
    if (commits.every((commit) => OBJECT_ID.test(commit))) answers.set(commits.join(), answer);
    answer.catch(() => answers.delete(commits.join()));
    return answer;
  }
  return Object.assign((...commits: Commits) => keep(commits, answers.get(commits.join()) ?? ask(...commits)), {
    learn: (commits: Commits, answer: T) => void keep(commits, Promise.resolve(answer)),
  });
}

export type TreeOf = ReturnType<typeof remembered<[commit: Sha], Sha>>;

export const line = (result: ExecResult): string => result.out.replace(/\n$/, "");

/** The entries of `-z` output. */
export const entries = (result: ExecResult): string[] => result.out.split("\0").filter(Boolean);

export const asInput = (paths: string[]): string => paths.map((path) => `${path}\0`).join("");

/** These have a command take its paths from `asInput`. */
export const FROM_STDIN = ["--pathspec-from-file=-", "--pathspec-file-nul"];
