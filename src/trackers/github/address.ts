import { isIP } from "node:net";
import { UserError } from "../../core/errors.ts";
import { remoteUrl, sshHostFor } from "../../git/remote.ts";

export interface Repo {
  host: string;
  owner: string;
  name: string;
}

const NAME = "(?!\\.+(?:/|#|$))[\\w.-]+";
const REMOTE = new RegExp(`^(?:\\w+://)?(?:[^@/]+@)?([^/:]+)(?::\\d+(?=/))?[:/]/?(${NAME})/(${NAME}?)(?:\\.git)?/?$`);
const ISSUE_URL = new RegExp(`^https?://([^/@]+)/(${NAME})/(${NAME})/issues/(\\d{1,9})(?:[/?#].*)?$`, "i");

const usualHost = (): string => process.env.GH_HOST || "github.com";

const OTHER_FORGES = /gitlab|bitbucket|codeberg|gitea|forgejo|sr\.ht$|azure\.com$|visualstudio\.com$/;

/** Where ssh does not know an alias, such as `github-work` or `github.com-work`, its spelling decides. */
function hostOf(written: string): string {
  if (/^([\w.-]+\.)?github\.com([-_][\w-]+)?$/i.test(written)) return "github.com";
  return /^(gh|[^.]*github[^.]*)$/i.test(written) ? usualHost() : written.toLowerCase();
}

export const fullName = ({ owner, name }: Repo): string => `${owner}/${name}`;

export const sameRepo = (a: Repo, b: Repo): boolean =>
  `${a.host}/${fullName(a)}`.toLowerCase() === `${b.host}/${fullName(b)}`.toLowerCase();

/** From `owner/name`, or any address that git takes. */
export function repoIn(text: string): Repo | null {
  const [, host, owner, name] =
    REMOTE.exec(text.split("/").length === 2 && !text.includes(":") ? `${usualHost()}/${text}` : text) ?? [];
  return host && owner && name && !/^\.+$/.test(host) ? { host: hostOf(host), owner, name } : null;
}

export function issueAt(url: string): { repo: Repo; number: number } | null {
  const [, host, owner, name, number] = ISSUE_URL.exec(url) ?? [];
  return host && owner && name ? { repo: { host: hostOf(host), owner, name }, number: Number(number) } : null;
}

/** The repository at a remote's address, whose host may be an alias that only ssh knows. */
export async function repoAt(root: string, url: string): Promise<Repo | null> {
  const written = REMOTE.exec(url)?.[1]?.toLowerCase();
  const repo = repoIn(url);
  if (!written || !repo || ["github.com", usualHost()].includes(written)) return repo;
  const real = /^(?!\w*ssh)\w+:\/\//.test(url) ? written : await sshHostFor(root, written);
  // A number or localhost is the way to a tunnel, where no API answers.
  const byName = written.includes(".") ? repo.host : process.env.GH_HOST || repo.host;
  const host = isIP(real) || real === "localhost" || real === written ? byName : hostOf(real);
  return OTHER_FORGES.test(host) && host !== usualHost() ? null : { ...repo, host };
}

const repoOfRemote = async (root: string, remote: string): Promise<Repo | null> =>
  repoAt(root, (await remoteUrl(root, remote)) ?? "");

export async function requireRepo(root: string, remote: string, setting = "pr_remote"): Promise<Repo> {
  const repo = await repoOfRemote(root, remote);
  if (repo) return repo;
  throw new UserError(
    `The git remote ${remote} is not there, or is not a GitHub repository. Add it with git remote add ${remote} URL, or name another in ${setting}.`,
  );
}

/** `gh` sends an enterprise token to any host that it is aimed at, so no file of the repository's may choose one. */
export async function requireKnownHost(root: string, remote: string, host: string): Promise<void> {
  if (["github.com", usualHost().toLowerCase()].includes(host)) return;
  if ((await repoOfRemote(root, remote))?.host === host) return;
  throw new UserError(`${host} is not the host of the remote ${remote}. If it is your GitHub, export GH_HOST=${host}`);
}
