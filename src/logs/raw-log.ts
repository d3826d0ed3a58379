import { type FileHandle, open } from "node:fs/promises";
import { gapIn, gapOf, START_BYTES } from "../system/capped-log.ts";
import { readable } from "../system/readable.ts";

const TAIL_BYTES = 768 * 1024;

/** What a terminal printed, as plain text. Of a long log that is its start and its end. Null if there is no log. */
export function excerptOf(path: string): Promise<string | null> {
  return withFile(path, async (file, size) => {
    const text = async (start: number, length: number) => (await bytesAt(file, start, length)).toString();
    const gap = gapIn(file.fd);
    if (gap.bytes === 0 && size <= START_BYTES + TAIL_BYTES) return readable(await text(0, size));
    const resume = Math.max(gap.end, size - TAIL_BYTES);
    // A word that the cut goes through is dropped, because half a secret would not be recognised.
    const head = await text(0, START_BYTES);
    const tail = await text(resume, size - resume);
    const headEnd = Math.max(0, ...["\n", " "].map((gap) => head.lastIndexOf(gap)));
    const parts = [head.slice(0, headEnd), tail.replace(/^\S*\s*/, "")];
    const [start = "", end = ""] = await Promise.all(parts.map(readable));
    return `${start.trimEnd()}\n${leftOut(resume + gap.shift - START_BYTES, path)}\n${end}`;
  });
}

export function leftOut(bytes: number, path: string): string {
  const where = gapOf(path).bytes > 0 ? "What max_log_mb let whilly keep" : "All of it";
  return `[… ${bytes.toLocaleString("en")} bytes left out. ${where} is in ${path} …]`;
}

async function bytesAt(file: FileHandle, start: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, start);
  return buffer.subarray(0, bytesRead);
}

async function withFile<T>(path: string, use: (file: FileHandle, size: number) => Promise<T>) {
  const file = await open(path, "r").catch((error) => (error.code === "ENOENT" ? null : Promise.reject(error)));
  if (!file) return null;
  try {
    return await use(file, (await file.stat()).size);
  } finally {
    await file.close();
  }
}
