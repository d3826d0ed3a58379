import { defineConfig } from "vitest/config";

/** These replace modules or the environment, so each needs a process of its own. The others share theirs. */
const MOCKING = ["test/unit/{secrets,systems,night,ci}.test.ts", "test/trackers/{jira-tracker,gh}.test.ts"];

// Tests wait for states. These limits only end one that is never reached.
const limits = { testTimeout: 300_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    globalSetup: "test/support/fresh-bundle.js",
    maxWorkers: 3,
    projects: process.env.FREEZE
      ? [{ test: { ...limits, include: ["test/release/freeze.ts"] } }]
      : [
          { test: { ...limits, name: "shared", include: ["test/**/*.test.ts"], exclude: MOCKING, isolate: false } },
          { test: { ...limits, name: "alone", include: MOCKING } },
        ],
  },
});
