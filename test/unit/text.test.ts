import { execFileSync, spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { usefulEnd } from "../../src/core/excerpt.ts";
import { planName, taskSlug } from "../../src/core/names.ts";
import { redactor } from "../../src/core/secrets.ts";
import { plain, shellWord } from "../../src/core/text.ts";
import { stringWidth, toWidth, wrap } from "../../src/system/width.ts";

const SEEDED = { seed: 11 };
const awkward = fc.string({
  unit: fc.constantFrom(..."aA./-_ @{}~^:?*[\\'\"$`;#\n\r\x1b\x07\x9b界я🚀", ".lock", "..", "[2J", "]0;"),
});

test("plain text holds no control character but tab and line feed", () => {
  fc.assert(
    fc.property(awkward, (text) => !/[^\P{Cc}\n\t]/u.test(plain(text))),
    SEEDED,
  );
  expect(plain("\x1b[31mred\x1b[0m\r\n10%\r100%\r\n")).toBe("red\n100%\n");
});

test("a shell gives back any word as it was", () => {
  const words = fc.sample(awkward, { ...SEEDED, numRuns: 200 });
  const printed = execFileSync("/bin/sh", ["-c", `printf '%s\\0' ${words.map(shellWord).join(" ")}`], {
    encoding: "utf8",
  });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});

test("any ids give branch names that git accepts and that differ even without letter case", () => {
  const slugs = [];
  for (const id of new Set(fc.sample(awkward, { ...SEEDED, numRuns: 150 })))
    slugs.push(taskSlug(id, new Set(slugs.map((slug) => slug.toLowerCase()))));
  expect(new Set(slugs.map((slug) => slug.toLowerCase())).size).toBe(slugs.length);
  expect(
    slugs.filter((slug) => spawnSync("git", ["check-ref-format", `refs/heads/task/${slug}`]).status !== 0),
  ).toEqual([]);
  expect([taskSlug("T-1"), taskSlug("2.1")]).toEqual(["T-1", "2.1"]);
});

test.each([
  ["tasks.json", [], /^tasks$/],
  [".planning/shop_tasks.json", [], /^planning\/shop_tasks$/],
  ["../my plan.json", [], /^my-plan$/],
  ["Tasks.jsonc", ["tasks"], /^Tasks-\w{6}$/],
  ["tasks/landed.json", ["tasks"], /^tasks-landed-\w{6}$/],
])("the plan for %s beside %j", (path, taken, name) => {
  expect(planName(path, taken)).toMatch(name);
});

test("long output is cut to its end, but an early failure is kept", () => {
  const end = usefulEnd(["not ok 3 - totals", ...Array(5000).fill("ok"), "x".repeat(1e6), "1 failing"].join("\n"));
  expect(end).toMatch(/^not ok 3 - totals\n.*left out.*\n1 failing$/s);
  expect(end.length).toBeLessThan(2000);
});

test("an early failure keeps its test's name and its details, and passing tests are no failures", () => {
  const failure = ["# parses", "not ok 28 should be equal", "  ---", "    expected: 2", "    at: test/a.js:1:66"];
  const passing = Array(100).fill("ok 1 throws an error");
  const end = usefulEnd([...passing, ...failure.toSpliced(1, 0, "ok 27 parses"), ...passing, "# fail 1"].join("\n"));
  expect(end.split("\n[… earlier")[0].split("\n")).toEqual(failure);
});

test("secret-looking variables are blanked, and nothing else is", () => {
  const redact = redactor({ GH_TOKEN: "dummy-$&-value", HOME: "/home/someone", USE_TOKEN: "true" });
  expect(redact("dummy-$&-value in /home/someone is true")).toBe("<GH_TOKEN> in /home/someone is true");
});

test("text of any script is fitted by display width", () => {
  const titles = fc.string({ unit: fc.constantFrom(..."ab 界я🚀✅") });
  fc.assert(
    fc.property(titles, fc.integer({ min: 2, max: 12 }), (text, columns) => {
      expect(stringWidth(toWidth(text, columns))).toBe(columns);
      const lines = wrap(text, columns);
      expect(lines.filter((line) => stringWidth(line) > columns)).toEqual([]);
      expect(lines.join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
    }),
    SEEDED,
  );
});

test("a conjunct is as wide as tmux draws it, and an emoji sequence or a syllable stays one character", () => {
  const widths = {
    हिन्दी: 5,
    क्षत्रिय: 6,
    น้ำ: 2,
    "e\u0301": 1,
    漢字: 4,
    "\u1112\u1161\u11ab": 2,
    "👩‍👩‍👧": 2,
    "👍🏽": 2,
    "🇯🇵": 2,
    "1️⃣": 2,
  };
  expect(Object.keys(widths).map(stringWidth)).toEqual(Object.values(widths));
});
