import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { SeenStatus } from "../core/backlog-edits.ts";
import { assertDefined } from "../core/errors.ts";
import { isRebasing } from "../git/discover.ts";
import type { NewTask, Revision } from "../ports/format.ts";
import type { Backlog, ReadOptions, Source, StatusUpdate } from "../ports/source.ts";
import { readTextFile, replaceTextFile, type TextFile } from "../system/text-file.ts";
import { BacklogText, type TextOptions } from "./backlog-text.ts";
import { neighboursIn } from "./neighbours.ts";
import { revised } from "./revise.ts";

/** A backlog in a file, which its owner may be editing at any moment. */
export class FileSource implements Source {
  readonly isInCheckout = true;
  readonly #absolute: string;
  #last: { file: TextFile; content: BacklogText; options: TextOptions } | null = null;
  #stamp: string | null = null;

  constructor(
    private readonly root: string,
    readonly path: string,
    private readonly neighbours = neighboursIn(root),
  ) {
    this.#absolute = resolve(root, path);
  }

  changed(): boolean {
    return this.#stamp !== stampOf(this.#absolute);
  }

  read(reading: ReadOptions = {}): Backlog {
    const options = { ...reading, neighbours: this.neighbours };
    this.#stamp = stampOf(this.#absolute);
    this.#last = null;
    const file = readTextFile(this.#absolute, this.path);
    this.#last = { file, options, content: new BacklogText(file.text, this.path, options) };
    return this.#last.content.backlog;
  }

  parse(text: string, options?: ReadOptions): Backlog {
    return new BacklogText(text, this.path, { ...options, neighbours: this.neighbours }).backlog;
  }

  write(outcomes: Map<string, StatusUpdate>): Map<string, SeenStatus> | null {
    // git gives a rebase up if a tracked file changes under it.
    if (isRebasing(this.root)) return null;
    return this.#edit((content) => content.apply(outcomes));
  }

  copyIn(folder: string): Source {
    return new FileSource(folder, this.path, this.neighbours);
  }

  reset(): boolean {
    return this.#edit((content) => content.reset()) !== null;
  }

  add(task: NewTask, taken: string[]): string | null {
    if (!this.#last || this.changed()) return null;
    const { text, id } = this.#last.content.withTask(task, taken);
    return this.replace(text) ? id : null;
  }

  revised(revisions: Revision[], taken: string[]) {
    const { file, options } = assertDefined(this.#last);
    const result = { before: file.text, text: file.text, ids: [] as string[][] };
    for (const revision of revisions) {
      const { text, ids } = revised(result.text, this.path, options, revision, taken);
      result.text = text;
      result.ids.push(ids);
    }
    return result;
  }

  replace(text: string): boolean {
    return this.#last !== null && replaceTextFile(this.#absolute, this.#last.file, text) !== false;
  }

  #edit<T>(change: (content: BacklogText) => T): T | null {
    if (!this.#last || this.changed()) return null;
    const { file, content } = this.#last;
    const result = change(content);
    const { text } = content;
    if (text === file.text) return result;
    const written = replaceTextFile(this.#absolute, file, text);
    this.#stamp = null;
    if (!written) return null;
    this.#last.file = written;
    // The stamp may already be that of a save made just after ours, so it counts only if the bytes are ours.
    const stamp = stampOf(this.#absolute);
    if (readFileSync(this.#absolute).equals(written.bytes)) this.#stamp = stamp;
    return result;
  }
}

/** It differs after any save. */
export function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : "missing";
}
