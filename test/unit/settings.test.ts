import fs from "node:fs";
import { expect, test } from "vitest";
import { readingOptions, settingFlags, settingOptions } from "../../src/cli/flags.ts";
import { KEYS, SETTINGS, TOPICS } from "../../src/config/keys/index.ts";
import { parseDotenv } from "../../src/config/layers/dotenv.ts";
import { policyOf } from "../../src/config/policy.ts";
import { loadSettings, permissionsOf } from "../../src/config/settings.ts";
import { PACKAGE, sandbox } from "../support/project.ts";
import { exampleFile, referencePage } from "../support/reference.ts";

function load(toml, env = {}, flags = {}, { user = "", dotenv = "" } = {}) {
  const { root, home, write } = sandbox();
  write(`${home}/whilly/config.toml`, user);
  write("whilly.toml", toml);
  write(".env", dotenv);
  return loadSettings(root, flags, { XDG_CONFIG_HOME: home, ...env });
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
  expect(policyOf(settings).checks).toMatchObject([
    { name: "make", command: "make" },
    { name: "unit", command: "A=1 npm test" },
  ]);
  expect(() => policyOf({ ...settings, verify_commands: ["npm test"] })).toThrow(/NAME=CMD/);
});

test.each([
  ["checks = [npm test]", {}, {}, /whilly.toml:1:\d+: invalid TOML/],
  ["\nmax_parallel = 0", {}, {}, /whilly.toml:2: max_parallel should be a whole number, 1 or more, not 0/],
  ["", { WHILLY_MAX_PARALLEL: "many" }, {}, /WHILLY_MAX_PARALLEL should be a whole number.*"many"/],
  ["", { OPENCODE_SERVER_URL: "http://me:dummy@localhost" }, {}, /^OPENCODE_SERVER_URL should hold no login[^@]*$/],
  ["", {}, { auto_merge: "maybe" }, /--auto-merge should be one of ask, yes, no, claude, not "maybe"/],
  ["timeout =\u00a01", {}, {}, /no-break space/],
  ["timeout = 1\rvoice = false\r", {}, {}, /carriage return alone/],
  ["```toml\ntimeout = 1\n```", {}, {}, /Markdown fence/],
  ['isolation = "cpy"', {}, {}, /Did you mean copy\?/],
  ['[jira]\n\nenabled = "perhaps"', {}, {}, /whilly.toml:3: jira.enabled should be true or false/],
  ["[jira.status_mapping]\ndone = 3", {}, {}, /whilly.toml:2: jira.status_mapping.done should be text/],
  ['github = "token"', {}, {}, /whilly.toml:1: github should be a table/],
  ["[agents.mine]\ninteractive = true", {}, {}, /whilly.toml:2: \[agents.mine\] has no command/],
  ["[agents.mine]", {}, {}, /\[agents.mine\] has no command/],
  ['[agents]\nmine = "my-agent"', {}, {}, /whilly.toml:2: agents.mine should be a table/],
  ["[prices.m]\ninput = 1\nouptut = 2", {}, {}, /whilly.toml:3: prices.m .* has ouptut. Did you mean output\?/],
  ["", { WHILLY_SLACK_TIMEOUT_S: "soon" }, {}, /^WHILLY_SLACK_TIMEOUT_S should be a number/],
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

test("each of the six layers beats those before it, and is named as the origin", () => {
  const { settings, given } = load(
    "timeout = 2\nbudget_usd = 2\nmax_iterations = 2\nmax_parallel = 2",
    { WHILLY_MAX_ITERATIONS: "4", WHILLY_MAX_PARALLEL: "4" },
    { max_parallel: "5" },
    {
      user: "stall_minutes = 1\ntimeout = 1",
      dotenv: "WHILLY_BUDGET_USD=3\nWHILLY_MAX_ITERATIONS=3",
    },
  );
  const keys = ["stall_minutes", "timeout", "budget_usd", "max_iterations", "max_parallel"];
  expect(keys.map((key) => settings[key])).toEqual([1, 2, 3, 4, 5]);
  expect(keys.map((key) => given.find((one) => one.key === key).origin)).toEqual([
    expect.stringMatching(/whilly\/config.toml:1: stall_minutes$/),
    "whilly.toml:1: timeout",
    ".env:1: WHILLY_BUDGET_USD",
    "WHILLY_MAX_ITERATIONS",
    "--max-parallel",
  ]);
});

test("a bad value is refused even where a later layer overrides it", () => {
  const later = ["", { WHILLY_TIMEOUT: "1" }, {}];
  expect(() => load(...later, { user: "timeout = -1" })).toThrow(/config.toml:1: timeout should/);
  expect(() => load(...later, { dotenv: "\nWHILLY_TIMEOUT=soon" })).toThrow(/^.env:2: WHILLY_TIMEOUT should/);
});

test("tables merge key by key", () => {
  const user = `[agents.mine]\ncommand = ["a"]\n[prices."m.1"]\ninput = 1\noutput = 2
[jira]\nusername = "me"\nserver_url = "https://a.test"\n[jira.status_mapping]\ndone = "D"\nfailed = "F"`;
  const toml = `[agents.mine]\nInteractive = true\n[agents.other]\ncommand = ["b"]\n[prices."m.1"]\noutput = 3
[JIRA]\nserver_url = "https://b.test"\nstatus_mapping = { Done = "Closed" }`;
  expect(load(toml, {}, {}, { user }).settings).toMatchObject({
    agents: { mine: { command: ["a"], interactive: true }, other: { command: ["b"], interactive: false } },
    prices: { "m.1": { input: 1, output: 3 } },
    jira_username: "me",
    jira_server_url: "https://b.test",
    jira_status_mapping: { done: "Closed", failed: "F" },
  });
});

test("the services' own variables count only where nothing else gives the setting", () => {
  const env = { JIRA_USERNAME: "variable", JIRA_SERVER_URL: "https://a.test", GITHUB_TOKEN: "inherited" };
  const toml = '[jira]\nusername = "file"\n[github]\ntoken = "file"';
  const { settings } = load(toml, env);
  expect(settings).toMatchObject({ jira_username: "file", jira_server_url: "https://a.test" });
  expect(settings.github_token.reveal()).toBe("file");
  expect(load(toml, { ...env, WHILLY_GH_TOKEN: "own" }).settings.github_token.reveal()).toBe("own");
  expect(load("", env).warnings).toEqual([]);
});

test("every setting of Python Whilly loads, and those that whilly lacks are named", () => {
  const pairs = `MAX_PARALLEL=3 MAX_ITERATIONS=0 MAX_TASK_RETRIES=5 BUDGET_USD=0.0 TIMEOUT=0 DECOMPOSE_EVERY=5
    ORCHESTRATOR="file" HEADLESS=false USE_TMUX=false WORKTREE=false USE_WORKSPACE=false LOG_DIR="whilly_logs"
    STATE_FILE=".whilly_state.json" VOICE=true HEARTBEAT_INTERVAL=1 RICH_DASHBOARD=true AGENT_BACKEND="claude"
    MODEL="claude-opus-4-6[1m]" AGENT="" OPENCODE_BIN="opencode" OPENCODE_SAFE=false OPENCODE_SERVER_URL=""
    RESOURCE_CHECK_ENABLED=true MAX_CPU_PERCENT=80.0 MAX_MEMORY_PERCENT=75.0 MIN_FREE_SPACE_GB=5.0
    PROCESS_TIMEOUT_MINUTES=30 CLOSE_EXTERNAL_TASKS=true GITHUB_AUTO_CLOSE=true GITHUB_ADD_COMMENTS=true
    JIRA_AUTO_CLOSE=true JIRA_ADD_COMMENTS=true JIRA_ENABLED=false JIRA_SERVER_URL="" JIRA_USERNAME=""
    JIRA_TRANSITION_TO="Done" LOG_TTL_DAYS=14 VERBOSE=0 TRACE_HTTP=0 SLACK_ENABLED=true SLACK_ACCESS_TOKEN=""
    SLACK_CHANNEL="" SLACK_API_BASE_URL="https://slack.com/api" SLACK_TIMEOUT_S=5 SLACK_MESSAGE_TEMPLATE=""
    CLAUDE_SAFE=1 CLAUDE_TIMEOUT=1800 AUTO_MERGE="ask" MR_TARGET="" HANDOFF_DIR="h" HANDOFF_TIMEOUT=3600 GH_BIN="gh"
    GH_TOKEN="" GH_PREFER_KEYRING=0 PROJECT_URL="" SUPPRESS_DOTENV_WARNING=1 VERIFY=0 WEB=0 JIRA_API_TOKEN=""
    JIRA_AUTH_SCHEME="basic" JIRA_API_VERSION=3 JIRA_VERIFY_SSL=true JIRA_CA_FILE=""`.split(/\s+/);
  const inToml = load(pairs.join("\n"));
  const inDotenv = load("", {}, {}, { dotenv: pairs.map((pair) => `WHILLY_${pair}`).join("\n") });
  expect(inToml.warnings.map((text) => /(\w+) is not a setting/.exec(text)[1]).join(" ")).toBe(
    "USE_WORKSPACE HEARTBEAT_INTERVAL RICH_DASHBOARD AGENT HANDOFF_TIMEOUT SUPPRESS_DOTENV_WARNING VERIFY WEB",
  );
  expect(inDotenv.settings).toEqual(inToml.settings);
});

test.each([
  ["max_paralel = 2", {}, {}, /^whilly.toml:1: max_paralel is not.*Did you mean max_parallel\?/],
  ["", {}, { user: 'modle = "m"' }, /config.toml:1: modle is not.*Did you mean model\?/],
  ["budget = 2", {}, {}, /Did you mean budget_usd\?/],
  ['[jira]\nusrname = "me"', {}, {}, /:2: jira.usrname is not.*Did you mean username\?/],
  ['[githb]\ntoken = "t"', {}, {}, /Did you mean github\?/],
  ['[agent.mine]\ncommand = ["a"]', {}, {}, /Did you mean agents\?/],
  ['[project_board.status_mapping]\ndoen = "D"', {}, {}, /Did you mean done\?/],
  ["[github]\nmax_parallel = 2", {}, {}, /above the first \[table\]/],
  ["[whilly]\nmax_parallel = 2", {}, {}, /above the first \[table\]/],
  ["timeout = 1\nTIMEOUT = 2", {}, {}, /:1: timeout is ignored, because TIMEOUT/],
  ['agent = "codex"', {}, {}, /is ignored. Did you mean agent_backend\?/],
  ["", { WHILLY_MAX_PARALEL: "2" }, {}, /^WHILLY_MAX_PARALEL is not.*Did you mean WHILLY_MAX_PARALLEL\?/],
  ["", { WHILLY_PRICES: "{}" }, {}, /Give it in whilly.toml/],
  ["", {}, { dotenv: "A=1\nWHILLY_MODLE=m" }, /^.env:2: WHILLY_MODLE is not.*Did you mean WHILLY_MODEL\?/],
  ["", {}, { dotenv: "WHILLY_MODEL: m" }, /Write it as WHILLY_MODEL=value/],
  ["", {}, { dotenv: "CLAUDE_SAFE=perhaps" }, /CLAUDE_SAFE should be true or false.*ignored/],
  ["", {}, { dotenv: Buffer.from("WHILLY_MODEL=caf\xe9", "latin1") }, /Save the file as UTF-8/],
  ["", {}, { dotenv: Buffer.from("WHILLY_MODEL=m", "utf16le") }, /no byte order mark/],
])("slip %# gets one warning", (toml, env, files, warning) => {
  expect(load(toml, env, {}, files).warnings).toEqual([expect.stringMatching(warning)]);
});

test("the variables that whilly sets itself are no slips", () => {
  const own = "TASK_ID ATTEMPT PORT BASE_SHA PROMPT_FILE RESULT_FILE SIGNAL_FILE DEBUG HOLDER RESTARTED TERMINAL";
  expect(load("", Object.fromEntries(own.split(" ").map((name) => [`WHILLY_${name}`, "1"]))).warnings).toEqual([]);
});

test("an empty variable turns a switch off, but lifts no safeguard", () => {
  const empty = { WHILLY_VOICE: "", WHILLY_CLAUDE_SAFE: "", WHILLY_WORKTREE: "", WHILLY_MAX_PARALLEL: "" };
  const { settings } = load("", empty);
  expect(settings).toMatchObject({ voice: false, isolation: "worktree", max_parallel: 3 });
  expect(permissionsOf(settings, "claude")).toBe("edits");
});

test.each([
  ["WORKTREE = false", {}, {}, "none"],
  ["WORKTREE = true\nUSE_WORKSPACE = false", {}, {}, "worktree"],
  ['WORKTREE = false\nisolation = "copy"', {}, {}, "copy"],
  ["WORKTREE = false", {}, { isolation: "worktree" }, "worktree"],
  ["WORKTREE = false", { WHILLY_WORKTREE: "1" }, {}, "worktree"],
  ['isolation = "copy"', { WHILLY_WORKTREE: "0" }, {}, "none"],
])("%j with %j and %j means isolation %s", (toml, env, flags, isolation) => {
  expect(load(toml, env, flags).settings.isolation).toBe(isolation);
});

test(".env is read as a shell would, with no expansion, and only for whilly's names", () => {
  const text = `a stray line\nexport WHILLY_A="x \\"y\\"" # why\n  # WHILLY_B=1\nWHILLY_C = a#b # why\nwhilly_d='$HOME'
KEY="first\nWHILLY_E=inside\n"\nDATABASE_URL=db\nWHILLY_F=["a", "b"]\nJIRA_USERNAME=me\nWHILLY_G= # none`;
  expect(parseDotenv(text).map(({ name, value, line }) => [line, name, value])).toEqual([
    [2, "WHILLY_A", 'x "y"'],
    [4, "WHILLY_C", "a#b"],
    [5, "WHILLY_D", "$HOME"],
    [10, "WHILLY_F", '["a", "b"]'],
    [11, "JIRA_USERNAME", "me"],
    [12, "WHILLY_G", ""],
  ]);
});

test.each(["utf8", "utf16le"])(".env with a BOM and CRLF in %s", (encoding) => {
  const dotenv = Buffer.from('\uFEFFWHILLY_MODEL="é"\r\nWHILLY_TIMEOUT=7\r\nOTHER_PROGRAM=1\r\n', encoding);
  const { settings, warnings } = load("", {}, {}, { dotenv });
  expect([settings.model, settings.timeout, warnings]).toEqual(["é", 7, []]);
  expect([process.env.OTHER_PROGRAM, process.env.WHILLY_MODEL]).toEqual([undefined, undefined]);
});

test("a .env that is foreign, a folder or unreadable stops nothing", () => {
  const dotenv = Buffer.from("JIRA_SERVER_URL=$HOST/jira\n\x00\xff\xfe\x80", "latin1");
  expect(load("", {}, {}, { dotenv }).warnings).toEqual([expect.stringMatching(/^.env:1: JIRA_SERVER_URL .* ignored/)]);
  const { root, home } = sandbox();
  fs.mkdirSync(`${root}/.env`);
  expect(loadSettings(root, {}, { HOME: home }).warnings).toEqual([]);
  fs.rmdirSync(`${root}/.env`);
  fs.symlinkSync(".env", `${root}/.env`);
  expect(loadSettings(root, {}, { HOME: home }).warnings).toEqual([expect.stringMatching(/^.env cannot be read/)]);
});

test("flags are kept under their settings' names, and none is a secret", () => {
  const options = { agent: "codex", verifyCommand: ["a=b"], trace: true, optional: true, json: true, headless: true };
  expect(settingFlags(options)).toEqual({
    agent_backend: "codex",
    verify_commands: ["a=b"],
    trace_http: true,
    optional_steps: true,
  });
  expect(readingOptions().map(({ long }) => long)).toEqual([
    "--unit",
    "--tag",
    "--read-as",
    "--only",
    "--optional",
    "--pipeline",
    "--profile",
  ]);
  expect(settingOptions().filter(({ defaultValue }) => defaultValue !== undefined)).toEqual([]);
  expect(KEYS.filter((key) => SETTINGS[key].kind === "secret" && SETTINGS[key].flag)).toEqual([]);
});

test("no setting is in two topics, and each default is a valid value", () => {
  expect(Object.values(TOPICS).flatMap(Object.keys)).toEqual(KEYS);
  const defaults = KEYS.flatMap((key) =>
    "default" in SETTINGS[key] ? `${key} = ${JSON.stringify(SETTINGS[key].default)}` : [],
  );
  expect(load(defaults.join("\n")).settings).toEqual(load("").settings);
});

test("the reference and the example file are what the settings say", async () => {
  const [lead] = fs.readFileSync(`${PACKAGE}/docs/reference/settings.md`, "utf8").split("\n## Reference\n");
  await expect(`${lead}\n## Reference\n\n${referencePage()}\n`).toMatchFileSnapshot("../../docs/reference/settings.md");
  await expect(exampleFile()).toMatchFileSnapshot("../../whilly.example.toml");
});

test("the example file sets nothing as it is, and every line of it can be used", () => {
  expect(load(exampleFile()).given).toEqual([]);
  const { given, warnings } = load(exampleFile().replace(/^#(?=[^\s#])/gm, ""));
  expect(new Set(given.map(({ key }) => key))).toEqual(new Set(KEYS));
  expect(warnings).toEqual([]);
});
