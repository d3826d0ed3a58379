import { plain } from "../core/text.ts";
import { charactersOf } from "../system/width.ts";

/** One field of text, with the usual keys. A pasted line break stays in it. */
export class LineEditor {
  #before: string;
  #after = "";

  constructor(text = "") {
    this.#before = text;
  }

  get text(): string {
    return this.#before + this.#after;
  }

  /** The characters near the cursor. */
  get parts(): { before: string[]; at: string | undefined; after: string[] } {
    const [at, ...after] = charactersOf(this.#after.slice(0, 1000));
    return { before: charactersOf(this.#before.slice(-1000)), at, after };
  }

  insert(text: string): void {
    this.#before += plain(text);
  }

  press(key: string): void {
    const { before, at = "" } = this.parts;
    const cursor = this.#before.length;
    const left = cursor - (before.at(-1)?.length ?? 0);
    const right = cursor + at.length;
    const end = this.text.length;
    const wordStart = this.#before.trimEnd().lastIndexOf(" ") + 1;
    /** What is kept up to the cursor, and from where the rest is kept. */
    const edits: Record<string, [number, number]> = {
      left: [left, left],
      right: [right, right],
      home: [0, 0],
      "ctrl-a": [0, 0],
      end: [end, end],
      "ctrl-e": [end, end],
      backspace: [left, cursor],
      delete: [cursor, right],
      "ctrl-w": [wordStart, cursor],
      "ctrl-u": [0, cursor],
      "ctrl-k": [cursor, end],
    };
    const [upTo, from] = edits[key] ?? [cursor, cursor];
    const { text } = this;
    this.#before = text.slice(0, upTo);
    this.#after = text.slice(from);
  }
}
