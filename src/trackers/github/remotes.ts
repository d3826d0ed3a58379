import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../core/errors.ts";
import { pushUrl, remotesOf } from "../../git/remote.ts";
import { fullName, type Repo, repoAt, requireRepo, sameRepo } from "./address.ts";
import type { Gh } from "./gh.ts";
import { canPush } from "./pull-shapes.ts";

const ABOUT = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id viewerPermission } }`;
const about = z.object({ repository: z.object({ id: z.string(), viewerPermission: z.string().nullable() }) });

/** The repository that pull requests are opened in, and the one that their branches are pushed to. */
export interface Ends {
  base: Repo & { id: string };
  head: Repo & { id: string };
}

export const pushRemoteOf = (settings: Settings): string => settings.pr_push_remote ?? settings.pr_remote;

/** Throws unless a branch can be pushed from which a pull request can be opened in `base`. */
export async function findEnds(root: string, settings: Settings, gh: Gh, base: Repo): Promise<Ends> {
  const remote = pushRemoteOf(settings);
  const head = await requireRepo(root, remote, "pr_push_remote");
  if (head.host !== base.host)
    throw new UserError(
      `${remote} is on ${head.host}, and ${settings.pr_remote} on ${base.host}. Change pr_push_remote.`,
    );
  const elsewhere = await repoAt(root, (await pushUrl(root, remote)) ?? "");
  if (elsewhere && !sameRepo(elsewhere, head)) {
    throw new UserError(
      `${remote} fetches from ${fullName(head)} and pushes to ${fullName(elsewhere)}. Add that as a remote of its own, and name it in pr_push_remote.`,
    );
  }
  const ask = async ({ owner, name }: Repo) => (await gh.query(ABOUT, { owner, name }, about)).repository;
  const ofHead = await ask(head);
  if (!canPush(ofHead.viewerPermission))
    throw new UserError(`Your GitHub login cannot push to ${fullName(head)}. ${await howToUseFork(root, base, head)}`);
  return {
    base: { ...base, id: sameRepo(base, head) ? ofHead.id : (await ask(base)).id },
    head: { ...head, id: ofHead.id },
  };
}

async function howToUseFork(root: string, base: Repo, refused: Repo): Promise<string> {
  for (const { name, url } of await remotesOf(root)) {
    const repo = await repoAt(root, url);
    if (repo?.host === base.host && !sameRepo(repo, base) && !sameRepo(repo, refused))
      return `If ${fullName(repo)} is your fork, set pr_push_remote = "${name}".`;
  }
  return 'Ask for write access, or push through a fork: run gh repo fork --remote --remote-name fork, and set pr_push_remote = "fork".';
}
