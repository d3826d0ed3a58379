import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { loadSettings } from "../../src/config/settings.ts";
import { exec } from "../../src/system/exec.ts";
import { issueAt, repoIn, requireRepo } from "../../src/trackers/github/address.ts";
import { Gh } from "../../src/trackers/github/gh.ts";
import { issueTracker } from "../../src/trackers/github/issue-tracker.ts";
import { project } from "../support/project.ts";
import { github, TOKEN } from "./github.ts";
import { issues } from "./github-issues.ts";

/** The real gh, called from this process with a scratch environment. */
async function rig({ env = {}, settings = "" } = {}) {
  const p = project({ settings });
  const hub = await github(p, issues);
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ ...p.env, ...env })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const loaded = loadSettings(p.root, {}).settings;
  const ask = (gh = new Gh(p.root, { ...loaded }, "github.com")) => gh.query("{ viewer { login } }", {}, z.unknown());
  return { p, hub, ask, settings: loaded };
}

const ALL = { WHILLY_GH_TOKEN: "own", GITHUB_TOKEN: "inherited", GH_TOKEN: "other" };
const IN_FILE = '[github]\ntoken = "file"';

test.each([
  ["own", { ...ALL, WHILLY_GH_PREFER_KEYRING: "1" }, IN_FILE],
  ["login", { ...ALL, WHILLY_GH_TOKEN: "", WHILLY_GH_PREFER_KEYRING: "1" }, IN_FILE],
  ["file", { ...ALL, WHILLY_GH_TOKEN: "" }, IN_FILE],
  ["inherited", { ...ALL, WHILLY_GH_TOKEN: "" }, ""],
])("the token is the %s one", async (token, env, settings) => {
  const { p, hub, ask } = await rig({ env, settings });
  p.write(`${p.home}/.config/gh/hosts.yml`, "github.com:\n  user: dev\n  oauth_token: login\n");
  await expect(ask()).rejects.toThrow(/rejects the token \(Bad credentials\)\. (Replace|Run)/);
  expect(hub.requests.map((request) => request.token)).toEqual([token]);
});

test("each failure says what to do", async () => {
  const { hub, ask } = await rig();
  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + 3000) };
  const errors = (type, message) => [200, { errors: [{ type, message }] }];
  for (const [answer, kind, words] of [
    [[403, { message: "Resource not accessible" }], "denied", /forbids it \(Resource not accessible\)\. Use a token/],
    [[403, { message: "API rate limit exceeded" }, spent], "outage", /Try again in (49|50)m/],
    [[403, { message: "You have exceeded a secondary rate limit" }], "outage", /Try again in 1m00s/],
    [[429, {}, { "retry-after": "7" }], "outage", /Try again in 7s/],
    [[404, { message: "Not Found" }], "missing", /gh auth status/],
    [[502, "<html>"], "outage", /is failing \(status 502\)/],
    [errors("RATE_LIMITED", "limit"), "outage", /rate limit is reached/],
    [errors("INSUFFICIENT_SCOPES", "requires ['read:project']"), "denied", /lacks the scope project/],
    [errors("UNPROCESSABLE", `no to ${TOKEN}`), "refused", /refuses it: no to <token>\./],
  ]) {
    hub.intercept = () => answer;
    expect(await ask().catch((error) => error)).toMatchObject({ kind, message: expect.stringMatching(words) });
  }
});

test("a patient read outlasts a rate limit, and any other asks nothing while it holds", async () => {
  const { p, hub, ask, settings } = await rig();
  hub.intercept = () => (hub.requests.length === 1 ? [429, {}, { "retry-after": "1" }] : undefined);
  expect(await ask(new Gh(p.root, settings, "github.com", { patient: true }))).toEqual({ viewer: { login: "dev" } });
  hub.intercept = () => [429, {}, { "retry-after": "600" }];
  const later = { ...settings };
  for (const _ of [1, 2]) await expect(ask(new Gh(p.root, later, "github.com"))).rejects.toThrow(/rate limit/);
  expect(hub.requests).toHaveLength(3);
});

test("changes are sent one at a time, a second apart", async () => {
  const { p, hub, settings } = await rig();
  const tracker = issueTracker(p.root, settings);
  await Promise.all(["A", "B"].map((title) => tracker.close(hub.issue({ title }).url)));
  const [first, second] = hub.requests.filter(({ effect }) => effect);
  expect(second.atMs - first.atMs).toBeGreaterThanOrEqual(1000);
});

test("an Enterprise server that only the remote names gets WHILLY_GH_TOKEN, and no other token", async () => {
  const { p, hub, settings } = await rig({ env: { WHILLY_GH_TOKEN: TOKEN, GH_TOKEN: "other" } });
  p.git("remote", "add", "origin", "https://git.corp.example/acme/app.git");
  const url = hub.issue({ title: "A" }).url.replace("github.com", "git.corp.example");
  await issueTracker(p.root, settings).close(url);
  expect(hub.requests.at(-1)).toMatchObject({ host: "git.corp.example", token: TOKEN, effect: "closeIssue" });

  const inherited = { ...settings, github_token: { from: "inherited" }, gh_prefer_keyring: true };
  await expect(issueTracker(p.root, inherited).close(url)).rejects.toThrow("gh auth login --hostname git.corp.example");
  expect(hub.requests.map(({ token }) => token)).not.toContain("other");
});

test("a remote's host is the one that ssh would connect to", async () => {
  const { p } = await rig();
  const aliases = {
    "code.work": "github.com",
    corp: "git.corp.example",
    "git.far.example": "127.0.0.1",
    lab: "gitlab.com",
  };
  p.write(
    `${p.home}/ssh`,
    Object.entries(aliases)
      .map(([name, host]) => `Host ${name}\n HostName ${host}\n`)
      .join(""),
  );
  p.git("config", "core.sshCommand", `ssh -F "${p.home}/ssh"`);
  const hostOf = (url) => {
    p.git("config", "remote.origin.url", url);
    return requireRepo(p.root, "origin").then(({ host }) => host);
  };
  for (const [url, host] of [
    ["git@code.work:acme/app.git", "github.com"],
    ["git@github.com-my-work:acme/app.git", "github.com"],
    ["git@work.github.com:acme/app.git", "github.com"],
    ["ssh://git@corp/acme/app", "git.corp.example"],
    ["git@git.far.example:acme/app", "git.far.example"],
    ["https://code.work/acme/app", "code.work"],
    ["https://ghe/acme/app", "ghe"],
  ])
    expect(await hostOf(url), url).toBe(host);
  await expect(hostOf("git@lab:acme/app")).rejects.toThrow(/is not a GitHub repository/);
});

// gh outlives a killed whilly, and sends as much of the request as it was given.
test.each(["", '{"query": "{ vie'])("the stand-in refuses the cut-off request '%s', and serves on", async (input) => {
  const { p, ask } = await rig();
  const { out } = await exec("gh", ["api", "graphql", "--include", "--input", "-"], { cwd: p.root, input });
  expect(out).toMatch(/^HTTP\S+ 400 /);
  expect(await ask()).toHaveProperty("viewer.login");
});

test("no login and no gh are told apart", async () => {
  const { p, ask, settings } = await rig({ env: { GH_TOKEN: "" } });
  await expect(ask()).rejects.toThrow(/not logged in to github.com\. Run gh auth login /);
  await expect(ask(new Gh(p.root, { ...settings, gh_bin: "no-gh" }, "github.com"))).rejects.toThrow(/not found/);
});

test("a comment is posted once, however many stand before it, and a stranger's copy of its marker is not it", async () => {
  const { p, hub, settings } = await rig();
  const issue = hub.issue({ title: "A" });
  issue.said.push(...Array.from({ length: 120 }, () => hub.comment("stranger", "<!-- whilly:k1 -->")));
  const tracker = issueTracker(p.root, settings);
  const note = { key: "k1", headline: "Done | @all", url: null, report: "Fixes #9 <img src=x>", facts: [] };
  for (const _ of [1, 2]) await tracker.comment(issue.url, note).then(() => tracker.close(issue.url));
  expect(hub.effects).toEqual(["addComment", "closeIssue"]);
  expect(issue.said.at(-1).body).not.toMatch(/@all|Fixes #9|<img/);
  await expect(tracker.close("https://other.example/acme/app/issues/1")).rejects.toThrow(/export GH_HOST/);
  expect(hub.requests.filter(({ host }) => host !== "api.github.com")).toEqual([]);
});

test.each([
  "acme/app",
  "https://github.com/acme/app",
  "https://user:pass@github.com/acme/app.git/",
  "git@github.com:acme/app.git",
  "git@github-work:acme/app",
  "ssh://git@ssh.github.com:443/acme/app.git",
])("%s is acme/app", (text) => expect(repoIn(text)).toEqual({ host: "github.com", owner: "acme", name: "app" }));

test("what is no repository or issue", () => {
  expect(["", "app", "/srv/git/app.git", "../a/b", "acme/..", "a/b c"].map(repoIn)).toEqual(Array(6).fill(null));
  expect(issueAt("https://github.com/acme/app/pull/1")).toBeNull();
});
