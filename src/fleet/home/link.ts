import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { mailboxIn } from "../../agents/mailbox.ts";
import type { Places } from "../../config/places.ts";
import { ownFiles } from "../../config/places.ts";
import type { Settings } from "../../config/schema.ts";
import type { SecretStore } from "../../config/secret-store.ts";
import { attempt } from "../../core/errors.ts";
import { carriedSettings } from "../../git/packs.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Git } from "../../ports/git.ts";
import type { JournalWriter } from "../../ports/job.ts";
import { disk, writePrivate } from "../../system/disk.ts";
import type { FleetLine } from "../line.ts";
import type { Hello, Order, WorkerQuestion } from "../protocol.ts";
import { after, askSubject } from "../protocol.ts";
import type { Ledger } from "./ledger.ts";
import { readLedger } from "./ledger.ts";

const RETRY_MS = 300;

/** What the fleet needs of the controller. */
export interface Home {
  /** Tells this repository's orders and reports from those of any other that shares the workers. */
  id: string;
  journal: JournalWriter & Pick<Journal, "past">;
  places: Places;
  settings: Settings;
  git: Git;
  secrets: SecretStore;
  nowMs(): number;
  /** Something has changed. */
  wake(): void;
}

/** Home's end of the link to one worker: the orders on their way there, and when it was last heard of. */
export class Link {
  readonly ledger: Ledger;
  hello: Hello | undefined;
  heardAtMs = -Infinity;
  /** When its line last came up. */
  listensSinceMs = -Infinity;
  line: FleetLine | undefined;
  /** Git is run for one of its leases at a time, and orders are queued as their parcels were made. */
  readonly inTurn = pLimit(1);
  readonly #folder: string;
  #gitSettings: Promise<Record<string, string>> | undefined;
  #isSending = false;
  #isClosed = false;

  constructor(
    readonly worker: string,
    readonly home: Home,
  ) {
    this.#folder = join(ownFiles(home.places.root).fleet, worker);
    this.ledger = readLedger(join(this.#folder, "link.json"));
    // Signals that were written just before a crash are read from their file, and must not be charged as late too.
    for (const { loan } of home.journal.state.workspaces.values())
      for (const mailbox of Object.values(this.ledger.leases[loan?.lease ?? ""]?.mailboxes ?? {}))
        mailbox.received = Math.max(mailbox.received, disk.size(mailboxIn(mailbox.folder).signals) - mailbox.shift);
  }

  save(): void {
    writePrivate(join(this.#folder, "link.json"), JSON.stringify(this.ledger));
  }

  gitSettings(): Promise<Record<string, string>> {
    this.#gitSettings ??= carriedSettings(this.home.places.root);
    return this.#gitSettings;
  }

  parcelFile(name: string): string {
    return join(this.#folder, `${name}.tar`);
  }

  /** Saves the ledger, with the order in it. It is sent whenever the server can be reached, by this controller or the next. */
  order(order: Order, parcel?: string): void {
    this.ledger.ordered = after(this.ledger.ordered);
    this.ledger.outbox.push({ n: this.ledger.ordered, order, parcel });
    this.save();
    void this.flush();
  }

  ask(question: WorkerQuestion): Promise<unknown> {
    return Promise.resolve(this.line?.ask(askSubject(this.worker), question));
  }

  async flush(): Promise<void> {
    if (this.#isSending) return;
    this.#isSending = true;
    const { worker, ledger, home } = this;
    for (let next = ledger.outbox[0]; next && this.line && !this.#isClosed; next = ledger.outbox[0]) {
      const { line } = this;
      const { n, parcel } = next;
      const message = { ...next, home: home.id };
      const fault = await attempt(async () => {
        // Without its parcel the order fails there, which says so.
        if (parcel && existsSync(this.parcelFile(parcel))) await line.put(worker, parcel, this.parcelFile(parcel));
        await line.send({ worker }, `${home.id}-${n}`, message);
        if (this.#isClosed) return;
        ledger.outbox.shift();
        this.save();
        if (parcel) disk.remove(this.parcelFile(parcel));
      });
      if (fault instanceof Error) await sleep(RETRY_MS, null, { ref: false });
    }
    this.#isSending = false;
    if (ledger.outbox.length === 0) home.wake();
  }

  close(): void {
    this.#isClosed = true;
  }
}
