import { type Input, inputReader } from "./input.ts";
import { paint } from "./paint.ts";
import type { Line } from "./spans.ts";

/** The alternate screen, mouse reports and bracketed paste on; the cursor and line wrapping off. */
const ENTER = "\x1b[?1049h\x1b[?1000h\x1b[?1006h\x1b[?2004h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?2004l\x1b[?1006l\x1b[?1000l\x1b[m\x1b[?1049l";

/** This process's terminal, as lines. It writes only those that have changed. */
export class Screen {
  #painted: string[] = [];
  #open = false;
  readonly #onData: (data: string) => void;

  constructor(private readonly on: { input(input: Input): void; resize(): void }) {
    this.#onData = inputReader(on.input);
  }

  get size(): { columns: number; rows: number } {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  open(): void {
    this.#open = true;
    this.forget();
    process.stdin.setRawMode(true).setEncoding("utf8").on("data", this.#onData).resume();
    process.stdout.on("resize", this.#onResize).write(ENTER);
    process.on("exit", this.close);
  }

  readonly close = (): void => {
    if (!this.#open) return;
    this.#open = false;
    process.off("exit", this.close);
    process.stdout.off("resize", this.#onResize).write(LEAVE);
    process.stdin.off("data", this.#onData).pause().setRawMode(false);
  };

  show(lines: Line[]): void {
    if (!this.#open) return;
    const painted = lines.map((line) => paint(line, !process.env.NO_COLOR));
    const changes = painted
      .map((text, row) => (text === this.#painted[row] ? "" : `\x1b[${row + 1}H\x1b[2K${text}`))
      .join("");
    this.#painted = painted;
    // A terminal that knows these two marks shows the whole frame at once.
    if (changes) process.stdout.write(`\x1b[?2026h${changes}\x1b[?2026l`);
  }

  /** Has the next frame painted whole. */
  forget(): void {
    this.#painted = [];
  }

  ring(): void {
    process.stdout.write("\x07");
  }

  readonly #onResize = (): void => {
    this.forget();
    this.on.resize();
  };
}
