import { UserError } from "../../core/errors.ts";
import { hasRemoteFor, remoteUrl } from "../../git/remote.ts";
import { type RepoTarget, targetAt } from "../../trackers/jira/repo-target.ts";
import type { Client } from "../client.ts";
import type { Connected } from "./connect.ts";

export interface RepoOptions {
  repoKind?: string;
  repoUrl?: string;
  repoProvider?: string;
  defaultBranch?: string;
}

export interface RepoChoice {
  /** Null for none, and for this repository when it has no remote. */
  target: RepoTarget | null;
  isHere: boolean;
}

/** `hints` are those that the ticket links to. With nobody to ask, a ticket that points only elsewhere is left undecided. */
export async function chooseRepo(
  { root, settings }: Connected,
  hints: RepoTarget[],
  options: RepoOptions,
  prompt: Client["prompt"],
): Promise<RepoChoice> {
  const { repoUrl, repoProvider, defaultBranch } = options;
  const own = await Promise.all(hints.map(({ repo_full_name }) => hasRemoteFor(root, repo_full_name)));
  const elsewhere = own.includes(true) ? undefined : hints[0];
  const asked = async () =>
    prompt?.choiceOf("Which repository is it for?", ["same", "new", "other", "skip"], elsewhere ? "other" : "same");
  const kind = options.repoKind ?? (repoUrl ? "other" : await asked()) ?? (elsewhere ? "skip" : "same");
  if (kind === "skip") return { target: null, isHere: false };
  if (kind === "same" && !repoUrl)
    return {
      target: targetAt((await remoteUrl(root, settings.pr_remote)) ?? "", repoProvider, defaultBranch),
      isHere: true,
    };

  const usual = kind === "other" ? elsewhere?.clone_url : undefined;
  const address = repoUrl ?? ((await prompt?.answerTo(`Its URL${usual ? ` [${usual}]` : ""}: `)) || usual);
  const target = targetAt(address ?? "", repoProvider, defaultBranch);
  if (!target)
    throw new UserError(
      `--repo-kind ${kind} needs the repository's address, as in --repo-url https://github.com/OWNER/NAME`,
    );
  return { target, isHere: await hasRemoteFor(root, target.repo_full_name) };
}
