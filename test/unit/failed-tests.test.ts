import fs from "node:fs";
import { expect, test } from "vitest";
import { failuresFirst } from "../../src/core/excerpt.ts";

// What Node 20.20, Vitest 4.1, Jest 30.5, Mocha 12.0, pytest 9.0, Go 1.26, Rust 1.95, TypeScript 7.1, ESLint 10.17,
// tape 5.12 and pnpm 12.31 printed, with the project's folder changed to /app.
const printed = (name) => fs.readFileSync(new URL(`runner-output/${name}.txt`, import.meta.url), "utf8");

const NODE = ["the birch total", "the alder list"];
const GO = ["TestBirchTotal", "TestLists/alder"];
const NOISE = Array.from({ length: 1500 }, (_, n) => `request ${n}: error, will fail over`).join("\n");

test.each([
  ["node-tap", NODE, "42 == 41"],
  ["node-spec", NODE, "42 == 41"],
  ["pnpm", NODE.map((name) => `packages/a test: ${name}`), "42 == 41"],
  ["vitest", ["broken.test.js [", "totals > the birch total", "the alder list"], "expected 42 to be 41"],
  ["jest", ["totals › the birch total", "the alder list", "broken.test.js › Test suite failed"], "Expected: 41"],
  ["mocha", ["the alder list", "totals the birch total"], "42 == 41"],
  ["tape", NODE.map((name) => `${name} › should be`), "expected: 41"],
  ["pytest", ["setup of test_with_db", "TestTotals.test_birch_total", "test_alder_list[2]"], "assert (40 + 2) == 41"],
  ["go", GO, "got 42, want 41"],
  ["go-verbose", GO, "got 42, want 41"],
  ["cargo", ["tests::alder_list", "tests::birch_total"], "right: 41"],
  ["rustc", ["mismatched types"], "src/lib.rs:1"],
  ["tsc", ["sum.ts(1,14): error TS2322", "sum.ts(2,14)"], "Type 'number' is not assignable"],
  ["tsc-pretty", ["sum.ts:1:14 - error TS2322", "sum.ts:2:14"], "Type 'number' is not assignable"],
  ["eslint", ["sum.js:1:7 'birch' is assigned", "sum.js:2:1 'alder' is not defined"], "no-undef"],
])("of what %s prints, the failures come first, however much stands around them", (runner, names, detail) => {
  const { failing, text } = failuresFirst([NOISE, printed(runner), NOISE].join("\n"));
  expect(failing).toEqual(names.map((name) => expect.stringContaining(name)));
  expect(text).toMatch(new RegExp(`^${names.length} failures?:\n- `));
  expect(text).toContain(detail);
  expect(text.length).toBeLessThan(6000);
});

test("a failure that Jest repeats in its summary is one, and a thousand are cut short", () => {
  expect(failuresFirst(printed("jest").repeat(2)).failing).toHaveLength(3);
  const many = Array.from({ length: 1000 }, (_, n) => `not ok ${n} - case ${n}\n  error: ${"x".repeat(300)}`);
  const { failing, text } = failuresFirst(many.join("\n"));
  expect([failing.length, text.length < 20_000]).toEqual([1000, true]);
  expect(text).toContain("- and 950 more");
});

test("where no test can be made out, the end is given", () =>
  expect(failuresFirst("building\nit broke\n")).toEqual({ text: "building\nit broke", failing: [] }));
