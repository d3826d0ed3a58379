import fs from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadSettings } from "../../src/config/settings.ts";
import { answerIn, validatorOf } from "../../src/core/answers.ts";
import { UserError } from "../../src/core/errors.ts";
import { renderPrompt, scopeOf } from "../../src/core/expressions.ts";
import { lessonsIn, withLesson, withoutLesson } from "../../src/core/lessons.ts";
import { stepsIn } from "../../src/core/pipeline.ts";
import { treeOf } from "../../src/core/pipeline-tree.ts";
import { recipeNames } from "../../src/pipeline/files.ts";
import { loadPipeline } from "../../src/pipeline/index.ts";
import { pipelineSchema } from "../../src/pipeline/json-schema.ts";
import { builtIns } from "../../src/project/registry.ts";
import { builtInSteps } from "../../src/steps/index.ts";
import { PACKAGE, sandbox } from "../support/project.ts";

const LIMITS = "limits: { budget_usd: 2, turns: 40, wall: 20m }";
const agentFile = (matter = LIMITS, body = "Go.") => `---\n${matter}\n---\n${body}\n`;

function compile(files) {
  const { root, write } = sandbox();
  for (const [file, text] of Object.entries(files)) write(file, text);
  const requireAgent = (name) => {
    if (name !== "claude") throw new UserError(`There is no agent "${name}".`);
  };
  return loadPipeline("flow.yaml", { root, steps: builtInSteps, attempts: 3, canFork: true, requireAgent });
}

const manual = fs.readFileSync(`${PACKAGE}/docs/reference/pipelines.md`, "utf8");
const blocks = (language) =>
  [...manual.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map(([, text]) => text);
const agents = {
  "agents/implement.md": blocks("md")[0],
  ...Object.fromEntries(["review", "fix", "respond"].map((name) => [`agents/${name}.md`, agentFile()])),
};
const drawn = (pipeline) => treeOf(pipeline.root).map(({ depth, text }) => "  ".repeat(depth) + text);

test("the manual's examples compile to what it says of them", () => {
  const [first, second, third] = blocks("yaml").map((text) => compile({ "flow.yaml": text, ...agents }));
  expect(drawn(first)).toEqual([
    "setup",
    "loop, max 5",
    "  agent implement",
    "  gate.shell pytest",
    "land (fail → start)",
  ]);
  expect(first.branchFor({ id: "A b..c", description: "" })).toBe("wt/A-b.c");
  expect(stepsIn(first.root)[1].params.role).toEqual({
    runner: "claude",
    tools: ["Read", "Edit", "Bash(pytest*)"],
    limits: { budgetUsd: 2, turns: 40, wallMs: 1_200_000 },
  });
  expect(drawn(second).join("\n")).toMatch(
    /map file over .*, 3 at once \(fail → work\)\n {2}retry, max 3, after 10s.*case high:\n +human.approve/s,
  );
  expect(drawn(third).join("\n")).toMatch(
    /fix: composite recipe:review-pass\n {2}loop, max 3.*review.md \(reads only\).*for each comment:.*respond.md/s,
  );
});

test("the editors' schema is current, takes the examples and the recipes, and refuses a slip", async () => {
  const { root, env } = sandbox();
  const { steps, sources } = builtIns(loadSettings(root, {}, env).settings, { root });
  const schema = pipelineSchema(steps, Object.fromEntries(sources));
  await expect(`${JSON.stringify(schema, null, 1)}\n`).toMatchFileSnapshot(`${PACKAGE}/pipeline.schema.json`);
  const fits = (text) => validatorOf(JSON.parse(JSON.stringify(schema))).safeParse(parse(text)).success;
  const recipes = recipeNames().map((name) => fs.readFileSync(`${PACKAGE}/profiles/recipes/${name}.yaml`, "utf8"));
  expect([...blocks("yaml"), ...recipes].filter((text) => !fits(text))).toEqual([]);
  expect(
    ["pipeline: {loop: {do: verify}}", "pipeline: [{shel: x}]", "pipeline: [{shell: {rn: x}}]"].filter(fits),
  ).toEqual([]);
});

test.each([
  ["- gate.shel: { run: x }", /flow.yaml:2:3: there is no step "gate.shel". Did you mean gate.shell/],
  ["- shell: x\n  verify:", /flow.yaml:3:3: shell and verify are two steps/],
  ["- shell:\n  run: x", /flow.yaml:3:3: .*belongs to shell, indent it/],
  ["- loop: { do: verify }", /flow.yaml:2:3: loop needs "max".*unbounded/],
  ["- retry: { max: 0, do: verify }", /flow.yaml:2:12: max.*1 or more/],
  ["- retry: { max: 2, backoff: soon, do: verify }", /backoff should be a time/],
  ["- verify:\n  wires: { fail: nowhere }", /flow.yaml:3:12: no step .* "nowhere"/],
  ["- parallel: [{ id: a, verify: }, { verify: , wires: { fail: a } }]", /no step .* "a"/],
  ["- verify:\n  wires: { failed: x }", /wires has no "failed". Did you mean fail/],
  ["- { id: a, verify: }\n- { id: a, verify: }", /flow.yaml:3:5: the id "a" is used twice/],
  ['- shell: "echo {{item.titel}}"', /flow.yaml:2:3: .*"titel".*Did you mean title/],
  ['- shell: "echo {{file}}"', /"file", which is not known here/],
  ['- shell: "docker ps --format {{.Id}}"', /cannot be worked out.*plain braces/],
  ['- shell: "echo {{steps.later.outputs.x}}"\n- { id: later, shell: ls }', /"x", which is not an output of later/],
  ["- loop: { max: 2, until: steps.nope.outcome == 'ok', do: verify }", /"nope", which is not the id of a step/],
  ["- loop: { max: 2, until: 1 + 1, do: verify }", /until cannot be `1 \+ 1`, which gives a int/],
  ["- map:\n    over: {{item.criteria}}\n    as: c\n    do: verify", /flow.yaml:3:5: .*quotes/],
  ["- shell: git push -f", /git-force-push/],
  ['- shell: "eval {{item.title}}"', /flow.yaml:2:3: \{\{item.title\}\} would be run as code/],
  ["- agent: { uses: none.md }", /there is no file none.md/],
  ["- agent: { uses: free.md }", /free.md:1:1: an agent file needs limits/],
  ["- agent: { uses: odd.md }", /odd.md:6:\d+: .*"iter.last"|odd.md:6:\d+: .*"last"/],
  ["- agent: { uses: ok.md, runner: nobody }", /flow.yaml:2:25: There is no agent "nobody"/],
  ["- agent: { uses: ok.md, limits: { turns: 3 } }", /limits needs budget_usd and wall/],
  ["- agent: { outputs: { n: numbr } }", /outputs.n should be a JSON Schema/],
  ['- composite: { uses: "recipe:ralf" }', /no recipe "ralf"/],
  ['- composite: { uses: "recipe:ralph" }', /needs the parameter "agent"/],
  ['- composite: { uses: "recipe:ralph", params: { agent: ok.md, max_rounds: many } }', /flow.yaml:2:\d+: max/],
  ["- composite: { uses: flow.yaml }", /uses itself: flow.yaml → flow.yaml/],
  ["- human.approve: { wake: { any: [email] } }", /wake cannot be "email"/],
  ["- shel: a\n- loop: { do: verify }", /flow.yaml:2:3: .*\nflow.yaml:3:3: /],
  ["- verify\nworkspace: docker", /flow.yaml:3:1: workspace cannot be "docker"/],
])("%j is refused with its place", (text, message) => {
  const files = { "free.md": "Go.", "ok.md": agentFile(), "odd.md": agentFile(LIMITS, "One.\n\nThen {{iter.last}}") };
  expect(() => compile({ "flow.yaml": `pipeline:\n${text}\n`, ...files })).toThrow(message);
});

test("files saved on Windows read alike, and a path is from the file that it is written in", () => {
  const files = {
    "flow.yaml": "pipeline:\n  composite: { uses: parts/inner.yaml, params: { who: a.md } }\n",
    "parts/inner.yaml":
      'params: { who: }\npipeline:\n  - agent: { uses: "{{params.who}}" }\n  - agent: { uses: a.md }\n',
    "a.md": agentFile(LIMITS, "Outer,\nin two lines"),
    "parts/a.md": agentFile(`tools: read, grep\n${LIMITS}`, "Inner"),
  };
  const { root } = compile(files);
  expect(
    stepsIn(root)
      .slice(1, 3)
      .map(({ params }) => [params.prompt, params.role.permissions]),
  ).toEqual([
    ["Outer,\nin two lines", undefined],
    ["Inner", "read"],
  ]);
  const windows = Object.entries(files).map(([name, text]) => [name, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  expect(compile(Object.fromEntries(windows)).root).toEqual(root);
});

test("a pipeline's settings beat whilly.toml and lose to a flag", () => {
  const { root, write, env } = sandbox();
  write("whilly.toml", "max_parallel = 9\nmax_agents = 9");
  write("whiletrue.yaml", "parallel: 4\nmax_agents: 4\nworkspace: dir-copy\npipeline: agent");
  expect(loadSettings(root, { max_agents: "2" }, env).settings).toMatchObject({
    max_parallel: 4,
    max_agents: 2,
    isolation: "copy",
  });
});

test("a prompt is filled once, and what is not there yet is left empty", () => {
  const steps = new Map([["n", { outcome: "ok", outputs: { count: 2, list: ["a"] } }]]);
  const scope = scopeOf(
    { id: "A", title: "{{iter.index}}", description: "" },
    { previous: null, round: 3, steps, variables: {} },
  );
  const template =
    '{{item.title}} {{steps.n.outputs.count + iter.index}} {{steps.n.outputs.list}} [{{steps.later.output}}] {{ {"a": {"b": 1}}.a.b }} {{"{{"}}';
  expect(renderPrompt(template, scope)).toBe('{{iter.index}} 5 ["a"] [] 1 {{');
});

test.each([
  ['Done {sort of}.\n```json\n{"n": 1, "note": "a } b"}\n```', { value: { n: 1, tags: [] } }],
  ['First {"n": "x"}, then {"n": 2, "tags": ["a"]} and {"other": 1}', { value: { n: 2, tags: ["a"] } }],
  ['{"n": 1.5}', { fault: expect.stringMatching(/^n: .*expected int/) }],
  ["No idea.", { fault: "it holds no JSON object with n, tags" }],
])("the answer in %j", (text, expected) => {
  expect(answerIn(text, { n: { type: "integer" }, tags: { type: "array", default: [] } })).toEqual(expected);
});

test("a lesson leaves the report, and comes and goes in its file without touching the rest", () => {
  const {
    rest,
    lessons: [{ lesson, text }],
  } = lessonsIn("Done. <lesson>Run make\n gen first.</lesson>");
  const file = "# Ours\r\n\r\n* Keep it short\r\n";
  expect([rest, withLesson(file, text)]).toEqual(["Done.", `${file}- Run make gen first.\r\n`]);
  expect(withoutLesson(withLesson(withLesson(file, text), text), lesson)).toBe(file);
});
