import { plain } from "../core/text.ts";
import { disk } from "../system/disk.ts";
import { readable } from "../system/readable.ts";
import { leftOut } from "./raw-log.ts";

const MAX_BEHIND_BYTES = 1024 * 1024;
const SCREEN_BYTES = 256 * 1024;

/** Reads a raw terminal log as it grows. */
export class Tail {
  #offset = 0;
  /** The lines of the last drawing, once the program has proved to draw with the cursor. */
  #drawn: Set<string> | null = null;

  constructor(private readonly path: string) {}

  /** The plain lines that are new since the last call. An unfinished one waits for the `last`. */
  async read({ last }: { last: boolean }): Promise<string> {
    const size = disk.size(this.path);
    if (size <= this.#offset) return "";
    if (this.#drawn) return this.#redraw(size);
    const skipped = Math.max(0, size - this.#offset - MAX_BEHIND_BYTES);
    const lines = disk.readLines(this.path, this.#offset + skipped, true);
    // After a jump the first line lacks its start, and half a secret would not be recognised.
    const fresh = lines.slice(skipped > 0 ? 1 : 0);
    const raw = fresh.map(({ text }) => text).join("\n");
    if ((await readable(raw)) !== plain(raw)) return this.#redraw(size);
    const whole = fresh.filter(({ unfinished }) => last || !unfinished);
    this.#offset = whole.at(-1)?.end ?? (skipped > 0 ? size : this.#offset);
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
