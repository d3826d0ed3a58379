import assert from "node:assert/strict";
import { test } from "node:test";
import { countWords } from "../src/words.js";

test("any white space separates words", () => {
  assert.equal(countWords("one two\nthree"), 3);
});

test("an empty post has no words", () => {
  assert.equal(countWords(""), 0);
});
