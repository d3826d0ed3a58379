import { type FileHandle, open } from "node:fs/promises";
import { KEY_SHAPES, secretValues } from "../core/secrets.ts";
import { readable } from "../system/readable.ts";

const HEAD_BYTES = 256 * 1024;
const TAIL_BYTES = 768 * 1024;
const LONGEST_KEY = 500;
const CHUNK_BYTES = 1024 * 1024;

/** What a terminal printed, as plain text. Of a long log that is its start and its end. Null if there is no log. */
export function excerptOf(path: string): Promise<string | null> {
  return withFile(path, "r", async (file, size) => {
    const text = async (start: number, length: number) => (await bytesAt(file, start, length)).toString();
    if (size <= HEAD_BYTES + TAIL_BYTES) return readable(await text(0, size));
    // A word that the cut goes through is dropped, because half a secret would not be recognised.
    const [head, tail] = [await text(0, HEAD_BYTES), await text(size - TAIL_BYTES, TAIL_BYTES)];
    const headEnd = Math.max(0, ...["\n", " "].map((gap) => head.lastIndexOf(gap)));
    const parts = [head.slice(0, headEnd), tail.replace(/^\S*\s*/, "")];
    const [start = "", end = ""] = await Promise.all(parts.map(readable));
    return `${start.trimEnd()}\n${leftOut(size - HEAD_BYTES - TAIL_BYTES, path)}\n${end}`;
  });
}

export const leftOut = (bytes: number, path: string): string =>
  `[… ${bytes.toLocaleString("en")} bytes left out. All of it is in ${path} …]`;

/** Overwrites each secret with stars where it stands, so that the log is never copied and no offset in it moves. */
export async function blankSecrets(path: string, env: Record<string, string | undefined>): Promise<void> {
  const secrets = secretValues(env)
    .flatMap(({ value }) => [...new Set([value, value.replaceAll("\n", "\r\n")])])
    .map((value) => Buffer.from(value))
    .sort((a, b) => b.length - a.length);
  const overlap = Math.max(LONGEST_KEY, secrets[0]?.length ?? 0);
  await withFile(path, "r+", async (file, size) => {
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
  });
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
