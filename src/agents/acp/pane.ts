import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from "node:readline";
import { shorten } from "../../core/text.ts";
import type { Bridge } from "../../ports/adapter.ts";

const MAX_LINE_CHARS = 4000;

export interface Typist {
  /** The lines of one paste come together. */
  typed(text: string): void;
  interrupt(): void;
  leave(): void;
}

/** The conversation as lines that scroll, and under them the input line of an interactive agent. */
export class ChatPane {
  readonly #input: Interface | undefined;
  /** A secret can be blanked only when it is whole, so streamed text is shown a line at a time. */
  #unfinished = "";

  constructor(
    private readonly bridge: Bridge,
    typist: Typist,
  ) {
    if (!bridge.interactive || !process.stdin.isTTY) return;
    const lines: string[] = [];
    this.#input = createInterface({ input: process.stdin, output: process.stdout, prompt: "› " })
      .on("line", (line) => {
        if (lines.push(line) === 1) setImmediate(() => typist.typed(lines.splice(0).join("\n").trim()));
        this.#input?.prompt();
      })
      .on("SIGINT", typist.interrupt)
      // Nothing could bring a suspended pane back.
      .on("SIGTSTP", () => {})
      .on("close", typist.leave);
  }

  /** Adds to the agent's text. */
  stream(text: string): void {
    const lines = (this.#unfinished + text).split("\n");
    this.#unfinished = (lines.pop() ?? "").slice(0, MAX_LINE_CHARS * 2);
    if (lines.length > 0) this.#print(lines);
  }

  /** Shows whole lines, after any text that was streamed. */
  show(text?: string): void {
    const lines = [...(this.#unfinished ? [this.#unfinished] : []), ...(text?.split("\n") ?? [])];
    this.#unfinished = "";
    if (lines.length > 0) this.#print(lines);
  }

  #print(lines: string[]): void {
    const input = this.#input;
    const rows = input?.getCursorPos().rows ?? 0;
    if (input) {
      moveCursor(process.stdout, 0, -rows);
      cursorTo(process.stdout, 0);
      clearScreenDown(process.stdout);
    }
    this.bridge.show(lines.map((line) => shorten(line, MAX_LINE_CHARS)).join("\n"));
    // To redraw a draft that wraps, readline first moves up by the rows that it had.
    process.stdout.write("\n".repeat(rows));
    if (process.stdin.readable) input?.prompt(true);
  }
}
