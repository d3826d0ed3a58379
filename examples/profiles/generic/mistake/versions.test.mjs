import assert from "node:assert/strict";
import { test } from "node:test";
import { newest } from "./versions.mjs";

test("parts are compared as numbers", () => {
  assert.equal(newest(["1.9.0", "1.10.0"]), "1.10.0");
});
