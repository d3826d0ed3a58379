import fs from "node:fs";
import { inspect } from "node:util";
import { beforeEach, expect, test, vi } from "vitest";
import { migrateDotenv } from "../../src/compat/migration/migrate.ts";
import { knownSecrets, resolveSecret } from "../../src/config/secrets.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { redactor } from "../../src/core/secrets.ts";
import { sandbox } from "../support/project.ts";

const keyring = vi.hoisted(() => ({ entries: new Map(), works: true, opened: 0 }));

vi.mock("@napi-rs/keyring", () => ({
  AsyncEntry: class {
    constructor(service, user) {
      keyring.opened++;
      if (!keyring.works) throw new Error("no session bus");
      this.name = `${service}/${user}`;
    }
    getPassword = async () => keyring.entries.get(this.name) ?? null;
    setPassword = async (secret) => void keyring.entries.set(this.name, secret);
  },
}));

beforeEach(() => void Object.assign(keyring, { entries: new Map(), works: true, opened: 0 }));

const DUMMY = "dummy-secret-value";

function folder(files, variables = {}) {
  const box = sandbox();
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  const env = { HOME: box.home, ...variables };
  const load = () => loadSettings(box.root, {}, env);
  return {
    ...box,
    load,
    resolve: (key = "github_token") => resolveSecret(load().settings, key, box.root, env),
    known: () => knownSecrets(load().settings, box.root, env),
    migrate: async (force = false) => (await migrateDotenv(box.root, { force, env })).join("\n"),
  };
}

const withToken = (token, files = {}, env = {}) =>
  folder({ "whilly.toml": `[github]\ntoken = "${token}"`, ...files }, env);

test.each([DUMMY, "env:MINE", "env:WHILLY_MINE", "file:token", "file:~/token", "keyring:svc", "keyring:svc/a/b"])(
  "%s resolves",
  async (token) => {
    keyring.entries.set("svc/default", DUMMY).set("svc/a/b", DUMMY);
    const files = { token: `${DUMMY}\r\n`, "../home/token": DUMMY, ".env": `WHILLY_MINE=${DUMMY}` };
    expect(await withToken(token, files, { MINE: DUMMY }).resolve()).toBe(DUMMY);
  },
);

test.each([
  ["", /github.token is not set. Set WHILLY_GITHUB_TOKEN/],
  ["env:THEIRS", /github.token is env:THEIRS, but THEIRS is not set.*not read that name from .env/],
  ["file:gone", /github.token is file:gone, but .*gone: there is no such file/],
  ["file:empty", /empty is empty/],
  ["keyring:svc/me", /nothing for the service svc and the user me/],
])("a missing secret %j loads, and is named when it is needed", async (token, message) => {
  const box = withToken(token, { empty: "\n", ".env": `THEIRS=${DUMMY}` });
  expect(box.known()).toEqual({});
  expect(keyring.opened).toBe(0);
  await expect(box.resolve()).rejects.toThrow(message);
});

test("a literal is not shown, however the settings are printed", () => {
  const { settings, warnings } = withToken(DUMMY).load();
  expect(`${settings.github_token}`).toBe("<redacted: 18 chars>");
  expect(JSON.stringify([settings, warnings]) + inspect(settings)).not.toContain(DUMMY);
});

test.each([
  `[github]\ntoken = ${DUMMY}`,
  `[github]\ntoken = "${DUMMY}`,
  `[github]\ntoken = "${DUMMY}"\ntoken = "${DUMMY}"`,
  `[github]\ntoken = ["${DUMMY}"]`,
  `github = "${DUMMY}"`,
  `[jira]\nserver_url = "https://me:${DUMMY}@jira.test"`,
  `[jira]\nserver_url = "${DUMMY}"`,
])("the refusal of %j does not repeat the secret", (toml) => {
  expect(folder({ "whilly.toml": toml }).load).toThrow(/^whilly.toml:\d(?!.*dummy)/s);
});

test("every secret that is known without the keyring can be blanked, overridden ones too", () => {
  const files = {
    "whilly.toml": 'jira.token = "file:t"\ngithub.token = "env:MINE"\nslack_access_token = "keyring:a"',
    t: "from-a-file",
    ".env": "WHILLY_SLACK_WEBHOOK_URL=https://hook.test/1\nGITHUB_TOKEN=overridden-one",
  };
  const redact = redactor(folder(files, { MINE: "from-a-variable" }).known());
  expect(redact("from-a-file from-a-variable https://hook.test/1 overridden-one")).toBe(
    "<secret jira.token> <secret github.token> <secret slack_webhook_url> <secret .env:GITHUB_TOKEN>",
  );
  expect(keyring.opened).toBe(0);
});

test("migration moves whilly's lines, keeps the rest, and changes no setting", async () => {
  const staying = `# Mine\r\nDATABASE_URL=db\r\nJIRA_API_TOKEN=jira-${DUMMY}\r\nWHILLY_MODLE=x
WHILLY_NOTIFY_COMMAND="curl -u me:${DUMMY} hook.test"\r\n`;
  const dotenv = `WHILLY_MAX_PARALLEL=4\r\n${staying}export WHILLY_GH_TOKEN=${DUMMY}\r\nWHILLY_CHECKS='a "b"'`;
  const toml = '# Ours\nmodel = "m"\n[jira]\nusername = "me"\n';
  const box = folder({ ".env": dotenv, "whilly.toml": toml, ".gitignore": ".env" });
  const before = box.load().settings;
  const said = await box.migrate();
  expect(said).toMatch(/JIRA_API_TOKEN is copied.*WHILLY_NOTIFY_COMMAND stays/s);
  expect(said + box.read("whilly.toml")).not.toContain(DUMMY);
  expect([box.read(".env"), box.read(".env.bak")]).toEqual([staying, dotenv]);
  expect(box.read("whilly.toml").endsWith(`\n\n${toml}`)).toBe(true);
  expect(box.load().settings).toEqual({ ...before, github_token: expect.anything(), jira_token: expect.anything() });
  expect([await box.resolve(), await box.resolve("jira_token")]).toEqual([DUMMY, `jira-${DUMMY}`]);
  expect([...keyring.entries.keys()]).toEqual(["whilly/github", "whilly/jira"]);
  expect(fs.statSync(`${box.root}/.env.bak`).mode & 0o777).toBe(0o600);
  expect(await box.migrate()).toMatch(/Nothing in .env is left/);

  box.write(".env", "WHILLY_TIMEOUT=9\n");
  expect(await box.migrate()).toContain(".env.bak.2");
  expect(box.read(".env.bak")).toBe(dotenv);
  box.git("init", "--quiet");
  expect(box.git("status", "--porcelain")).toBe("?? .gitignore\n?? whilly.toml");
});

test("with no keyring, a secret stays in .env", async () => {
  keyring.works = false;
  const box = folder({
    ".env": `WHILLY_GH_TOKEN=${DUMMY}\nWHILLY_VOICE=off\nWHILLY_JIRA_TOKEN=env:J\nWHILLY_AUTO_MERGE=claude`,
  });
  expect(await box.migrate()).toMatch(/WHILLY_GH_TOKEN stays, because the keyring cannot be used \(no session bus\)/);
  expect(box.read(".env")).toBe(`WHILLY_GH_TOKEN=${DUMMY}\n`);
  expect(box.read("whilly.toml")).toBe('auto_merge = "claude"\nvoice = false\njira_token = "env:J"\n');
});

test("migration replaces nothing without --force, and then loses no line", async () => {
  keyring.entries.set("whilly/github", "another project's");
  const files = { ".env": `WHILLY_CHECKS=new\nWHILLY_GH_TOKEN=${DUMMY}\n`, "whilly.toml": 'CHECKS = [\n"old",\n]\n' };
  const box = folder(files);
  await expect(box.migrate()).rejects.toThrow(/whilly.toml:1: CHECKS differs.*whilly\/github differs.*--force/s);
  expect([fs.readdirSync(box.root), box.read(".env"), box.read("whilly.toml")]).toEqual([
    Object.keys(files),
    ...Object.values(files),
  ]);
  await box.migrate(true);
  expect(box.read("whilly.toml")).toContain('# CHECKS = [\n# "old",\n# ]\n');
  expect([box.load().settings.checks, await box.resolve()]).toEqual([["new"], DUMMY]);
});

test("migration refuses to comment out a line that holds other settings too", async () => {
  const box = folder({ ".env": "WHILLY_JIRA_USERNAME=b", "whilly.toml": 'jira = { username = "a", enabled = true }' });
  await expect(box.migrate(true)).rejects.toThrow(/shares its line/);
  expect(box.has(".env.bak")).toBe(false);
});
