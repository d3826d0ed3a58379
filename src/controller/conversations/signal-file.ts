import { parseSignal } from "../../agents/signal-line.ts";
import { AMOUNTS, type Signal } from "../../ports/signal.ts";
import { MB } from "../../system/capped-log.ts";
import type { Services } from "../../workspaces/services.ts";

/** One reading takes in this much. The rest is the next one's, but of a file over the cap only the end is taken. */
const READING = { lines: 50_000, bytes: 8 * MB, endBytes: 64 * 1024 };
/** Lines that reach the journal one by one. A text counts once more for each thousand characters that are kept. */
const ALLOWANCE = { most: 1000, perSecond: 2, mostForText: 20 };
/** A file is left alone for a while after a reading that was long, or that used up the allowance. */
const REST = { ms: 1000, afterLines: 1000 };
const MAX_MODELS = 10;

type UsageSignal = Extract<Signal, { type: "usage" }>;

/** Records the signals together with the offset that follows them, and says whether they meant anything. */
type Listener = (signals: Signal[], offset: number) => boolean;

/** One agent's signal file. However much is written to it, a reading takes bounded time, memory and journal. */
export class SignalFile {
  /** Some of its lines have been summed or passed over. */
  isFlooded = false;
  /** Lines were emptied out of it unread, so what its agent has spent is not wholly known. */
  hasGap = false;
  /** The last reading has left lines for the next. */
  isBehind = false;
  #seenSize = 0;
  #allowance = ALLOWANCE.most;
  #readAtMs = 0;
  #restsUntilMs = 0;

  constructor(
    private readonly services: Services,
    private readonly path: string,
    /** How far it has been read. The journal hears of that only when a line meant something. */
    private offset: number,
  ) {}

  get isResting(): boolean {
    return this.services.world.clock.nowMs() < this.#restsUntilMs;
  }

  /** Passes on what is new. Returns whether the file was over the cap, and so has been emptied. */
  read(hear: Listener): boolean {
    const { disk, clock } = this.services.world;
    const size = disk.size(this.path);
    // It was emptied just before a crash, or has been deleted.
    if (size < this.offset) this.offset = 0;
    if (size === this.#seenSize && !this.isBehind) return false;
    const isFull = size > this.services.settings.max_log_mb * MB;
    const lines = this.#newLines(size, isFull);
    if (isFull) disk.empty(this.path);

    const earned = (Math.max(0, clock.nowMs() - this.#readAtMs) / 1000) * ALLOWANCE.perSecond;
    this.#allowance = Math.min(ALLOWANCE.most, this.#allowance + earned);
    this.#readAtMs = clock.nowMs();
    const excess: Signal[] = [];
    for (const { text, end, unfinished } of lines) {
      const signal = parseSignal(text);
      // A last line with no line feed counts once it parses, which half of a JSON object never does.
      if (unfinished && !signal) break;
      if (signal && this.#allowance < 1) excess.push(signal);
      else if (signal && hear([signal], end)) this.#allowance -= weightOf(signal);
      this.offset = end;
    }
    for (const signals of condensed(excess)) if (hear(signals, this.offset)) this.isFlooded = true;

    if (excess.length > 0 || lines.length > REST.afterLines) this.#restsUntilMs = clock.nowMs() + REST.ms;
    [this.offset, this.#seenSize] = isFull ? [0, 0] : [this.offset, size];
    return isFull;
  }

  #newLines(size: number, isFull: boolean) {
    const { disk } = this.services.world;
    const lines = disk.readLines(this.path, this.offset, true, READING.lines);
    const isAll = lines.length < READING.lines && size - this.offset <= READING.bytes;
    const whole = isAll ? lines : lines.filter(({ unfinished }) => !unfinished);
    this.isBehind = !isAll && !isFull && whole.length > 0;
    if (isAll || !isFull) return whole;
    const reached = whole.at(-1)?.end ?? this.offset;
    const resume = Math.max(reached, disk.size(this.path) - READING.endBytes);
    if (resume > reached) this.isFlooded = this.hasGap = true;
    return whole.concat(disk.readLines(this.path, resume, true, READING.endBytes));
  }
}

function weightOf(signal: Signal): number {
  const request = signal.type === "waiting" && signal.request;
  const text = ("text" in signal ? signal.text : "") + (request ? JSON.stringify(request) : "");
  return 1 + Math.min(ALLOWANCE.mostForText, Math.floor(text.length / 1000));
}

/** The sums of all spending as one group, and then the last signal of each other type, in their order. */
function condensed(signals: Signal[]): Signal[][] {
  const sums = new Map<string, UsageSignal>();
  const latest = new Map<string, Signal>();
  for (const signal of signals) {
    if (signal.type !== "usage") {
      latest.delete(signal.type);
      latest.set(signal.type, signal);
      continue;
    }
    // Tokens that come with no cost are priced later, so they are summed apart.
    const keyFor = (model = "") => `${signal.cost_usd === undefined} ${model}`;
    const model = sums.size < MAX_MODELS || sums.has(keyFor(signal.model)) ? signal.model : undefined;
    const sum = sums.get(keyFor(model)) ?? { type: "usage", model };
    sums.set(keyFor(model), sum);
    for (const key of AMOUNTS) {
      const amount = signal[key] ?? (key === "calls" ? 1 : undefined);
      if (amount !== undefined) sum[key] = (sum[key] ?? 0) + amount;
    }
  }
  return [[...sums.values()], ...[...latest.values()].map((signal) => [signal])].filter((group) => group.length > 0);
}
