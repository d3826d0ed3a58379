import { type FileHandle, open } from "node:fs/promises";
import { KEY_SHAPES, secretValues } from "../core/secrets.ts";
import { gapIn, gapOf, START_BYTES } from "../system/capped-log.ts";
import { readable } from "../system/readable.ts";

const TAIL_BYTES = 768 * 1024;
const LONGEST_KEY = 500;
const CHUNK_BYTES = 1024 * 1024;

/** What a terminal printed, as plain text. Of a long log that is its start and its end. Null if there is no log. */
export function excerptOf(path: string): Promise<string | null> {
  return withFile(path, "r", async (file, size) => {
    const text = async (start: number, length: number) => (await bytesAt(file, start, length)).toString();
    const gap = gapIn(file.fd);
    if (gap.bytes === 0 && size <= START_BYTES + TAIL_BYTES) return readable(await text(0, size));
    const resume = Math.max(gap.end, size - TAIL_BYTES);
    // A word that the cut goes through is dropped, because half a secret would not be recognised.
    const [head, tail] = [await text(0, START_BYTES), await text(resume, size - resume)];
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

/** Overwrites each secret with stars where it stands, so that the log is never copied and no offset in it moves. */
export async function blankSecrets(path: string, env: Record<string, string | undefined>): Promise<void> {
  const secrets = secretValues(env)
    .flatMap(({ value }) => [...new Set([value, value.replaceAll("\n", "\r\n")])])
    .map((value) => Buffer.from(value))
    .sort((a, b) => b.length - a.length);
  const overlap = Math.max(LONGEST_KEY, secrets[0]?.length ?? 0);
  const wasCutMeanwhile = await withFile(path, "r+", async (file, size) => {
    const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES + overlap));
    for (let start = 0; start < size; start += CHUNK_BYTES) {
      const chunk = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, start)).bytesRead);
      let changed = false;
      const keys = new Set(chunk.toString("latin1").match(KEY_SHAPES));
      for (const secret of [...secrets, ...[...keys].map((key) => Buffer.from(key))]) {
        // One that starts in the overlap is the next chunk's, where it may prove to be part of a longer one.
        for (
          let at = chunk.indexOf(secret);
          at >= 0 && at < CHUNK_BYTES;
          at = chunk.indexOf(secret, at + secret.length)
        ) {
          chunk.fill("*", at, at + secret.length);
          changed = true;
        }
      }
      if (changed) await file.write(chunk, 0, chunk.length, start);
    }
    await blankAroundGap(file);
    return (await file.stat()).nlink === 0;
  });
  if (wasCutMeanwhile) await blankSecrets(path, env);
}

/** The cap may have cut through a secret, and half of one would not be recognised. */
async function blankAroundGap(file: FileHandle): Promise<void> {
  const gap = gapIn(file.fd);
  if (gap.bytes === 0) return;
  const wordAt = async (start: number, edge: RegExp) =>
    edge.exec((await bytesAt(file, start, LONGEST_KEY)).toString("latin1"))?.[0].length ?? 0;
  const before = await wordAt(START_BYTES - LONGEST_KEY, /[!-~]*$/);
  await file.write("*".repeat(before), START_BYTES - before);
  await file.write("*".repeat(await wordAt(gap.end, /^[!-~]*/)), gap.end);
}

async function bytesAt(file: FileHandle, start: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, start);
  return buffer.subarray(0, bytesRead);
}

async function withFile<T>(path: string, flags: string, use: (file: FileHandle, size: number) => Promise<T>) {
  const file = await open(path, flags).catch((error) => (error.code === "ENOENT" ? null : Promise.reject(error)));
  if (!file) return null;
  try {
    return await use(file, (await file.stat()).size);
  } finally {
    await file.close();
  }
}
