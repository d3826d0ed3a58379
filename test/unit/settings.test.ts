import fs from "node:fs";
import { expect, test } from "vitest";
import { settingsSchema } from "../../src/config/schema.ts";
import { checksOf, loadSettings, permissionsOf } from "../../src/config/settings.ts";
import { PACKAGE, sandbox } from "../support/project.ts";

function load(toml, env = {}, flags = {}) {
  const { root, write } = sandbox();
  write("whilly.toml", toml);
  return loadSettings(root, flags, env);
}

test("a flag beats a variable, which beats the file, in any letter case", () => {
  const toml = '\uFEFFMAX_PARALLEL = 4\r\nModel = "file"\r\nmax-task-retries = 0\r\nauto_merge = "No"\r\n';
  const { settings, warnings } = load(
    toml,
    { WHILLY_MODEL: "variable", WHILLY_MAX_PARALLEL: "5" },
    { max_parallel: "6" },
  );
  expect(settings).toMatchObject({
    max_parallel: 6,
    model: "variable",
    max_task_retries: 0,
    auto_merge: "no",
    verify_timeout: 600,
  });
  expect(warnings).toEqual([]);
});

test.each([
  ["npm test", ["npm test"]],
  ['["a", "b"]', ["a", "b"]],
  ['[ "$A" = b ]', ['[ "$A" = b ]']],
  ["[]", []],
])("WHILLY_CHECKS=%s", (value, checks) => {
  expect(load('checks = ["file"]', { WHILLY_CHECKS: value }).settings.checks).toEqual(checks);
});

test("--verify-command adds to the checks", () => {
  const { settings } = load('checks = "make"', {}, { verify_commands: ["unit=A=1 npm test"] });
  expect(checksOf(settings)).toEqual([
    { name: "make", command: "make" },
    { name: "unit", command: "A=1 npm test" },
  ]);
  expect(() => checksOf({ checks: [], verify_commands: ["npm test"] })).toThrow(/NAME=CMD/);
});

test.each([
  ["checks = [npm test]", {}, {}, /whilly.toml:1:\d+: invalid TOML/],
  ["\nmax_parallel = 0", {}, {}, /whilly.toml:2: max_parallel should be a whole number, 1 or more, not 0/],
  ["", { WHILLY_MAX_PARALLEL: "many" }, {}, /WHILLY_MAX_PARALLEL should be a whole number.*"many"/],
  ["", { OPENCODE_SERVER_URL: "http://me:dummy@localhost" }, {}, /^OPENCODE_SERVER_URL should hold no login[^@]*$/],
  ["", {}, { auto_merge: "maybe" }, /--auto-merge should be "ask", "yes" or "no"/],
  ['[agents.mine]\ncommand = "my-agent --go"', {}, {}, /agents.mine.command should be a list of words/],
  ['[agents.mine]\ncommand = ["a"]\nchecks = ["npm test"]', {}, {}, /has checks.*above the first \[table\]/],
])("bad setting %# names its origin", (toml, env, flags, message) => {
  expect(() => load(toml, env, flags)).toThrow(message);
});

test("a setting that has no effect is never passed over in silence", () => {
  expect(load('check = "npm test"').warnings).toEqual([
    expect.stringMatching(/check is not a setting.*Did you mean checks/),
  ]);
});

test("the reference page has every setting", () => {
  const documented = [...fs.readFileSync(`${PACKAGE}/docs/settings.md`, "utf8").matchAll(/^\| `(\w+)` \|/gm)].map(
    ([, key]) => key,
  );
  expect(documented.sort()).toEqual(Object.keys(settingsSchema.shape).sort());
});

test("the agents' own variables are read, and the safe switches map onto permissions", () => {
  const { settings } = load("", {
    WHILETRUE_CODEX_BIN: "/a",
    OPENCODE_BIN: "/b",
    WHILLY_CLAUDE_SAFE: "0",
    OPENCODE_SAFE: "1",
  });
  expect([settings.codex_bin, settings.opencode_bin]).toEqual(["/a", "/b"]);
  expect(["claude", "opencode", "codex"].map((agent) => permissionsOf(settings, agent))).toEqual([
    "all",
    "edits",
    "edits",
  ]);
  expect(permissionsOf({ ...settings, permissions: "read" }, "claude")).toBe("read");
});
