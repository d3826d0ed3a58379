import { dirname, resolve } from "node:path";
import type { SeenStatus } from "../core/backlog-edits.ts";
import { UserError } from "../core/errors.ts";
import { oneLine, shorten } from "../core/text.ts";
import type { Backlog, ReadOptions, Source, StatusUpdate } from "../ports/source.ts";
import { exec } from "../system/exec.ts";
import { readTextFile } from "../system/text-file.ts";
import { BacklogText } from "./backlog-text.ts";
import { stampOf } from "./file-source.ts";
import { beadsWord } from "./formats/beads.ts";

const POLL_MS = 30_000;
const TIMEOUT_MS = 60_000;

/**
 * A beads project where `bd` is installed. Its database holds the truth and the file is an export, which may lag. So
 * tasks are asked of `bd`, statuses go back through it, and what has landed stays so whatever it says.
 */
export class BeadsSource implements Source {
  /** Null if `bd` gives none, and the file must do. */
  #export: string | null = null;
  #askedAtMs = -Infinity;
  #last: { version: string; content: BacklogText | null } | null = null;
  /** What `bd` has been told since the last read. */
  #told = new Map<string, string>();
  /** Its calls go one at a time, so an export is never older than a status that was written before it was asked for. */
  #pending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly root: string,
    readonly path: string,
    private readonly program: string,
    private readonly complain: (text: string) => void = () => {},
  ) {}

  /** Only the first answer is waited for. */
  async refresh(): Promise<void> {
    const isFirst = this.#askedAtMs === -Infinity;
    if (performance.now() - this.#askedAtMs < POLL_MS) return;
    this.#askedAtMs = performance.now();
    const asked = this.#call(["export"]).then(({ code, out }) => {
      if (code === 0 && out.startsWith("{")) this.#export = out;
    });
    if (isFirst) await asked;
  }

  changed = (): boolean => this.#last?.version !== this.#version;

  read(options?: ReadOptions): Backlog {
    this.#last = { version: this.#version, content: null };
    this.#told.clear();
    const text = this.#export ?? readTextFile(resolve(this.root, this.path), this.path).text;
    this.#last.content = new BacklogText(text, this.path, { ...options, trustsJournal: true });
    return this.#last.content.backlog;
  }

  parse(): never {
    throw new UserError(`The tasks of ${this.path} are bd's, and not git's.`);
  }

  write(outcomes: Map<string, StatusUpdate>): Map<string, SeenStatus> | null {
    return this.#edit((content) => content.apply(outcomes));
  }

  reset = (): boolean => this.#edit((content) => content.reset()) !== null;

  add(): never {
    throw new UserError(`bd numbers the tasks of ${this.path}. Add it with bd create, and a run takes it up.`);
  }

  drain = (): Promise<unknown> => this.#pending;

  get #version(): string {
    return this.#export ?? stampOf(resolve(this.root, this.path));
  }

  #edit<T>(change: (content: BacklogText) => T): T | null {
    const content = this.#last?.content;
    if (!content || this.changed()) return null;
    const result = change(content);
    for (const { id, status } of content.changed) {
      const word = beadsWord(status);
      if (this.#told.get(id) === word) continue;
      this.#told.set(id, word);
      const args = word === "closed" ? ["close", "--reason=Landed by whilly"] : ["update", `--status=${word}`];
      void this.#call([...args, "--", id]).then(({ code, err }) => {
        if (code !== 0)
          this.complain(
            `bd was not told that ${id} is ${word} (${shorten(oneLine(err), 200)}). The journal keeps that.`,
          );
      });
    }
    return result;
  }

  #call(args: string[]) {
    const cwd = dirname(dirname(resolve(this.root, this.path)));
    const call = this.#pending.then(() => exec(this.program, args, { cwd, timeoutMs: TIMEOUT_MS }));
    this.#pending = call;
    return call;
  }
}
