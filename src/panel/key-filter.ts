import type { Key } from "../terminal/input.ts";

/** What a key does by itself: it only moves or shows, it changes something or leaves the panel, or it is no key here. */
export type KeyEffect = "looks" | "acts" | "none";

/** Someone who types a sentence is quicker than this from one key to the next. */
export const ALONE_MS = 500;
const TYPING_ENDS_MS = 2000;

/** Of the keys that are no characters, these belong to typing. */
const EDITING = ["enter", "backspace", "delete"];

/**
 * Keeps a sentence that was meant for another pane from being taken for commands. A key that acts waits a moment, and
 * counts only if no other follows it. Once one does, or a key means nothing, the rest of that typing is dropped.
 */
export class KeyFilter {
  #held: { group: unknown; isAlone: boolean; run(): void; timer: NodeJS.Timeout } | null = null;
  #isTyping = false;
  #lastAtMs = -Infinity;

  constructor(private readonly onTyping: () => void) {}

  /** Keys of one `group` may follow each other, as `+` and `-` do. The effect is asked when the key's turn has come. */
  press(key: Key, about: () => { effect: KeyEffect; group?: unknown }, run: () => void): void {
    const sinceMs = Date.now() - this.#lastAtMs;
    const isText = key.text !== null;
    this.#lastAtMs = isText ? Date.now() : -Infinity;
    this.#isTyping &&= sinceMs < TYPING_ENDS_MS && (isText || EDITING.includes(key.name));

    if (this.#settleHeld(key, about().group)) return;
    if (this.#isTyping) {
      this.#isTyping = key.name !== "enter";
      this.#lastAtMs = Date.now();
      this.onTyping();
      return;
    }

    const { effect, group } = about();
    this.#isTyping = isText && effect === "none";
    const release = () => {
      this.#held = null;
      run();
    };
    if (effect !== "acts" || !isText) run();
    else this.#held = { group, isAlone: sinceMs >= ALONE_MS, run, timer: setTimeout(release, ALONE_MS) };
  }

  /** Runs or drops the key that waits, now that this one has followed. Returns whether this one is used up by that. */
  #settleHeld(key: Key, group: unknown): boolean {
    const held = this.#held;
    if (!held) return false;
    clearTimeout(held.timer);
    this.#held = null;
    // People end a lone y with Enter.
    const endsIt = key.name === "enter" && held.isAlone && held.group === "y";
    const isMeant = key.text === null ? !EDITING.includes(key.name) : group === held.group;
    if (endsIt || isMeant) held.run();
    else this.#isTyping = true;
    return endsIt;
  }
}
