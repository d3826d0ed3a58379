import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: [process.env.FREEZE ? "test/release/freeze.ts" : "test/**/*.test.ts"],
    globalSetup: "test/support/fresh-bundle.js",
    // Tests wait for states. These limits only end one that is never reached.
    testTimeout: 300_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
  },
});
