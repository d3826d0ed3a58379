import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { utf16fromStringLoose } from "@exodus/bytes/utf16.js";
import { messageOf, UserError } from "../core/errors.ts";
import { decode } from "./disk.ts";

const MAX_MEGABYTES = 64;

/** A file of the user's, with what it takes to write it back the way they saved it. */
export interface TextFile {
  text: string;
  bytes: Buffer;
}

/** Reads UTF-8 or UTF-16. `shown` is the name to use in messages. */
export function readTextFile(path: string, shown: string): TextFile {
  const bytes = readWithinLimit(path, shown);
  const file = { text: decode(bytes), bytes };
  if (!encodeLike(file, file.text).equals(bytes)) {
    const line = file.text.slice(0, file.text.indexOf("\uFFFD")).split("\n").length;
    throw new UserError(`${shown}:${line}: this is not UTF-8 text. Save the file as UTF-8.`);
  }
  return file;
}

/**
 * Replaces the file in one step, keeping its encoding, mode and any link to it. Returns false, and leaves it alone,
 * if someone has saved it since `was` was read.
 */
export function replaceTextFile(path: string, was: TextFile, text: string): TextFile | false {
  const target = fs.realpathSync(path);
  // One fixed name: what a crash leaves behind is taken up by the next write.
  const temporary = join(dirname(target), `.${basename(target)}.whilly-tmp`);
  const bytes = encodeLike(was, text);
  try {
    fs.writeFileSync(temporary, bytes, { mode: 0o600, flush: true });
    fs.chmodSync(temporary, fs.statSync(target).mode);
    if (!fs.readFileSync(target).equals(was.bytes)) return false;
    fs.renameSync(temporary, target);
    return { text, bytes };
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

function readWithinLimit(path: string, shown: string): Buffer {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${shown}: there is no such file. Check the name and the folder you are in.`);
  if (!stats.isFile()) throw new UserError(`${shown}: this is not a file. Name the file itself.`);
  if (stats.size > MAX_MEGABYTES * 2 ** 20) {
    throw new UserError(`${shown}: the file is too large; the limit is ${MAX_MEGABYTES} MB. Split it.`);
  }
  try {
    return fs.readFileSync(path);
  } catch (error) {
    throw new UserError(`${shown}: it cannot be read (${messageOf(error)}). Check its permissions.`);
  }
}

function encodeLike({ bytes }: TextFile, text: string): Buffer {
  const marked = getBOMEncoding(bytes);
  const whole = marked ? `\uFEFF${text}` : text;
  if (!marked || marked === "utf-8") return Buffer.from(whole);
  return Buffer.from(utf16fromStringLoose(whole, marked === "utf-16le" ? "uint8-le" : "uint8-be"));
}
