import type { Sha } from "../core/events.ts";
import { oneLine, shorten } from "../core/text.ts";
import type { ExecResult } from "../system/exec.ts";
import { gitRunner, line, type RunGit } from "./run.ts";

/** A signer may wait for a passphrase or a touch that nobody is there to give. */
const TIMEOUT_MS = 60_000;

/** Makes commits from trees. Once the signer has failed it is not asked again, since each time may take a minute. */
export function committer(git: RunGit, root: string) {
  let isBroken = false;
  return async (tree: Sha, parents: Sha[], message: string, { published = false } = {}): Promise<Sha> => {
    const args = [tree, ...parents.flatMap((parent) => ["-p", parent])];
    const signed = published && !isBroken ? await signedCommit(git, root, args, message) : null;
    if (signed?.code === 0) return line(signed);
    isBroken ||= signed !== null;
    return line(await git(root, ["commit-tree", ...args], { input: message }));
  };
}

/** Why commits cannot be signed, though git is set to sign them; null if nothing is wrong. */
export async function signingFault(root: string): Promise<string | null> {
  const signed = await signedCommit(gitRunner(), root, ["HEAD^{tree}"], "A trial of the signer\n");
  return !signed || signed.code === 0 ? null : shorten(oneLine(signed.err), 200);
}

/** Null unless git is set to sign. */
async function signedCommit(git: RunGit, root: string, args: string[], message: string): Promise<ExecResult | null> {
  const wanted = await git(root, ["config", "--type=bool", "--get", "commit.gpgSign"], { allow: "any" });
  if (line(wanted) !== "true") return null;
  return git(root, ["commit-tree", "-S", ...args], {
    input: message,
    allow: "any",
    timeoutMs: TIMEOUT_MS,
  });
}
