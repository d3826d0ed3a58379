import type { Sha } from "../core/events.ts";
import type { LoggedCommit } from "../ports/git.ts";
import { entries, gitRunner, type RunGit } from "./run.ts";

/** Those of the commits that no tip contains, each with whether the repository still has it. */
export async function commitsOutside(
  root: string,
  commits: Sha[],
  tips: Sha[],
): Promise<Map<Sha, { exists: boolean }>> {
  if (commits.length === 0) return new Map();
  const ask = async (args: string[], lines: string[]) =>
    new Set((await gitRunner()(root, args, { input: `${lines.join("\n")}\n` })).out.split("\n"));
  const [found, outside] = await Promise.all([
    ask(["cat-file", "--batch-check=%(objectname)"], commits),
    ask(["rev-list", "--ignore-missing", "--stdin"], [...commits, ...tips.map((tip) => `^${tip}`)]),
  ]);
  const lost = commits.filter((commit) => outside.has(commit) || !found.has(commit));
  return new Map(lost.map((commit) => [commit, { exists: found.has(commit) }]));
}

/** The plan's tasks that a commit under these tips names in its trailers, which survive a rebase. */
export async function tasksNamedUnder(root: string, plan: string, tips: Sha[]): Promise<Set<string>> {
  if (tips.length === 0) return new Set();
  const search = ["--fixed-strings", `--grep=Whilly-Plan: ${plan}`, "--no-show-signature"];
  const messages = entries(await gitRunner()(root, ["log", "-z", "--format=%B", ...search, ...tips, "--"]));
  const own = messages.filter((text) => text.split("\n").includes(`Whilly-Plan: ${plan}`));
  return new Set(own.flatMap((text) => [...text.matchAll(/^Whilly-Task: (.*)$/gm)].map(([, task = ""]) => task)));
}

/** `Git.log`. */
export async function logOf(
  git: RunGit,
  root: string,
  tip: Sha,
  without: Sha[],
  plan?: string,
): Promise<LoggedCommit[]> {
  const shape = ["--format=%x00%x00%H %P%x00%B", "--name-only", "--no-renames", "--diff-merges=first-parent", "--root"];
  const only = plan === undefined ? [] : ["--fixed-strings", `--grep=Whilly-Plan: ${plan}`];
  const order = ["--topo-order", "--reverse", "--ignore-missing", "--no-show-signature"];
  const { out } = await git(root, ["log", "-z", ...shape, ...only, ...order, tip, "--not", ...without, "--"]);
  return out
    .split(/\0\0(?=[0-9a-f]{40,64} [0-9a-f ]*\0)/)
    .slice(1)
    .map((record) => {
      const [ids = "", message = "", ...paths] = record.split("\0");
      const [id = "", ...parents] = ids.trim().split(" ");
      return { id, parents, message, paths: paths.map((path) => path.replace(/^\n/, "")).filter(Boolean) };
    });
}

export interface Commit {
  tree: Sha;
  parents: Sha[];
  author: string;
  subject: string;
  /** What its `Whilly-Task:` trailer says, which anyone can write. */
  claims: string | null;
}

/** The commits under `tips` and not under `floor`, parents first. Those that the repository lacks are passed over. */
export async function commitGraph(root: string, tips: Sha[], floor: Sha[]): Promise<Map<Sha, Commit>> {
  if (tips.length === 0) return new Map();
  const format = "--format=%H%n%T%n%P%n%an <%ae>%n%s%n%(trailers:key=Whilly-Task,valueonly,unfold)";
  const args = ["log", "-z", format, "--no-show-signature", "--topo-order", "--reverse", "--ignore-missing", "--stdin"];
  const input = `${[...tips, ...floor.map((commit) => `^${commit}`)].join("\n")}\n`;
  // A replacement would show another commit under a journalled one's name.
  const found = entries(await gitRunner({ GIT_NO_REPLACE_OBJECTS: "1" })(root, args, { input }));
  return new Map(
    found.map((entry) => {
      const [commit = "", tree = "", parents = "", author = "", subject = "", claims] = entry.split("\n");
      return [commit, { tree, parents: parents.split(" ").filter(Boolean), author, subject, claims: claims || null }];
    }),
  );
}

/** Every branch with its commit, and under null the commit of HEAD, if it has one. */
export async function branchTips(root: string): Promise<Map<string | null, Sha>> {
  const { out } = await gitRunner()(root, ["show-ref", "--head", "--heads"], { allow: [1] });
  const rows = [...out.matchAll(/^(\w+) (?:HEAD|refs\/heads\/(.+))$/gm)];
  return new Map(rows.map(([, commit = "", branch = null]) => [branch, commit]));
}
