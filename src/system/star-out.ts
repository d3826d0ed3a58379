import fs from "node:fs";
import { setImmediate as breathe } from "node:timers/promises";
import type { Blanker } from "../core/blanker.ts";
import { disk, withOpenFile } from "./disk.ts";

const CHUNK_BYTES = 1024 * 1024;
/** No secret is longer than this. */
const OVERLAP_BYTES = 64 * 1024;

/**
 * Overwrites each secret in a file with stars, from this offset on. No offset moves, so another process may be
 * appending to the file. The blanker is one for bytes.
 */
export async function starOut(path: string, blanker: Blanker, from = 0): Promise<void> {
  const size = disk.size(path);
  for (let start = from; start < size; start += CHUNK_BYTES) {
    if (start > from) await breathe();
    withOpenFile(path, fs.constants.O_RDWR, (descriptor) => {
      const buffer = Buffer.allocUnsafe(Math.min(size - start, CHUNK_BYTES + OVERLAP_BYTES));
      const text = buffer.toString("latin1", 0, fs.readSync(descriptor, buffer, 0, buffer.length, start));
      // One that starts in the overlap is the next chunk's, where it may prove to be part of a longer one.
      for (const span of blanker.spansIn(text).filter((it) => it.start < CHUNK_BYTES))
        fs.writeSync(descriptor, "*".repeat(span.end - span.start), start + span.start);
    });
  }
}
