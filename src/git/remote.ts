import { ServiceError } from "../core/errors.ts";
import { oneLine, shorten } from "../core/text.ts";
import type { Remote } from "../ports/pull-request-host.ts";
import { type ExecResult, exec } from "../system/exec.ts";
import { gitRunner, line } from "./run.ts";

const TIMEOUT_MS = 300_000;
const DENIED =
  /authentication failed|permission denied|could not read (username|password)|error: 40[13]|repository not found|host key verification/i;
const PASSING =
  /could not resolve|connect|timed out|unable to access|early eof|hung up|cannot lock ref|error: (429|5\d\d)/i;

/** As it is configured, before any `insteadOf`. Null if there is no such remote. */
export const remoteUrl = (root: string, remote: string): Promise<string | null> =>
  setting(root, `remote.${remote}.url`);

/** Null unless pushes have an address of their own. */
export const pushUrl = (root: string, remote: string): Promise<string | null> =>
  setting(root, `remote.${remote}.pushurl`);

const setting = async (root: string, key: string): Promise<string | null> =>
  line(await gitRunner()(root, ["config", "--get", key], { allow: "any" })) || null;

export async function remotesOf(root: string): Promise<{ name: string; url: string }[]> {
  const { out } = await gitRunner()(root, ["config", "--get-regexp", "^remote\\..*\\.url$"], { allow: "any" });
  return [...out.matchAll(/^remote\.(\S+)\.url (.*)$/gm)].map(([, name = "", url = ""]) => ({ name, url }));
}

/** The host that git's ssh would connect to for this name, which may be an alias. It makes no connection. */
export async function sshHostFor(root: string, name: string): Promise<string> {
  const ssh = process.env.GIT_SSH_COMMAND || (await setting(root, "core.sshCommand")) || "ssh";
  const { out } = await exec("sh", ["-c", `${ssh} "$@"`, "ssh", "-G", "--", name], { cwd: root, timeoutMs: 10_000 });
  return /^hostname (\S+)/m.exec(out)?.[1] ?? name;
}

/** The host and the repository's name in an address that git takes, unless that is a folder. */
export function repoPathIn(address: string): { host: string; path: string } | null {
  const [, host, path] =
    /^(?:\w+:\/\/)?(?:[^/]*@)?(\w[\w.-]*)(?::\d+\/|[:/])\/?([\w~.-]+(?:\/[\w~.-]+)+)\/?$/.exec(address) ?? [];
  return host && path ? { host: host.toLowerCase(), path: path.replace(/\.git$/, "") } : null;
}

/** Any remote counts, since `origin` may be a fork. The host does not, since ssh may know it by an alias. */
export async function hasRemoteFor(root: string, name: string): Promise<boolean> {
  return (await remotesOf(root)).some(({ url }) => repoPathIn(url)?.path.toLowerCase() === name.toLowerCase());
}

/** It signs in as the user's own git does, and never asks. */
export function openRemote(root: string, name: string, env: Record<string, string> = {}): Remote {
  const git = gitRunner({ ...env, GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" });
  const run = (args: string[], hooks = false) => git(root, args, { allow: "any", timeoutMs: TIMEOUT_MS, hooks });

  function failure(what: string, { code, out, err }: ExecResult): ServiceError {
    const said = shorten(oneLine(`${err} ${/^!.*/m.exec(out)?.[0] ?? ""}`).replace(/\/\/[^/\s]*@/g, "//"), 600);
    const text = `git ${what} ${name} failed: ${said.replace(/\.$/, "")}.`;
    if (DENIED.test(said)) return new ServiceError("denied", `${text} To let git use gh's login: gh auth setup-git`);
    return new ServiceError(code === null || (!/^!/m.test(out) && PASSING.test(said)) ? "outage" : "refused", text);
  }

  return {
    name,

    async defaultBranch() {
      const result = await run(["ls-remote", "--symref", "--", name, "HEAD"]);
      if (result.code !== 0) throw failure("ls-remote", result);
      const branch = /^ref: refs\/heads\/(\S+)/m.exec(result.out)?.[1];
      if (branch) return branch;
      throw new ServiceError("missing", `${name} has no default branch. Push one, or name one in mr_target.`);
    },

    async fetch(branch) {
      const ref = `refs/remotes/${name}/${branch}`;
      const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
      const result = await run(["fetch", ...quietly, "--", name, `+refs/heads/${branch}:${ref}`]);
      if (/couldn't find remote ref/i.test(result.err)) return null;
      if (result.code !== 0) throw failure("fetch", result);
      return line(await git(root, ["rev-parse", "--verify", ref]));
    },

    async push(commit, branch, expected) {
      const ref = `refs/heads/${branch}`;
      const terms = ["--porcelain", "--no-follow-tags", `--force-with-lease=${ref}:${expected ?? ""}`];
      // With hooks: git-lfs sends its files from one, and a scanner in one may be all that stops a leak.
      const result = await run(["push", ...terms, "--", name, `${commit}:${ref}`], true);
      if (result.code !== 0 && !/\(stale info\)/.test(result.out)) throw failure("push", result);
      return result.code === 0;
    },
  };
}
