import fc from "fast-check";
import { expect, test } from "vitest";
import { readable } from "../../src/system/readable.ts";
import { charactersOf } from "../../src/system/width.ts";
import { mutations } from "../fuzz/inputs.ts";
import { attempt, TARGETS } from "../fuzz/targets.ts";

test.each(Object.entries(TARGETS))("%s holds its properties", async (_, target) => {
  let accepted = 0;
  const holds = async (text) => {
    if (await attempt(target, text)) accepted++;
  };
  const examples = [...target.seeds, ...(target.found ?? [])].map((text) => [text]);
  await fc.assert(fc.asyncProperty(mutations(target.seeds).ordinary, holds), { seed: 1, numRuns: 100, examples });
  // A target that refused everything would prove nothing.
  expect(accepted).toBeGreaterThan(5);
});

test("binary output is shown as a note, and text in an old encoding is kept", async () => {
  const junk = Buffer.from(Array.from({ length: 2 ** 16 }, (_, n) => (n % 2 ? 0xff : (n * 7) >> 1)));
  expect(await readable(`before\n${junk.subarray(1)}\nafter`)).toBe("before\n[… binary output …]\nafter");
  const latin = Buffer.from("Le café du matin est prêt, dit-on dans la cuisine de la maison.\n".repeat(99), "latin1");
  expect(await readable(`${latin}`)).toBe(`${latin}`);
});

test("a long text is split into the same characters as a short one", () => {
  const pieces = fc.constantFrom("a", "é", "👨‍👩‍👧", "🇩🇪", "🇩", "क्षि", "한", "\u200d", "🚀", "\u0301".repeat(300));
  const whole = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
  fc.assert(
    fc.property(fc.string({ unit: pieces, minLength: 50, maxLength: 200 }), (text) => {
      expect(charactersOf(text)).toEqual(whole(text));
    }),
    { seed: 1, numRuns: 50 },
  );
});
