import { disk } from "../system/disk.ts";
import { readable } from "../system/readable.ts";

const TAIL_BYTES = 128 * 1024;
const MAX_LINES = 2000;
const KEPT_LOGS = 16;
/** However fast a program prints, its log is read no more often than this. */
const REREAD_MS = 250;

interface Tail {
  size: number;
  lines: string[];
  loading: boolean;
  readAtMs: number;
}

/** The readable ends of the logs that are on the screen. `onLoad` hears when one has been read again. */
export class Tails {
  readonly #tails = new Map<string, Tail>();
  #shown = new Set<string>();

  constructor(
    private readonly redact: (text: string) => string,
    private readonly onLoad: () => void,
  ) {}

  /** What is known of it now. The same array is returned until the log changes. */
  of(path: string): string[] {
    const tail = this.#tails.get(path) ?? { size: 0, lines: [], loading: false, readAtMs: -Infinity };
    this.#tails.delete(path);
    this.#tails.set(path, tail);
    for (const old of [...this.#tails.keys()].slice(0, -KEPT_LOGS)) this.#tails.delete(old);
    this.#shown.add(path);
    void this.#load(path, tail);
    return tail.lines;
  }

  /** A new frame begins, which asks for those that it shows. */
  newFrame(): void {
    this.#shown = new Set();
  }

  poll(): void {
    for (const [path, tail] of this.#tails) if (this.#shown.has(path)) void this.#load(path, tail);
  }

  async #load(path: string, tail: Tail): Promise<void> {
    if (tail.loading || performance.now() - tail.readAtMs < REREAD_MS) return;
    tail.loading = true;
    try {
      const size = disk.size(path);
      if (size === tail.size) return;
      const lines = this.redact(await readable(disk.read(path, TAIL_BYTES) ?? ""))
        .trimEnd()
        .split("\n");
      const cut = size > TAIL_BYTES || lines.length > MAX_LINES;
      Object.assign(tail, {
        size,
        readAtMs: performance.now(),
        lines: cut ? ["[… whilly logs has the earlier output …]", ...lines.slice(1).slice(-MAX_LINES)] : lines,
      });
      this.onLoad();
    } catch {
      // A log that cannot be read shows as it was.
    } finally {
      tail.loading = false;
    }
  }
}
