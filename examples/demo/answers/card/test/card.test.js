import assert from "node:assert/strict";
import { test } from "node:test";
import { card } from "../src/card.js";

test("a card links to its post", () => {
  assert.equal(card({ title: "Q&A", body: "Ask" }), '<a href="/q-a">Q&amp;A</a><p>Ask (1)</p>');
});
