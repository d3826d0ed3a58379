import { createHash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Disk } from "../ports/world.ts";

const MAX_READ_BYTES = 8 * 1024 * 1024;
const MIN_CLONED_BYTES = 1024 * 1024;
const PRIVATE_FOLDER = 0o700;
export const PRIVATE_FILE = 0o600;
/** A file's time can be this much early. */
export const FILE_TIME_GRAIN_MS = 2000;

export const disk: Disk = {
  read(path, maxBytes = MAX_READ_BYTES) {
    const bytes = readBytes(path, (size) => Math.max(0, size - maxBytes));
    return bytes && decode(bytes);
  },

  readLines(path, offset, rest, most = Number.POSITIVE_INFINITY) {
    const bytes = readBytes(path, () => offset) ?? Buffer.alloc(0);
    const lines = [];
    for (let start = 0, end = bytes.indexOf("\n"); end >= 0; start = end + 1, end = bytes.indexOf("\n", start)) {
      lines.push({ text: bytes.toString("utf8", start, end), end: offset + end + 1 });
      if (lines.length >= most) return lines;
    }
    // A line too long to read whole is passed over, or it would hide every line after it.
    const end = offset + bytes.length;
    if (lines.length === 0 && bytes.length === MAX_READ_BYTES) return [{ text: "", end }];
    const text = rest ? bytes.toString("utf8", bytes.lastIndexOf("\n") + 1) : "";
    return text ? [...lines, { text, end, unfinished: true }] : lines;
  },

  size: (path) => statOf(path)?.size ?? 0,

  list: (folder) => orMissing(() => fs.readdirSync(folder)) ?? [],

  digest(path) {
    const stats = lstat(path);
    if (stats?.isSymbolicLink()) return `link:${fs.readlinkSync(path)}`;
    if (!stats?.isFile()) return null;
    if (stats.size > MAX_READ_BYTES) return `large:${stats.size}:${stats.mtimeMs}`;
    return createHash("sha256").update(fs.readFileSync(path)).digest("base64url");
  },

  write: (path, text) => replace(withFolder(path), text),

  makeFolder: (path) => void fs.mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER }),

  copy: (from, to) => fs.cpSync(from, withFolder(to), { recursive: true, verbatimSymlinks: true }),

  async mirror(from, to, { via, except }) {
    // Sockets and pipes belong to the programs that made them.
    const filter = (path: string) => {
      const stats = except.includes(path) ? null : lstat(path);
      return stats !== null && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink());
    };
    if (!filter(from)) return disk.remove(to);
    const how = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    disk.remove(via);
    const isWhole = !except.some((path) => path.startsWith(`${from}/`));
    if (!isWhole || !(await copyByTool(from, via)))
      await fs.promises.cp(from, via, { ...how, filter, mode: fs.constants.COPYFILE_FICLONE });
    fs.renameSync(via, withFolder(to));
  },

  empty: (path) => void withOpenFile(path, fs.constants.O_WRONLY, (descriptor) => fs.ftruncateSync(descriptor)),

  move: (from, to) => void orMissing(() => fs.renameSync(from, to)),

  remove: (path) => fs.rmSync(path, { force: true, recursive: true }),
};

/**
 * Node makes no clones on macOS, and copies a folder of many files several times more slowly than `cp`. False where
 * `cp` cannot do it, or Node is as quick.
 */
async function copyByTool(from: string, to: string): Promise<boolean> {
  const stats = fs.lstatSync(from);
  if (!stats.isDirectory() && stats.size < MIN_CLONED_BYTES) return false;
  // The keeper of each pane's log uses this file, and starts no process.
  const [{ exec }, { toolVariables }] = await Promise.all([import("./exec.ts"), import("./tools.ts")]);
  const clone = process.platform === "darwin" ? "-c" : "--reflink=auto";
  const { code } = await exec("cp", [clone, "-RPp", from, to], { env: toolVariables() });
  if (code !== 0) disk.remove(to);
  return code === 0;
}

/**
 * Makes a folder that only this user can read, and that git ignores without a line in the user's own rules. A folder
 * that is not named for whilly and already holds other files is the user's, and is left as it is.
 */
export function makeIgnoredFolder(folder: string, except: string[] = []): void {
  const file = join(folder, ".gitignore");
  const rules = ["*", ...except.map((name) => `!${name}`), ""].join("\n");
  fs.mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  if (!basename(folder).includes("whilly") && disk.list(folder).length > 0 && disk.read(file) !== rules) return;
  makePrivate(folder);
  // A full disk leaves the file empty.
  if (disk.size(file) === 0) fs.writeFileSync(file, rules);
}

/** Takes away the group's and the others' access to a file or a folder, if it is there and is this user's. */
export function makePrivate(path: string): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.uid !== process.getuid?.() || (stats.mode & 0o077) === 0) return;
  try {
    fs.chmodSync(path, stats.mode & 0o700);
  } catch {
    // The file system is read-only, or has no modes.
  }
}

/** Makes the file's folder. In `.whilly`, which any part of whilly may find deleted, what is made is private. */
export function withFolder(path: string): string {
  if (path.includes("/.whilly/")) return withPrivateFolder(path);
  fs.mkdirSync(dirname(path), { recursive: true });
  return path;
}

/**
 * A task can write in its mailbox and in its worktree's local folder. A link that it has put on the way to a file of
 * whilly's there is removed, or whilly would read or write elsewhere on its behalf.
 */
export function withoutLinks(path: string): string {
  const [, top = "", rest] = inTaskFolder(path) ?? [];
  let step = top;
  for (const name of rest?.split("/") ?? []) {
    step += `/${name}`;
    if (lstat(step)?.isSymbolicLink()) fs.rmSync(step, { force: true });
  }
  return path;
}

const inTaskFolder = (path: string) =>
  /^(.*?\/\.whilly\/run)\/(.+)/s.exec(path) ?? /^(.*)\/(\.whilly\/local\/.+)/s.exec(path);

/** What a task has made unreadable, as with a link to itself, is not there. Any other such file is an error. */
function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (!inTaskFolder(path)) throw error;
  }
}

/**
 * Lends the body a plain file that is there, or gives null. A task may swap its file for a link or a pipe at any
 * moment, so what counts is what has been opened.
 */
export function withOpenFile<T>(path: string, flags: number, body: (descriptor: number, size: number) => T): T | null {
  // To open a pipe would wake the program that serves it.
  if (!statOf(path)?.isFile()) return null;
  const { O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  let descriptor: number;
  try {
    descriptor = fs.openSync(withoutLinks(path), flags | O_NONBLOCK | (inTaskFolder(path) ? O_NOFOLLOW : 0));
  } catch (error) {
    if (SWAPPED.includes((error as NodeJS.ErrnoException).code ?? "")) return null;
    throw error;
  }
  try {
    const stats = fs.fstatSync(descriptor);
    return stats.isFile() ? body(descriptor, stats.size) : null;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** What `open` says of a file that has gone, or has become a link, a folder or a pipe. */
const SWAPPED = ["ENOENT", "ENOTDIR", "ELOOP", "EISDIR", "ENXIO"];

export function withPrivateFolder(path: string): string {
  fs.mkdirSync(dirname(withoutLinks(path)), { recursive: true, mode: PRIVATE_FOLDER });
  return path;
}

/** As `disk.write`, for a file that only this user may read. */
export const writePrivate = (path: string, text: string): void => replace(withPrivateFolder(path), text, PRIVATE_FILE);

function replace(path: string, text: string, mode?: number): void {
  const temporary = `${path}.${process.pid}.tmp`;
  // It must not be written through a link that stands in its place.
  fs.rmSync(temporary, { force: true });
  fs.writeFileSync(temporary, text, { mode, flag: "wx" });
  fs.renameSync(temporary, path);
}

/** Text without its byte order mark, in the encoding that the mark names. */
export const decode = (bytes: Buffer): string => legacyHookDecode(bytes, "utf-8");

export const readBytes = (path: string, startOf: (size: number) => number): Buffer | null =>
  withOpenFile(path, fs.constants.O_RDONLY, (descriptor, size) => {
    const start = startOf(size);
    const bytes = Buffer.allocUnsafe(Math.min(Math.max(0, size - start), MAX_READ_BYTES));
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, bytes.length, start));
  });

export function orMissing<T>(operation: () => T): T | null {
  try {
    return operation();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return null;
    throw error;
  }
}

/** A variable or a link may name anything: a loop, a name that is too long, another user's folder. */
export function orUnreadable<T>(look: () => T): T | null {
  try {
    return look();
  } catch {
    return null;
  }
}

export const lstat = (path: string): fs.Stats | null => orMissing(() => fs.lstatSync(path));

/** Lends the body an empty folder, which is removed afterwards with all that it then holds. */
export async function inTemporaryFolder<T>(purpose: string, body: (folder: string) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), `whilly-${purpose}-`));
  try {
    return await body(folder);
  } finally {
    disk.remove(folder);
  }
}

/** Wakes whoever watches this file. They also look on a timer, so a failure here is no loss. */
export function touch(path: string): void {
  try {
    // Emptying a file first makes some file systems flush it.
    fs.writeFileSync(path, String(Date.now()), { flag: fs.constants.O_WRONLY | fs.constants.O_CREAT } as object);
  } catch {}
}
