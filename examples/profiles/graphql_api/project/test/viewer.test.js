import assert from "node:assert/strict";
import { test } from "node:test";
import { resolvers } from "../resolvers.js";

test("there is no viewer before signing in", () => {
  assert.equal(resolvers.Query.viewer(null, {}, {}), null);
});
