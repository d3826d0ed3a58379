import { plain } from "../core/text.ts";
import { gapOf } from "../system/capped-log.ts";
import { disk } from "../system/disk.ts";
import { readable } from "../system/readable.ts";
import { leftOut } from "./raw-log.ts";

const MAX_BEHIND_BYTES = 1024 * 1024;
const SCREEN_BYTES = 256 * 1024;

/** Reads a raw terminal log as it grows. */
export class Tail {
  /** In all that was printed, which is more than a capped log holds. */
  #offset = 0;
  /** The lines of the last drawing, once the program has proved to draw with the cursor. */
  #drawn: Set<string> | null = null;

  constructor(private readonly path: string) {}

  /** The plain lines that are new since the last call. An unfinished one waits for the `last`. */
  async read({ last }: { last: boolean }): Promise<string> {
    const gap = gapOf(this.path);
    const size = disk.size(this.path) + gap.shift;
    if (size <= this.#offset) return "";
    if (this.#drawn) return this.#redraw(size);
    const start = Math.max(this.#offset, size - MAX_BEHIND_BYTES, gap.bytes > 0 ? gap.end + gap.shift : 0);
    const skipped = start - this.#offset;
    const lines = disk.readLines(this.path, start - gap.shift, true);
    // It was cut again just now, and these are not the lines that were meant.
    if (gapOf(this.path).bytes !== gap.bytes) return last ? this.read({ last }) : "";
    // After a jump the first line lacks its start, and half a secret would not be recognised.
    const fresh = lines.slice(skipped > 0 ? 1 : 0);
    const raw = fresh.map(({ text }) => text).join("\n");
    if ((await readable(raw)) !== plain(raw)) return this.#redraw(size);
    const whole = fresh.filter(({ unfinished }) => last || !unfinished);
    const end = (whole.at(-1) ?? (skipped > 0 ? lines[0] : undefined))?.end;
    if (end !== undefined) this.#offset = end + gap.shift;
    const texts = whole.map(({ text }) => plain(text));
    return (skipped > 0 ? [leftOut(skipped, this.path), ...texts] : texts).join("\n");
  }

  async #redraw(size: number): Promise<string> {
    const lines = (await readable(disk.read(this.path, SCREEN_BYTES) ?? "")).split("\n");
    const fresh = lines.filter((line) => line && !this.#drawn?.has(line));
    this.#drawn = new Set(lines);
    this.#offset = size;
    return fresh.join("\n");
  }
}
