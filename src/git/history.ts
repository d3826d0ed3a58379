import type { Sha } from "../core/events.ts";
import { entries, gitRunner } from "./run.ts";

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
  const trailers = messages.flatMap((text) => [...text.matchAll(/^Whilly-Task: (.*)\nWhilly-Plan: (.*)$/gm)]);
  return new Set(trailers.flatMap(([, task = "", named]) => (named === plan ? task : [])));
}
