import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import type { Sha } from "../../core/events.ts";
import { listed, shorten } from "../../core/text.ts";
import { describeLeftovers } from "../../git/leftovers.ts";
import { disk } from "../../system/disk.ts";
import { packParcel } from "../parcel.ts";
import type { ReplicaRecord } from "./record.ts";
import type { Replica } from "./replica.ts";

/** The session waits this long for the next task, which would otherwise have to start tmux anew. */
const LINGER_MS = 3000;

/** Sends home all that it lacks of a replica that it has recalled, and then removes that. It throws if the line is down. */
export async function release(replica: Replica): Promise<void> {
  const { record, outpost } = replica;
  const { lease } = record;
  const parcel = outpost.fileOf(lease, "tar");
  // It is on record first, or a worktree that a kill has left half removed would be sent home as work.
  record.fate ??= await handOver(replica, parcel);
  replica.save();
  const fault = record.fate === "remove" && (await attempt(() => removeWorktree(replica)));
  if (fault instanceof Error) outpost.station.tell(`${record.folder} could not be removed: ${fault.message}`);
  const mailboxes = Object.keys(record.mailboxes).map((name) => replica.mailbox(name).folder);
  const file = outpost.fileOf(lease);
  // Among them may be a draft of the record, from a process that was killed. The record itself goes last.
  const own = disk
    .list(dirname(file))
    .flatMap((name) => (name.startsWith(`${lease}.`) ? join(dirname(file), name) : []));
  for (const path of [...mailboxes, ...own.filter((each) => each !== file), file]) disk.remove(path);
  outpost.replicas.delete(lease);
  if (outpost.replicas.size > 0 || outpost.station.hostFor) return;
  setTimeout(() => outpost.replicas.size === 0 && attempt(() => outpost.session.closeIfUnused()), LINGER_MS).unref();
}

async function handOver(replica: Replica, parcel: string): Promise<ReplicaRecord["fate"]> {
  const { record, outpost, reporter } = replica;
  const { lease, folder, branch } = record;
  const isThere = record.epoch > 0 && existsSync(folder);
  if (isThere) {
    reporter.saveSoon();
    await reporter.look();
    await replica.tearDown();
  }
  // Nothing in a clean room is anybody's work.
  const outcome = isThere && branch ? await attempt(() => leftoversOf(replica, parcel)) : {};
  const report = outcome instanceof Error ? { left: { folder, reason: shorten(outcome.message, 1000) } } : outcome;
  await outpost.outbox.report(lease, [{ type: "released", ...report }], existsSync(parcel) ? parcel : undefined);
  // The branch of a worktree that was never made may be another lease's.
  return "left" in report || !existsSync(folder) ? "leave" : "remove";
}

async function removeWorktree({ git, record: { folder, branch } }: Replica): Promise<void> {
  await git.removeWorktree(folder).catch(() => {
    // git refuses one that is half made or half removed, but forgets one that has gone.
    disk.remove(folder);
    return git.removeWorktree(folder);
  });
  const tip = branch && (await git.tip(branch));
  if (branch && tip) await git.deleteBranch(branch, tip);
}

/** Throws why the worktree must stay. */
async function leftoversOf(replica: Replica, parcel: string): Promise<{ kept?: { commit: Sha; what: string } }> {
  const { record, outpost, git, local, reporter } = replica;
  const { redact } = outpost.secrets;
  if (reporter.hasFailed) throw new Error("its work could not be saved");
  const altered = local.altered();
  if (altered.length > 0) throw new Error(`it has files that did not land: ${listed(altered, 5)}`);
  // What is only not committed here has gone home with the last save.
  const status = await replica.status();
  const saved = status.changes.map(({ path }) => path).filter((path) => local.isWork(path));
  const leftovers = await local.leftovers(git, status, redact, saved);
  if (leftovers.obstacle) throw new Error(leftovers.obstacle);
  const what = shorten(redact(describeLeftovers(leftovers)), 1000);
  if (!what) return {};
  const commit = await git.commitLeftovers(record.folder, leftovers, `Did not land: ${what}\n`);
  await packParcel(outpost.root, parcel, { commit, has: record.has });
  return { kept: { commit, what } };
}
