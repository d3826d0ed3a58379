import { join } from "node:path";
import { SETTINGS_FILE } from "../config/places.ts";
import type { Sha } from "../core/events.ts";
import { shortHash } from "../core/names.ts";
import { planOf } from "../core/queries.ts";
import { contains } from "../git/ancestry.ts";
import { ownFolders } from "../git/folder-files.ts";
import type { Job } from "../ports/job.ts";
import type { Services } from "../workspaces/services.ts";

/** Of a checkout with more uncommitted files than this, only the first are watched. */
const MAX_FILES = 500;
const MAX_NAMED = 20;

interface Checkout {
  head: Sha | null;
  files: [path: string, digest: string][];
}

/** `StepContext.watchCheckout`. The person edits there too, so a change counts only against a task that has no other. */
export async function watchCheckout(
  { world, journal, places, settings }: Services,
  job: Job,
): Promise<() => Promise<string[]>> {
  const { git } = world;
  if (world.folder) return async () => [];
  const backlogs = [...journal.state.plans.values()].map(({ path }) => path);
  const others = [...backlogs, ...ownFolders(places), SETTINGS_FILE, settings.learnings_file];
  const isSource = (path: string) =>
    !path.endsWith(".whilly-tmp") && !others.some((other) => `${path}/`.startsWith(`${other}/`));

  async function look(): Promise<Checkout> {
    const { head, uncommitted } = await git.checkoutStatus();
    const paths = uncommitted.filter(({ kind, path }) => kind !== "ignored" && isSource(path)).map(({ path }) => path);
    const digestOf = (path: string) => shortHash(world.disk.digest(join(places.root, path)) ?? "");
    return { head, files: paths.slice(0, MAX_FILES).map((path) => [path, digestOf(path)]) };
  }

  /** A switch of branch, or a merge of the landed work, is no commit of an agent's. */
  async function committed(from: Sha | null, to: Sha | null): Promise<string[]> {
    const landed = planOf(journal.state, job.scope)?.tip;
    if (!from || !to || from === to || !(await contains(git, to, from))) return [];
    if (landed && (await contains(git, landed, to))) return [];
    return (await git.changedFiles(from, to)).map(({ path }) => path).filter(isSource);
  }

  const before = await job.once("checkout", look);
  return async () => {
    const after = await look();
    const known = new Map(before.files);
    const edited = after.files.filter(([path, digest]) => known.get(path) !== digest).map(([path]) => path);
    const inCommits = (await committed(before.head, after.head)).filter((path) => !known.has(path));
    return [...new Set([...edited, ...inCommits])].slice(0, MAX_NAMED);
  };
}
