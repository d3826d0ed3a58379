import fs from "node:fs";
import { orMissing, PRIVATE_FILE, withPrivateFolder } from "./disk.ts";

// A log that nears its cap is replaced by its start, a note, and an end of a quarter of the cap, and then grows again.

export const MB = 1024 * 1024;
/** The note always stands here, so a reader need not know the cap. */
export const START_BYTES = 256 * 1024;

const noteOf = (bytes: number) => `\n[whilly left out ${bytes} bytes here: see max_log_mb]\n`;
const NOTE = /^\n\[whilly left out (\d{1,15}) bytes here: see max_log_mb\]\n/;

interface Gap {
  /** How many are left out. */
  bytes: number;
  /** The offset in the file at which the output goes on. */
  end: number;
  /** What to add to an offset past that, for its place in all that was printed. */
  shift: number;
}

const NO_GAP: Gap = { bytes: 0, end: START_BYTES, shift: 0 };

export function gapIn(descriptor: number): Gap {
  const buffer = Buffer.alloc(80);
  fs.readSync(descriptor, buffer, 0, buffer.length, START_BYTES);
  const [note, bytes] = NOTE.exec(buffer.toString("latin1")) ?? [];
  return note ? { bytes: Number(bytes), end: START_BYTES + note.length, shift: Number(bytes) - note.length } : NO_GAP;
}

export const gapOf = (path: string): Gap => withOpen(path, gapIn) ?? NO_GAP;

const fullAt = (maxMb: number) => (maxMb * MB * 7) / 8;

/** Leaves out the middle of the file, if it is near its cap. */
export function capLog(path: string, maxMb: number): void {
  withOpen(path, (descriptor) => {
    const { size } = fs.fstatSync(descriptor);
    if (size <= fullAt(maxMb)) return;
    const resume = size - (maxMb * MB) / 4;
    const draft = `${path}.cut`;
    const buffer = Buffer.allocUnsafe(START_BYTES);
    const bytesAt = (at: number) => buffer.subarray(0, fs.readSync(descriptor, buffer, 0, buffer.length, at));
    try {
      fs.writeFileSync(draft, bytesAt(0), { mode: PRIVATE_FILE });
      fs.appendFileSync(draft, noteOf(resume + gapIn(descriptor).shift - START_BYTES));
      for (let at = resume; at < size; at += buffer.length) fs.appendFileSync(draft, bytesAt(at));
      fs.renameSync(draft, path);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  });
}

/** A log that this process writes. What cannot be written is lost, and the program that printed it runs on. */
export class CappedLog {
  #descriptor: number;
  /** Without the preview. */
  #size: number;
  #hasPreview = false;

  constructor(
    private readonly path: string,
    private readonly maxMb: number,
  ) {
    this.#descriptor = this.#open();
    this.#size = fs.fstatSync(this.#descriptor).size;
  }

  /** The `preview` follows the bytes until the next write, which takes it back. */
  write(bytes: Buffer, preview: Buffer): void {
    try {
      if (this.#hasPreview) fs.ftruncateSync(this.#descriptor, this.#size);
      this.#hasPreview = false;
      this.#size += fs.writeSync(this.#descriptor, bytes);
      if (this.#size > fullAt(this.maxMb)) this.#cut();
      this.#hasPreview = preview.length > 0 && fs.writeSync(this.#descriptor, preview) > 0;
    } catch {
      // The disk is full, or the folder is no longer ours to write in.
    }
  }

  #cut(): void {
    capLog(this.path, this.maxMb);
    const next = this.#open();
    this.close();
    this.#descriptor = next;
    this.#size = fs.fstatSync(next).size;
  }

  #open(): number {
    return fs.openSync(withPrivateFolder(this.path), "a", PRIVATE_FILE);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }
}

function withOpen<T>(path: string, use: (descriptor: number) => T): T | null {
  const descriptor = orMissing(() => fs.openSync(path, "r"));
  if (descriptor === null) return null;
  try {
    return use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
