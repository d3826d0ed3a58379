import assert from "node:assert/strict";
import { test } from "node:test";
import { resolvers } from "../resolvers.js";

test("fullName is the stored name", () => {
  assert.equal(resolvers.User.fullName({ name: "Test User" }), "Test User");
});
