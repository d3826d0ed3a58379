import { join } from "node:path";
import type { Places } from "../../config/places.ts";
import { mailboxesIn, ownFiles } from "../../config/places.ts";
import type { Settings } from "../../config/schema.ts";
import type { SecretStore } from "../../config/secret-store.ts";
import { secretStoreFor } from "../../config/secrets.ts";
import { orIfBadInput } from "../../core/errors.ts";
import { makeStore, useLargeFiles } from "../../git/packs.ts";
import { openGit } from "../../git/repository.ts";
import { Session } from "../../hosts/session.ts";
import { Tmux } from "../../hosts/tmux.ts";
import { TmuxHost } from "../../hosts/tmux-host.ts";
import type { Git } from "../../ports/git.ts";
import type { Host } from "../../ports/host.ts";
import type { Sandbox } from "../../ports/sandbox.ts";
import type { OwnTree } from "../../ports/world.ts";
import { confining } from "../../sandbox/sandbox.ts";
import { disk } from "../../system/disk.ts";
import { readJson } from "../../system/json.ts";
import { ownTree } from "../../workspaces/own-tree/index.ts";
import type { FleetLine } from "../line.ts";
import type { OrderOf } from "../protocol.ts";
import { Outbox } from "./outbox.ts";
import { replicaSchema } from "./record.ts";
import { Replica } from "./replica.ts";
import { clearStaleLocks } from "./stale-locks.ts";

/** What a worker's parts need of its process. */
export interface Station {
  name: string;
  instance: string;
  folder: string;
  line: FleetLine;
  /** The machine's own, from its user's file and environment. */
  settings: Settings;
  /** The number for the next report. */
  nextNumber(): number;
  tell(text: string): void;
  /** A simulation has terminals of its own. */
  hostFor?(root: string): Host;
}

/** All that a worker has for one home: a repository with no checkout, and a tmux session. */
export class Outpost {
  readonly root: string;
  readonly places: Places;
  readonly session: Session;
  readonly host: Host;
  readonly secrets: SecretStore;
  readonly outbox: Outbox;
  readonly replicas = new Map<string, Replica>();
  /** Git can be run in it. It never rejects. */
  readonly ready: Promise<unknown>;
  readonly #git: Git;
  readonly tree: OwnTree;
  #madeWith = "";

  constructor(
    readonly station: Station,
    readonly home: string,
  ) {
    this.outbox = new Outbox(station, home);
    const top = join(station.folder, "homes", home);
    this.root = join(top, home);
    const { run, own } = ownFiles(this.root);
    this.places = {
      root: this.root,
      run,
      logs: join(own, "logs"),
      handoff: join(own, "handoff"),
      worktrees: join(top, "worktrees"),
    };
    for (const folder of [run, mailboxesIn(this.places), this.places.worktrees]) disk.makeFolder(folder);
    this.#git = openGit(this.root);
    this.tree = ownTree(this.root, this.#git, this.places.worktrees);
    this.secrets = secretStoreFor(this.root, station.settings, () =>
      [...this.replicas.values()].map(({ record }) => record.folder),
    );
    this.session = new Session(new Tmux(station.settings.tmux_socket), this.root);
    this.host = station.hostFor?.(this.root) ?? new TmuxHost(this.session, this.secrets);
    this.ready = clearStaleLocks(this.root, this.host).catch(() => {});
    for (const name of disk.list(this.#leases).filter((each) => each.endsWith(".json"))) {
      const record = orIfBadInput(() => readJson(join(this.#leases, name), replicaSchema), undefined);
      if (record) this.replicas.set(record.lease, new Replica(this, record));
    }
  }

  get #leases(): string {
    return join(ownFiles(this.root).own, "leases");
  }

  fileOf(lease: string, ending = "json"): string {
    return join(this.#leases, `${lease}.${ending}`);
  }

  gitWith(sandbox: Sandbox | undefined): Git {
    return confining(this.#git, sandbox);
  }

  async furnish({ git, snapshot }: OrderOf<"open">): Promise<void> {
    if (this.#madeWith === JSON.stringify(git)) return;
    await makeStore(this.root, { like: snapshot.head, ...git });
    disk.write(join(this.root, ".git", "info", "exclude"), git.excludes);
    if (git.usesLfs) await useLargeFiles(this.root);
    this.#madeWith = JSON.stringify(git);
  }

  /** The text with home's folders turned into this machine's. */
  turned(text: string): string {
    const pairs = [...this.replicas.values()]
      .filter(({ record }) => !record.isRecalled)
      .flatMap((replica) => replica.folders);
    return pairs
      .sort(([a], [b]) => b.length - a.length)
      .reduce((all, [theirs, ours]) => all.replaceAll(theirs, () => ours), text);
  }
}
