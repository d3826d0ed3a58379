import assert from "node:assert/strict";
import { test } from "node:test";
import { escapeHtml } from "../src/escape.js";

test("markup becomes text", () => {
  assert.equal(escapeHtml('<a href="x">Q&A</a>'), "&lt;a href=&quot;x&quot;&gt;Q&amp;A&lt;/a&gt;");
});
