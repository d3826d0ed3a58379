import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { mailboxIn } from "../../agents/mailbox.ts";
import { leadsOut, mailboxesIn } from "../../config/places.ts";
import type { Settings } from "../../config/schema.ts";
import { messageOf } from "../../core/errors.ts";
import type { LocalFile } from "../../core/events.ts";
import { isUnder } from "../../core/names.ts";
import { largeFilesIn } from "../../git/packs.ts";
import type { Snapshot } from "../../git/snapshots.ts";
import { takeInSnapshot, takeSnapshot } from "../../git/snapshots.ts";
import { walk } from "../../git/untracked.ts";
import type { Mailbox } from "../../ports/agent.ts";
import type { Git, WorktreeStatus } from "../../ports/git.ts";
import type { Sandbox } from "../../ports/sandbox.ts";
import { sandboxFor } from "../../sandbox/sandbox.ts";
import { disk, writePrivate } from "../../system/disk.ts";
import { freePort } from "../../system/ports.ts";
import { byFolder, LocalFiles } from "../../workspaces/local-files.ts";
import { LOCAL_FOLDER } from "../../workspaces/own-tree/redirection.ts";
import type { OrderOf } from "../protocol.ts";
import { startProgram } from "./launch.ts";
import type { Outpost } from "./outpost.ts";
import type { ReplicaRecord } from "./record.ts";
import { Reporter } from "./reporter.ts";

/** A worker's copy of one workspace, with the terminals that run in it. */
export class Replica {
  /** Its orders and its reports take turns. */
  readonly inTurn = pLimit(1);
  readonly reporter = new Reporter(this);

  constructor(
    readonly outpost: Outpost,
    readonly record: ReplicaRecord,
  ) {}

  static async make(
    outpost: Outpost,
    { lease, name, folder: homeFolder, branch, base, backlog, settings }: OrderOf<"open">,
  ): Promise<Replica> {
    const folder = join(outpost.places.worktrees, `${basename(name)}-${lease}`);
    const ports = await Promise.all(Array.from({ length: Number(settings.ports) || 1 }, freePort));
    const blank = {
      epoch: 0,
      confirmed: 0,
      shared: null,
      has: [],
      large: [],
      localFiles: [],
      fault: null,
      isSetUp: false,
      isRecalled: false,
    };
    return new Replica(outpost, {
      lease,
      folder,
      branch,
      homeFolder,
      base,
      backlog,
      settings,
      ports,
      ...blank,
      terminals: {},
      mailboxes: {},
    });
  }

  save(): void {
    writePrivate(this.outpost.fileOf(this.record.lease), JSON.stringify(this.record));
  }

  get settings(): Settings {
    return { ...this.outpost.station.settings, permissions: undefined, ...this.record.settings };
  }

  get sandbox(): Sandbox | undefined {
    return sandboxFor(this.outpost.places, this.settings);
  }

  get git(): Git {
    return this.outpost.gitWith(this.sandbox);
  }

  get local(): LocalFiles {
    const { folder, backlog, localFiles } = this.record;
    return new LocalFiles(disk, folder, backlog, localFiles);
  }

  mailbox(name: string): Mailbox {
    return mailboxIn(join(mailboxesIn(this.outpost.places), `${name}-${this.record.lease}`));
  }

  logOf(terminal: string): string {
    return join(this.outpost.places.logs, `${terminal}.log`);
  }

  /** Home's folders, each with the one that stands for it here. */
  get folders(): [string, string][] {
    const { homeFolder, folder, mailboxes } = this.record;
    return [
      [homeFolder, folder],
      ...Object.entries(mailboxes).map(([name, { home }]): [string, string] => [home, this.mailbox(name).folder]),
    ];
  }

  async status(): Promise<WorktreeStatus> {
    const status = await this.git.status(this.record.folder);
    if (!status) throw new Error(`the worktree at ${this.record.folder} has gone or is broken`);
    return status;
  }

  /** What the set-up and the copies have left stays out of it, even if the agent has committed that. */
  snapshot(status: WorktreeStatus): Promise<Snapshot> {
    const { local, record } = this;
    const pinned = record.localFiles.length > 0 ? local.pinned() : [];
    return takeSnapshot(this.git, record.folder, status, {
      isWork: (path) => local.isWork(path),
      pinned,
      base: record.base,
    });
  }

  /** Takes in the workspace as it stands at home. `files` is the folder with its local files. */
  async open({ epoch, base, settings, snapshot, agreed }: OrderOf<"open">, files: string): Promise<void> {
    const { record, outpost } = this;
    Object.assign(record, { base, settings });
    const { git, folder } = { git: this.git, folder: record.folder };
    if (record.epoch === 0) {
      // An earlier lease may still have the branch.
      if (record.branch && !existsSync(folder) && (await git.tip(record.branch))) record.branch += `-${record.lease}`;
      this.save();
      await git.addWorktree(folder, record.branch, snapshot.head);
      await outpost.tree.equip(folder);
      await git.markPrepared(folder, []);
    }
    if (record.epoch > 0 || snapshot.commit !== snapshot.head) {
      const current = await this.snapshot(await this.status());
      await takeInSnapshot(folder, {
        current,
        agreed: (record.epoch > 0 && agreed) || current,
        incoming: snapshot,
        leads: "incoming",
      });
    }
    await this.#copyIn(files);
    const large = [...(await largeFilesIn(outpost.root, snapshot.commit)).keys()];
    Object.assign(record, { epoch, shared: snapshot, has: [snapshot.commit], large });
    this.save();
  }

  async #copyIn(files: string): Promise<void> {
    const { record, outpost } = this;
    await walk(files, disk.list(files), (path, stats) => {
      const target = join(record.folder, path);
      if (!stats.isFile() || leadsOut(record.folder, target)) return true;
      if (isUnder(LOCAL_FOLDER, path))
        outpost.tree.writeLocal(record.folder, basename(path), disk.read(join(files, path)) ?? "");
      else {
        disk.copy(join(files, path), target);
        this.#note("copy", [path]);
      }
      return true;
    });
  }

  /** Keeps what a set-up command has made out of the task's work. */
  async noteSetUp(before: string[]): Promise<void> {
    const { record, git } = this;
    const made = (await this.status()).changes.map(({ path }) => path).filter((path) => !before.includes(path));
    const { files, folders } = await byFolder(git, record.folder, made, "setup");
    this.#note("setup", files, folders);
    await git.markPrepared(record.folder, []);
  }

  #note(origin: LocalFile["origin"], paths: string[], folders: LocalFile[] = []): void {
    const { record } = this;
    const files = [
      ...paths.map((path) => ({ path, origin, digest: disk.digest(join(record.folder, path)) })),
      ...folders,
    ];
    const noted = new Set(files.map(({ path }) => path));
    record.localFiles = [...record.localFiles.filter(({ path }) => !noted.has(path)), ...files];
  }

  /** Each command runs, whatever those before it did. */
  async tearDown(): Promise<void> {
    const { record, settings, outpost } = this;
    if (!record.isSetUp) return;
    for (const line of settings.teardown) {
      const terminal = randomUUID().slice(0, 8);
      const order = {
        terminal,
        role: "setup" as const,
        name: "teardown",
        label: line,
        argv: ["/bin/sh", "-c", line],
        env: {},
      };
      await startProgram(this, order).catch((error) => outpost.station.tell(`teardown: ${messageOf(error)}`));
      const giveUpAtMs = performance.now() + (settings.setup_timeout * 1000 || Infinity);
      while (!outpost.host.endOf(terminal) && performance.now() < giveUpAtMs) await sleep(50);
      await this.closeTerminal(terminal);
      disk.remove(this.logOf(terminal));
    }
    record.isSetUp = false;
    this.save();
  }

  async closeTerminal(id: string): Promise<void> {
    await this.outpost.host.close(id);
    this.sandbox?.release(id);
  }
}
