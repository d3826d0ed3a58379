import fs from "node:fs";
import { expect, test } from "vitest";
import { FAULTS } from "../simulation/faults.js";

const read = (path) => fs.readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("every test that the page on reliability cites is there", () => {
  const cited = [...read("docs/reliability.md").matchAll(/`(\w+\/[\w-]+)` "([^"]+)"/g)];
  const isThere = ([, file, words]) =>
    read(`test/${file}${file === "agents/contract" ? "" : ".test"}.ts`).includes(words);
  expect(cited.length).toBeGreaterThan(50);
  expect(cited.filter((citation) => !isThere(citation)).map(([text]) => text)).toEqual([]);
});

test.each(FAULTS)("the sabotage script can still cause this: %s", (_, __, ___, [file, sound]) => {
  expect(read(`src/${file}`)).toContain(sound);
});
