import { expect, onTestFinished, test, vi } from "vitest";
import { ALONE_MS, KeyFilter } from "../../src/panel/key-filter.ts";

const EFFECTS = { p: "acts", e: "acts", y: "acts", j: "looks", l: "looks", enter: "looks", down: "looks" };

/** The keys that get through, of bursts that are typed with a long pause after each. */
function heard(...bursts) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const keys = [];
  const filter = new KeyFilter(() => {});
  for (const burst of bursts) {
    for (const letter of burst) {
      const name = { "\r": "enter", "↓": "down" }[letter] ?? letter;
      const effect = EFFECTS[name] ?? "none";
      filter.press(
        { name, text: name === letter ? letter : null },
        () => ({ effect, group: name }),
        () => effect !== "none" && keys.push(name),
      );
      vi.advanceTimersByTime(ALONE_MS / 2);
    }
    vi.advanceTimersByTime(5000);
  }
  return keys.join(" ");
}

test.each([
  [["p", "e"], "p e"],
  [["jjp"], "j j p"],
  [["pp"], "p p"],
  [["p↓"], "p down"],
  [["y\r"], "y"],
  [["please stop\r"], ""],
  [["No, English only\r"], ""],
  [["yes\r"], ""],
  [["e\r"], ""],
  [["ly\r"], "l"],
  [["let me see", "p"], "l p"],
  [["x↓p"], "down p"],
])("of %j, these count: %s", (bursts, keys) => expect(heard(...bursts)).toBe(keys));
