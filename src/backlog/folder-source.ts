import { join, resolve } from "node:path";
import type { SeenStatus } from "../core/backlog-edits.ts";
import { UserError } from "../core/errors.ts";
import { isRebasing } from "../git/discover.ts";
import type { Backlog, ReadOptions, Source, StatusUpdate } from "../ports/source.ts";
import { disk } from "../system/disk.ts";
import { readTextFile, replaceTextFile, type TextFile } from "../system/text-file.ts";
import { BacklogText } from "./backlog-text.ts";
import { stampOf } from "./file-source.ts";
import { backlogMd, isCard } from "./formats/backlog-md.ts";
import { requireFewTasks } from "./limits.ts";
import { neighboursIn } from "./neighbours.ts";
import { requireSound } from "./recognise.ts";
import { parseMarkdown } from "./syntax/markdown.ts";

/** No file that is read can hold it. */
const BETWEEN_FILES = "\0";

/**
 * A Backlog.md folder, read as the text of its files in a row. git can put any of them back by itself, so what has
 * landed stays so whatever they say.
 */
export class FolderSource implements Source {
  readonly isInCheckout = true;
  #last: { files: { path: string; file: TextFile }[]; content: BacklogText } | null = null;
  #stamps = new Map<string, string>();

  constructor(
    private readonly root: string,
    readonly path: string,
    private readonly neighbours = neighboursIn(root),
  ) {}

  changed(): boolean {
    const paths = this.#paths();
    return (
      paths.length !== this.#stamps.size ||
      paths.length === 0 ||
      paths.some((path) => this.#stamps.get(path) !== this.#stampOf(path))
    );
  }

  read(options: ReadOptions = {}): Backlog {
    const paths = this.#paths();
    requireFewTasks(paths.length, this.path);
    this.#stamps = new Map(paths.map((path) => [path, this.#stampOf(path)]));
    this.#last = null;
    let end = 0;
    const files = paths.map((path) => {
      const file = readTextFile(resolve(this.root, path), path);
      requireSound(file.text, path);
      const offset = end;
      end += file.text.length + BETWEEN_FILES.length;
      return { path, file, offset, document: parseMarkdown(file.text, path) };
    });
    const cards = files.filter(({ document }) => isCard(document));
    const outline = backlogMd.outline(cards, { neighbours: this.neighbours });
    if (outline.items.length === 0) {
      throw new UserError(
        `${this.path}: this folder has no task files, which are Markdown with id, title and status in their front matter. Name a backlog's file, or Backlog.md's backlog/tasks.`,
      );
    }
    const text = files.map(({ file }) => file.text).join(BETWEEN_FILES);
    const how = { ...options, trustsJournal: true, recognised: { format: backlogMd, outline } };
    this.#last = { files, content: new BacklogText(text, this.path, how) };
    return this.#last.content.backlog;
  }

  parse(): never {
    throw new UserError(`${this.path} is a folder, and has no one text.`);
  }

  write(outcomes: Map<string, StatusUpdate>): Map<string, SeenStatus> | null {
    return isRebasing(this.root) ? null : this.#edit((content) => content.apply(outcomes));
  }

  copyIn(folder: string): Source {
    return new FolderSource(folder, this.path, this.neighbours);
  }

  reset(): boolean {
    return this.#edit((content) => content.reset()) !== null;
  }

  add(): never {
    throw new UserError(
      `Backlog.md numbers the tasks of ${this.path}. Add it with backlog task create, and a run takes it up.`,
    );
  }

  /** Each file is replaced in one step. If one has been saved meanwhile, all are read and written again. */
  #edit<T>(change: (content: BacklogText) => T): T | null {
    if (!this.#last || this.changed()) return null;
    const { files, content } = this.#last;
    const result = change(content);
    const texts = content.text.split(BETWEEN_FILES);
    for (const [index, each] of files.entries()) {
      const text = texts[index] ?? each.file.text;
      if (text === each.file.text) continue;
      // Its new stamp could be that of a later save, so it is read again.
      this.#stamps.delete(each.path);
      const written = replaceTextFile(resolve(this.root, each.path), each.file, text);
      if (!written) return null;
      each.file = written;
    }
    return result;
  }

  #paths(): string[] {
    const names = disk.list(resolve(this.root, this.path)).filter((name) => /^[^.].*\.md$/i.test(name));
    return names.sort().map((name) => join(this.path, name));
  }

  #stampOf(path: string): string {
    return stampOf(resolve(this.root, path));
  }
}
