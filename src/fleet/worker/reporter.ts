import { existsSync } from "node:fs";
import { assertDefined, messageOf } from "../../core/errors.ts";
import { shorten } from "../../core/text.ts";
import { largeFilesIn } from "../../git/packs.ts";
import { isSame } from "../../git/snapshots.ts";
import { gapOf, MB, START_BYTES } from "../../system/capped-log.ts";
import { disk, lstat, readBytes } from "../../system/disk.ts";
import { jsonIn } from "../../system/json.ts";
import { packParcel } from "../parcel.ts";
import type { WorkerReport } from "../protocol.ts";
import type { TerminalRecord } from "./record.ts";
import type { Replica } from "./replica.ts";

/** One report carries this much of a file. */
const CHUNK_BYTES = 256 * 1024;
/** Of output that is further ahead than this, only the end is sent. Past the log's cap, that is much less. */
const BACKLOG_BYTES = { usual: 4 * MB, overCap: 2048 };
/** Only the log waits this long. Whoever watches the pane is sent pictures. */
const PRINT_MS = 1000;
/** The last bytes of a live log may be taken back, as the start of a secret. */
const UNSETTLED_BYTES = 8;
/** Work is saved once its agent has been quiet for a moment, but no more often and no less often than this. */
const SAVE_MS = { quiet: 1500, least: 3000, most: 20_000 };
/** A result that does not parse may only be half written. */
const SETTLE_MS = 1500;
const MAX_RESULT_BYTES = MB + 1;
const ENDS_WORK = /"(finished|waiting|limit|error)"/;

/** A report, and what to note once the server has it. */
type PendingReport = { report: WorkerReport; onSent(): void };

/**
 * Tells home what has happened in a replica. Each report follows from the files and from what home has been told, so
 * after any failure the next look makes it again. Work is saved before anything that says it is finished.
 */
export class Reporter {
  #printedInBeat = -1;
  #activeAtMs: number | null = null;
  #savedAtMs = performance.now();
  #mustSave = false;
  #hasFailed = false;

  constructor(private readonly replica: Replica) {}

  saveSoon(): void {
    this.#mustSave = true;
  }

  /** Call it in the replica's turn. It throws if the line is down. */
  async look(): Promise<void> {
    const { record, outpost } = this.replica;
    const [first, last]: [PendingReport[], PendingReport[]] = [[], []];
    const { epoch, fault } = record;
    if (record.confirmed < epoch)
      first.push({ report: { type: "opened", epoch }, onSent: () => Object.assign(record, { confirmed: epoch }) });
    if (fault)
      first.push({
        report: { type: "fault", text: shorten(fault, 2000) },
        onSent: () => Object.assign(record, { fault: null }),
      });
    for (const [id, terminal] of Object.entries(record.terminals)) await this.#lookAt(id, terminal, first, last);

    const parcel = outpost.fileOf(record.lease, "tar");
    disk.remove(parcel);
    const saved = this.#isSaveDue ? await this.#saved(parcel) : [];
    const items = [...first, ...saved, ...last];
    if (items.length > 0) {
      await outpost.outbox.report(
        record.lease,
        items.map(({ report }) => report),
        existsSync(parcel) ? parcel : undefined,
      );
      for (const { onSent } of items) onSent();
      this.replica.save();
    }
    this.#mustSave = false;
    disk.remove(parcel);
  }

  async #lookAt(id: string, terminal: TerminalRecord, first: PendingReport[], last: PendingReport[]): Promise<void> {
    const { replica } = this;
    const { record, outpost } = replica;
    if (!terminal.isStarted || (terminal.hasEnded && !terminal.isClosing)) return;
    // The end is read first, so that all which came before it is in the files.
    const end = terminal.isClosing ? null : outpost.host.endOf(id);
    const isOver = end !== null || terminal.isClosing;
    const printed = this.#printed(id, terminal, isOver);
    const told = terminal.mailbox ? this.#inMailbox(terminal.mailbox, isOver) : [];
    const hosts = replica.sandbox?.refusedTo(id) ?? [];
    if (hosts.length > 0 && `${hosts}` !== `${terminal.refused}`)
      first.push({
        report: { type: "refused", terminal: id, hosts },
        onSent: () => Object.assign(terminal, { refused: hosts }),
      });
    first.push(...printed);
    last.push(...told);
    if (printed.length + told.length > 0) this.#activeAtMs = performance.now();
    if (!isOver || printed.length + told.filter(({ report }) => report.type === "signalled").length > 0) return;

    if (terminal.before) await replica.noteSetUp(terminal.before).catch(() => {});
    terminal.before = undefined;
    this.#mustSave ||= !terminal.hasEnded;
    if (end)
      last.push({
        report: { type: "ended", terminal: id, end },
        onSent: () => Object.assign(terminal, { hasEnded: true }),
      });
    else
      last.push({
        report: { type: "closed", terminal: id },
        onSent() {
          delete record.terminals[id];
          disk.remove(replica.logOf(id));
        },
      });
  }

  #printed(id: string, terminal: TerminalRecord, isOver: boolean): PendingReport[] {
    const log = this.replica.logOf(id);
    const size = disk.size(log);
    // All of a worker's terminals are due at the same moments, so that they share a message.
    const beat = Math.floor(performance.now() / PRINT_MS);
    if (!isOver && beat === this.#printedInBeat) return [];
    const gap = size > START_BYTES ? gapOf(log) : null;
    const shift = gap?.shift ?? 0;
    const isQuiet = isOver || Date.now() - (lstat(log)?.mtimeMs ?? 0) > SAVE_MS.quiet;
    const total = size + shift - (isQuiet ? 0 : UNSETTLED_BYTES);
    const backlog =
      terminal.printed > this.replica.settings.max_log_mb * MB ? BACKLOG_BYTES.overCap : BACKLOG_BYTES.usual;
    const from = Math.max(terminal.printed, total - backlog, gap?.bytes ? gap.end + shift : 0);
    const bytes = from < total && readBytes(log, () => from - shift)?.subarray(0, Math.min(CHUNK_BYTES, total - from));
    if (!bytes || bytes.length === 0) return [];
    this.#printedInBeat = beat;
    const report = { type: "printed" as const, terminal: id, from, bytes: bytes.toString("base64") };
    return [{ report, onSent: () => Object.assign(terminal, { printed: from + bytes.length }) }];
  }

  #inMailbox(name: string, isOver: boolean): PendingReport[] {
    const { record } = this.replica;
    const known = assertDefined(record.mailboxes[name]);
    const files = this.replica.mailbox(name);
    // Before the signals, so that those which were written before a result come before it.
    const written = (["result", "stopped"] as const).flatMap((file): PendingReport[] => {
      const stats = lstat(files[file]);
      const text = stats && disk.read(files[file], MAX_RESULT_BYTES);
      if (!stats || typeof text !== "string") return [];
      if (!isOver && jsonIn(text) === undefined && Date.now() - stats.mtimeMs < SETTLE_MS) return [];
      const stamp = `${stats.ino} ${stats.mtimeMs}`;
      const onSent = () => lstat(files[file])?.mtimeMs === stats.mtimeMs && disk.remove(files[file]);
      return [{ report: { type: "wrote", mailbox: name, file, epoch: record.epoch, stamp, text }, onSent }];
    });
    const from = known.signalled;
    const fresh = readBytes(files.signals, () => from) ?? Buffer.alloc(0);
    const wholeLines = fresh.length > CHUNK_BYTES && fresh.lastIndexOf("\n", CHUNK_BYTES - 1) + 1;
    const bytes = fresh.subarray(0, wholeLines || CHUNK_BYTES);
    if (written.length > 0 || ENDS_WORK.test(bytes.toString("latin1"))) this.#mustSave = true;
    if (bytes.length === 0) return written;
    const report = { type: "signalled" as const, mailbox: name, from, bytes: bytes.toString("base64") };
    return [
      { report, onSent: () => Object.assign(known, { signalled: from + bytes.length }) },
      ...(fresh.length > bytes.length ? [] : written),
    ];
  }

  get #isSaveDue(): boolean {
    const { epoch, confirmed, terminals } = this.replica.record;
    const roles = Object.values(terminals).flatMap(({ role, hasEnded }) => (hasEnded ? [] : role));
    // What a set-up has half made is not yet known for what it is.
    if (epoch === 0 || Object.values(terminals).some(({ before }) => before)) return false;
    const sinceMs = performance.now() - this.#savedAtMs;
    const isQuiet = this.#activeAtMs !== null && performance.now() - this.#activeAtMs > SAVE_MS.quiet;
    return (
      this.#mustSave ||
      // What the agent has done meanwhile is not in what home has sent, and home may be waiting for it.
      (epoch > 1 && confirmed < epoch) ||
      ((roles.includes("agent") || this.#hasFailed) && sinceMs > (isQuiet ? SAVE_MS.least : SAVE_MS.most))
    );
  }

  async #saved(parcel: string): Promise<PendingReport[]> {
    const { replica } = this;
    const { record, outpost } = replica;
    [this.#savedAtMs, this.#activeAtMs] = [performance.now(), null];
    try {
      const status = await replica.status();
      const snapshot = await replica.snapshot(status);
      const { local, git } = replica;
      const dirty = status.changes
        .filter(({ path, dirtySubmodule }) => dirtySubmodule && !local.isExpected(path))
        .map(({ path }) => path);
      const foreign = [
        ...new Set([...(await git.unpushedLinks(record.folder, record.base, snapshot.commit)), ...dirty]),
      ];
      if (isSame(snapshot, record.shared) && `${foreign}` === this.#foreign && !this.#hasFailed) return [];
      const large = new Map(
        [...(await largeFilesIn(outpost.root, snapshot.commit))].filter(([id]) => !record.large.includes(id)),
      );
      await packParcel(outpost.root, parcel, { commit: snapshot.commit, has: record.has, large });
      // Home may get this one even if the sending seems to fail, so a return to the last is news too.
      record.shared = null;
      replica.save();
      const onSent = () => {
        Object.assign(record, {
          shared: snapshot,
          has: [assertDefined(record.has[0]), snapshot.commit],
          large: [...record.large, ...large.keys()],
        });
        [this.#hasFailed, this.#foreign] = [false, `${foreign}`];
      };
      return [{ report: { type: "saved", epoch: record.epoch, snapshot, foreign }, onSent }];
    } catch (error) {
      this.#hasFailed = true;
      disk.remove(parcel);
      return [
        {
          report: { type: "fault", text: shorten(`its work could not be saved: ${messageOf(error)}`, 2000) },
          onSent() {},
        },
      ];
    }
  }

  #foreign = "";

  /** Whether the last save went wrong, so that home may lack some of the work. */
  get hasFailed(): boolean {
    return this.#hasFailed;
  }
}
