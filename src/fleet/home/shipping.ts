import { statSync } from "node:fs";
import { join } from "node:path";
import { assertDefined } from "../../core/errors.ts";
import { isUnder } from "../../core/names.ts";
import { planOf } from "../../core/queries.ts";
import { holdsAnySecret, SECRET_FILE } from "../../core/secrets.ts";
import type { WorkspaceState } from "../../core/state.ts";
import { largeFilesIn, ownExcludes, shallowEnds } from "../../git/packs.ts";
import type { Snapshot } from "../../git/snapshots.ts";
import { takeInSnapshot, takeSnapshot } from "../../git/snapshots.ts";
import { walk } from "../../git/untracked.ts";
import type { Shipment } from "../../ports/fleet.ts";
import { disk } from "../../system/disk.ts";
import { localFilesOf } from "../../workspaces/local-files.ts";
import { LOCAL_FOLDER } from "../../workspaces/own-tree/redirection.ts";
import { SHARED_LOG } from "../../workspaces/task-variables.ts";
import { packParcel } from "../parcel.ts";
import { newLease } from "./ledger.ts";
import type { Home, Link } from "./link.ts";

/** So many of the commits that a worker has been sent are remembered. */
const KNOWN_COMMITS = 8;
/** A larger file is not searched for secrets, and counts as having one. */
const MAX_SEARCHED_BYTES = 1024 * 1024;

export const workspaceUnder = ({ journal }: Home, lease: string): WorkspaceState | undefined =>
  [...journal.state.workspaces.values()].find(({ loan }) => loan?.lease === lease);

async function snapshotOf(home: Home, workspace: WorkspaceState): Promise<Snapshot> {
  const status = await home.git.status(workspace.path);
  if (!status) throw new Error(`the worktree at ${workspace.path} has gone or is broken`);
  const local = localFilesOf({ ...home, world: { disk } }, workspace);
  return takeSnapshot(home.git, workspace.path, status, { isWork: (path) => local.isWork(path) });
}

/** Brings the last that the worker has saved into the workspace. Call it in the link's turn. */
export async function takeInSaved(link: Link, id: string): Promise<void> {
  const lease = link.ledger.leases[id];
  const workspace = workspaceUnder(link.home, id);
  if (!lease?.saved || !workspace) return;
  const { saved: incoming, agreed } = lease;
  const current = await snapshotOf(link.home, workspace);
  await takeInSnapshot(workspace.path, { current, agreed: agreed ?? current, incoming, leads: "current" });
  Object.assign(lease, { agreed: incoming, saved: null });
  link.save();
}

/** `Fleet.send`. Call it in the link's turn. */
export async function ship(link: Link, { workspace, settings }: Shipment): Promise<string[]> {
  const { ledger, home, worker } = link;
  const { root } = home.places;
  const { lease: id } = assertDefined(workspace.loan);
  await takeInSaved(link, id);
  const { plan, generation, task, path: folder } = workspace;
  const lease =
    ledger.leases[id] ?? newLease({ scope: { plan, generation, task }, name: workspace.id, instance: ledger.instance });

  const [snapshot, gitSettings, shallow, excludes] = await Promise.all([
    snapshotOf(home, workspace),
    link.gitSettings(),
    shallowEnds(root),
    ownExcludes(root),
  ]);
  const all = await largeFilesIn(root, snapshot.commit);
  const large = new Map([...all].filter(([name]) => !ledger.large.includes(name)));
  const files = await localFilesIn(workspace);
  const isAllowed = home.settings.fleet_secrets_to.includes(worker);
  const fresh = [...files].filter(([path, stamp]) => lease.files[path] !== stamp).map(([path]) => path);
  const withheld = isAllowed
    ? []
    : fresh.filter((path) => !isUnder(LOCAL_FOLDER, path) && mayHoldSecret(home, join(folder, path)));
  const local = new Map(fresh.filter((path) => !withheld.includes(path)).map((path) => [path, join(folder, path)]));

  const parcel = `${id}-${lease.epoch + 1}`;
  const has = [...ledger.commits, ...(lease.agreed ? [lease.agreed.commit] : [])];
  const hasParcel = await packParcel(root, link.parcelFile(parcel), { commit: snapshot.commit, has, large, local });
  const { agreed } = lease;
  ledger.leases[id] = Object.assign(lease, { epoch: lease.epoch + 1, agreed: snapshot });
  for (const path of local.keys()) lease.files[path] = assertDefined(files.get(path));
  ledger.commits = [...new Set([snapshot.head, ...ledger.commits])].slice(0, KNOWN_COMMITS);
  ledger.large.push(...large.keys());
  const backlog = planOf(home.journal.state, workspace)?.path ?? null;
  const about = { name: workspace.id, folder, branch: workspace.branch, base: workspace.base, backlog };
  const git = { settings: gitSettings, shallow, excludes, usesLfs: all.size > 0 };
  link.order(
    { type: "open", lease: id, epoch: lease.epoch, ...about, snapshot, agreed, settings, git },
    hasParcel ? parcel : undefined,
  );
  return withheld;
}

/** The copies of the person's files, and the log of a failed check, each with what tells its versions apart. */
async function localFilesIn({ path: folder, localFiles }: WorkspaceState): Promise<Map<string, string>> {
  const copies = localFiles.flatMap(({ origin, path }) => (origin === "copy" ? path.replace(/\/$/, "") : []));
  const files = new Map<string, string>();
  await walk(folder, [...copies, join(LOCAL_FOLDER, SHARED_LOG)], (path, stats) => {
    // A link that the person has among them travels as the file that it leads to.
    const file =
      stats.isSymbolicLink() && copies.includes(path) ? statSync(join(folder, path), { throwIfNoEntry: false }) : stats;
    if (file?.isFile()) files.set(path, `${file.size} ${file.mtimeMs}`);
    return true;
  });
  return files;
}

function mayHoldSecret({ secrets }: Home, file: string): boolean {
  if (SECRET_FILE.test(file) || disk.size(file) > MAX_SEARCHED_BYTES) return true;
  return holdsAnySecret(disk.read(file) ?? "", secrets.redact);
}
