import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Backlog, BacklogFormat, NewTask, Source } from "../api/source.ts";
import type { Status } from "../core/task.ts";
import { readTextFile, replaceTextFile, type TextFile } from "../system/text-file.ts";
import { whillyJson } from "./whilly-json.ts";

/** A backlog in a file, which its owner may be editing at any moment. */
export class FileSource implements Source {
  readonly #absolute: string;
  readonly #format: BacklogFormat = whillyJson;
  #file: TextFile | null = null;
  #stamp: string | null = null;

  constructor(
    root: string,
    readonly path: string,
  ) {
    this.#absolute = resolve(root, path);
  }

  changed(): boolean {
    return this.#stamp !== this.#currentStamp();
  }

  read(): Backlog {
    this.#stamp = this.#currentStamp();
    this.#file = null;
    const file = readTextFile(this.#absolute, this.path);
    const backlog = this.parse(file.text);
    this.#file = file;
    return backlog;
  }

  parse(text: string): Backlog {
    return this.#format.parse(text, this.path);
  }

  write(statuses: Map<string, Status>): boolean {
    if (!this.#file || this.changed()) return false;
    const text = this.#format.withStatuses(this.#file.text, statuses);
    const written = replaceTextFile(this.#absolute, this.#file, text);
    this.#stamp = null;
    if (!written) return false;
    this.#file = written;
    // The stamp may already be that of a save made just after ours, so it counts only if the bytes are ours.
    const stamp = this.#currentStamp();
    if (readFileSync(this.#absolute).equals(written.bytes)) this.#stamp = stamp;
    return true;
  }

  add(task: NewTask, taken: string[]): string | null {
    if (!this.#file || this.changed()) return null;
    const { text, id } = this.#format.withTask(this.#file.text, task, taken);
    this.parse(text);
    return replaceTextFile(this.#absolute, this.#file, text) ? id : null;
  }

  #currentStamp(): string {
    const stats = statSync(this.#absolute, { throwIfNoEntry: false, bigint: true });
    return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : "missing";
  }
}
