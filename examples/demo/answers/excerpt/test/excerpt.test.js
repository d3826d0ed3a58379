import assert from "node:assert/strict";
import { test } from "node:test";
import { EXCERPT_WORDS, excerpt } from "../src/excerpt.js";

test("a short post stays whole", () => {
  assert.equal(excerpt("Hello"), "Hello");
});

test("a long post is cut", () => {
  assert.equal(excerpt("la ".repeat(EXCERPT_WORDS + 1)), `${"la ".repeat(EXCERPT_WORDS).trim()}…`);
});
