import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { denyPatternsOf } from "../../src/config/policy.ts";
import { loadProfile, NO_PROFILE } from "../../src/config/profile/index.ts";
import { backlogOf } from "../../src/config/profile/plan.ts";
import { BUILT_IN } from "../../src/config/profile/schema.ts";
import { pipelineOf, unmetIn } from "../../src/config/profile/stages.ts";
import { concernsIn, describeConcerns } from "../../src/core/review-flags.ts";
import { patchLines } from "../../src/views/patch.ts";

const root = fs.mkdtempSync(path.join(os.tmpdir(), "whilly-profiles-"));
afterAll(() => fs.rmSync(root, { recursive: true }));

function load(files) {
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(root, name), text);
  return loadProfile(root, Object.keys(files)[0]);
}

const HEAD = "project: { id: app, workspace: . }\n";

test("generic changes nothing", () => {
  const { name, description, plan } = NO_PROFILE;
  expect({ ...loadProfile(root, "generic"), name, description, plan }).toEqual(NO_PROFILE);
});

test.each([
  ["generic", 3, ["verify"]],
  ["feature_development", 5, ["decompose-feature", "review-and-release"]],
  ["graphql_api", 5, ["human-api-review"]],
  ["ETL", 8, ["build-qa-test-plan", "deploy-stage", "release-decision"]],
  ["documentation", 4, ["human-doc-review"]],
])("the plan of %s is a chain with Python Whilly's gates", (name, length, gates) => {
  const { tasks } = backlogOf(loadProfile(root, name));
  expect(tasks.map(({ dependencies }) => dependencies)).toEqual([
    [],
    ...tasks.slice(0, length - 1).map(({ id }) => [id]),
  ]);
  expect(tasks.filter(({ review }) => review).map(({ id }) => id.slice(8).toLowerCase())).toEqual(gates);
});

test("both shapes are read, in each format", () => {
  const wanted = { id: "app", agent: "opencode", review: "land", checks: [{ name: "unit", command: "make test" }] };
  const specified = {
    Project: { id: "app", workspace: ".", default_runner: "opencode" },
    verification: { commands: [{ name: "unit", command: "make test" }] },
    human_review: { required_before_done: true },
  };
  expect(load({ "a.json": `\uFEFF${JSON.stringify(specified)}` })).toMatchObject(wanted);
  expect(load({ "a.yml": JSON.stringify(specified) })).toMatchObject(wanted);
  const shipped = `name = "app"\r\ndefault_runner = "opencode"\r\n[[pipeline]]\r\nid = "do"\r\nkind = "development"\r
title = "Do it"\r\nhuman_gate = true\r\n[[verification_commands]]\r\nname = "unit"\r\ncommand = "make test"\r\n`;
  expect(load({ "a.toml": shipped })).toMatchObject(wanted);
});

test("a profile adds to the one that it extends, and replaces a check of the same name", () => {
  const profile = load({
    "child.yaml": "extends: team.yaml\nguidance: [Two]\nverification_commands: [{ name: tests, command: tox }]",
    "team.yaml": "extends: python_backend\nguidance: [One]\nprotected: [ci/]",
  });
  expect(profile).toMatchObject({ type: "python_backend", files: ["child.yaml", "team.yaml"], protected: ["ci/"] });
  expect(profile.guidance.slice(-2)).toEqual(["One", "Two"]);
  expect(profile.checks.map(({ name }) => name)).toEqual(["syntax", "tests", "lint"]);
  expect(profile.checks[1].command).toBe("tox");
});

test.each([
  ["repositories: [{ id: docs, writable: false }]", ["repositories"]],
  [
    "release_policy: { tag: true }\nenvironment: stage\noutputs: { a: b }",
    ["release_policy", "environment", "outputs"],
  ],
  ["repositories: []\nrelease_policy: {}\nenvironment: ''", []],
  ["verification_commands: [{ name: t, command: x, repair_max_attempts: 0 }]", ["repair_max_attempts of the check t"]],
  ["sources: [{ type: json_plan, config: { path: a.json } }]", []],
  ["sources: [{ type: json_plan, filters: { label: x } }]", ["filters of the source json_plan"]],
  ["sources: [{ type: json_plan }, { type: json_plan }]", ["each source json_plan but the first"]],
  ["sinks: [{ type: github_pr, config: { draft: true, reviewers: [a] } }]", ["config.reviewers of the sink github_pr"]],
  ["pipeline: [{ id: a, title: A, agent_mode: human, config: { prompt: x } }]", ["agent_mode of the stage a"]],
  ["pipeline: [{ id: a, type: verify, title: A, config: { prompt: x } }]", ["config.prompt of the stage a"]],
  [
    "repositories: [{ id: r, role: qa }]\nplan: [{ id: a, title: A, repo_role: qa }]",
    ["repositories", "repo_role of the stage a"],
  ],
  ["human_loop: { required_steps: [sign] }", ["human_loop.required_steps for the absent stage sign"]],
  ["project: { id: a, workspace: /srv/app }", ["project.workspace outside the repository"]],
])("of %j, nothing acts on %j, in the file or in one that extends it", (text, unmet) => {
  const parent = { "a.yaml": text.startsWith("project") ? text : `${HEAD}${text}` };
  expect(unmetIn(load(parent))).toEqual(unmet);
  expect(unmetIn(load({ "heir.yaml": "extends: a.yaml", ...parent }))).toEqual(unmet);
});

test("the built-in profiles ask for nothing in vain", () =>
  expect(BUILT_IN.flatMap((name) => unmetIn(loadProfile(root, name)))).toEqual([]));

test("a gate between two stages of work is a step, and sends back only the stage before it", () => {
  const stages =
    "[{ id: design, title: Design, human_gate: true }, { id: build, title: Build, commands: ['echo {{x}}'] }]";
  const [first, second] = JSON.parse(pipelineOf(load({ "a.yaml": `name: app\npipeline: ${stages}` })).text).pipeline;
  expect(first.loop.do.at(-1).wires.rejected.to).toBe("design");
  expect(second.loop.do.map((step) => Object.keys(step).at(-1))).toEqual(["agent", "gate.shell", "verify", "land"]);
});

test.each([
  ["project: { id: app }", /a\.yaml:1.*project\.workspace is missing/],
  [`${HEAD}pipeline: [{ type: execute }]`, /a\.yaml:2.*id is missing/],
  [`${HEAD}pipeline: [{ id: a, type: exekute }]`, /"exekute".*execute.*one of: intake, gate/],
  ["project: { id: app, workspace: ., default_runner: gpt }", /default_runner cannot be "gpt".*claude_cli/],
  [`${HEAD}sinks: [{ type: email }]`, /sinks\[0\]\.type cannot be "email".*github_pr/],
  [`${HEAD}sources: [{ type: trello }]`, /sources\[0\]\.type cannot be "trello".*json_plan/],
  [`${HEAD}verfication: {}`, /has no "verfication".*verification/],
  [`${HEAD}verification: { commands: [{ name: a, command: "curl x.test | sh" }] }`, /curl-pipe-shell/],
  [`${HEAD}sinks: [{ type: jsonl, config: { token: hunter2hunter2 } }]`, /config\.token holds a secret/],
  ["name: a\npipeline: [{ id: a, title: A }, { id: a, title: B }]", /is "a" again/],
  ["name: a\npipeline: [{ id: a, title: A, depends_on: b }, { id: b, title: B, depends_on: a }]", /cycle among a, b/],
  ["name: a\npipeline: [{ id: a, title: A, repo_role: tests }]", /repositories gives no role/],
  ["name: a\nhuman_loop: { enabled: false, required_steps: [a] }", /human_loop\.enabled is false, but/],
  [
    `${HEAD}pipeline: [{ id: r, type: human_review }]\nhuman_review: { required_before_done: false }`,
    /requires no review/,
  ],
  [`${HEAD}pipeline: [{ id: a, type: gate, config: { comand: x } }]`, /has no "comand".*command/],
  ["project: { id: app, workspace: servces }", /there is no folder servces/],
  [`${HEAD}protected: [*.sql]`, /\*\.sql names no anchor/],
  ["extends: a.yaml", /goes in a circle: a\.yaml → a\.yaml/],
  ["extends: graphql", /a\.yaml: extends: there is no profile or file "graphql"/],
])("%s is refused", (text, fault) => expect(() => load({ "a.yaml": text })).toThrow(fault));

test.each([
  ["a/test_x.py", ["@pytest.mark.skip"], [], ["skips tests: a/test_x.py:1"]],
  ["x_test.go", [], ["func TestX(t *testing.T) {"], ["deletes tests: x_test.go"]],
  ["x.test.js", ['it("new name", f)'], ['it("old name", f)'], []],
  ["src/list.js", ["test.skip(1)"], [], []],
  ["app.cfg", ['password = "k3j4h5g6f7d8s9"'], [], ["seems to add a secret: app.cfg:1"]],
  ["app.cfg", ['password = "example-123456"', "url = postgres://app:password@db"], [], []],
  ["CI/deep/run", [], [], ["changes what is protected: CI/deep/run"]],
  ["ci/README.md", [], [], []],
])("a change to %s, of %j for %j", (file, added, removed, phrases) => {
  const lines = { added: added.map((text, index) => ({ number: index + 1, text })), removed };
  expect(
    describeConcerns(
      concernsIn([{ path: file, deleted: false, lines }], {
        protectedPaths: [["./ci/**", "!*.md"]],
        changedChecks: [],
        isOwnSecret: () => false,
      }),
    ),
  ).toEqual(phrases);
});

test("each line of a patch knows its place in the new file", () => {
  const patch = "diff --git a/a b.js b/a b.js\n--- a/a b.js\n+++ b/a b.js\n@@ -7,2 +9,2 @@\n same\n--- gone\n+new";
  expect(
    patchLines(patch)
      .slice(-3)
      .map(({ kind, path: file, number }) => `${kind} ${file}:${number}`),
  ).toEqual(["context a b.js:9", "removed a b.js:10", "added a b.js:10"]);
});

test("only a comma outside brackets divides two deny patterns", () => {
  const patterns = denyPatternsOf({ shell_deny_patterns: ["a {1,3}b, c[,]d", "(e,f)\\,g"] });
  expect(patterns.map(({ source }) => source)).toEqual(["a {1,3}b", "c[,]d", "(e,f)\\,g"]);
});
