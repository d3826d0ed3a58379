import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { secretStoreFor } from "../../src/config/secrets.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { Blanker } from "../../src/core/blanker.ts";
import { REPOSITORY, scoped } from "../../src/core/events.ts";
import { dotenvSecrets, redactor, secretValues, secretVariables } from "../../src/core/secrets.ts";
import { TerminalLog } from "../../src/hosts/terminal-log.ts";
import { IN_MEMORY } from "../../src/journal/database.ts";
import { Journal } from "../../src/journal/journal.ts";
import { sandbox } from "../support/project.ts";
import { until } from "../support/until.ts";

const VALUE = "made1up2value3a";
const PEM = "-----BEGIN PRIVATE KEY-----\nTWFkZVVwTGluZU9uZQ\nTWFkZVVwTGluZVR3bw==\n-----END PRIVATE KEY-----";

test.each([
  ...["OPENAI_KEY", "DB_PASS", "MYSQL_PWD", "GPG_PASSPHRASE", "PGPASS", "signing_key_2"].map((name) => [name, VALUE]),
  ["DB_PASS", "swordfish"],
  ["ENCRYPTION_KEY", "correct-horse-battery"],
  ["AWS_SECRET_ACCESS_KEY", "/k3Jd9made1Up2Value3/Zx+Q"],
  ["CERT", PEM],
])("%s=%j is blanked, and kept from checks", (name, value) => {
  expect(redactor({ [name]: value })(`is ${value}.`)).toBe(`is <${name}>.`);
  expect(secretVariables({ [name]: value })).toEqual([name]);
});

test.each([
  ["PWD", "/home/me/made1up2value3a"],
  ["OLDPWD", "/home/me/project"],
  ["SSH_KEY", "/home/me/.ssh/id_ed25519"],
  ["TLS_KEY", "certs/server.key"],
  ["SSH_AUTH_SOCK", "/tmp/ssh-a1b2c3d4e5f6/agent.1"],
  ["STRIPE_PUBLIC_KEY", VALUE],
  ["SORT_KEY", "created_at"],
  ["LOOKUP_KEY", "customer_id"],
  ["DB_PASS", "postgres"],
  ["DB_PASS", "abc"],
  ["GIT_CONFIG_KEY_0", "credential.https://example.com.helper"],
  ["MONKEY", VALUE],
  ["BYPASS", "everything"],
])("%s=%j is left alone", (name, value) => {
  expect([secretValues({ [name]: value }), secretVariables({ [name]: value })]).toEqual([[], []]);
});

test.each([
  ["MAILER", VALUE, [VALUE]],
  ["DATABASE_URL", `postgres://app:${VALUE}@db/app`, [VALUE]],
  ["STORE", `Server=db;Password=${VALUE};Port=1`, [VALUE]],
  ["HOOK", `https://example.com/in?access_token=${VALUE}&a=1`, [VALUE]],
  ["MODEL", "claude-3-5-sonnet-20241022", []],
  ["CLIENT_ID", VALUE, []],
  ["API", "https://a1b2c3d4e5f6.example.com/v1", []],
  ["NODE_ENV", "development", []],
])("in a dotenv file, %s=%j holds %j", (name, value, secrets) => {
  expect(dotenvSecrets({ name, value }).map((secret) => secret.value)).toEqual(secrets);
});

test("a secret is found in colours, in JSON, in a URL, line by line, and overlapping another", () => {
  const redact = redactor({ A_KEY: VALUE, B_PASS: 'p@ss "word"', C_KEY: PEM, D_KEY: "value3a-and-more4" });
  expect(redact("\x1b[31mmade1\x1b[0mup2value3a!")).toBe("\x1b[31m<A_KEY>!");
  expect(redact('p@ss \\"word\\" p%40ss%20%22word%22')).toBe("<B_PASS> <B_PASS>");
  expect(redact(`${PEM.replaceAll("\n", "\r\n")} 2: TWFkZVVwTGluZU9uZQ`)).toBe("<C_KEY> 2: <C_KEY>");
  expect(redact(`\x1b[${VALUE}`)).toBe("\x1b[<A_KEY>");
  expect(redact(`${VALUE}-and-more4`)).toBe("<A_KEY>");
});

test("a secret is found in base64 wherever it starts there, and in hex", () => {
  const redact = redactor({ A_KEY: VALUE });
  for (const user of ["", "a:", "an:", "ann:"])
    expect(redact(`Basic ${btoa(user + VALUE)}`)).toMatch(/^Basic \w{0,6}<A_KEY>[\w=]{0,4}$/);
  expect(redact(Buffer.from(VALUE).toString("hex"))).toBe("<A_KEY>");
});

test.each(["\n", "\r\n     ", "\x1b[0m  │\r\n│ \x1b[2m", "\x1b[7;3H┃ "])(
  "a secret is found where a program has wrapped it with %j",
  (gap) => expect(redactor({ A_KEY: VALUE })(`is made1up${gap}2value3a here`)).toBe("is <A_KEY> here"),
);

test("a short secret is found over a line's end too", () => {
  expect(redactor({ DB_PASS: "k3x9qa" })("as k3x\r\n  9qa now")).toBe("as <DB_PASS> now");
});

test("a log is blanked as the whole output would be, however the reads divide it, and never holds a secret", () => {
  const { top } = sandbox();
  const key = `ghp_${"a1".repeat(18)}`;
  const secrets = secretValues({ A_KEY: VALUE, B_KEY: `${VALUE}-longer`, C_KEY: PEM, D_PASS: "pässwörter" });
  const pieces = [...secrets.map(({ value }) => value.replaceAll("\n", "\r\n")), ` ${key} `, "made1\x1b[1mup2value3a"];
  pieces.push("made1up │\r\n│ 2value3a");
  const output = fc.array(fc.constantFrom(...pieces, "made", " ", "\r\n", "\x1b[0m", "日本"), { maxLength: 12 });
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  let logs = 0;
  const property = fc.property(output, sizes, (parts, reads) => {
    const path = `${top}/${logs++}.log`;
    const log = new TerminalLog({ log: path, maxLogMb: 1, secrets, files: [] });
    const bytes = Buffer.from(parts.join(""));
    for (let at = 0, read = 0; at < bytes.length; at += reads[read++ % reads.length]) {
      log.write(bytes.subarray(at, at + reads[read % reads.length]));
      expect(fs.readFileSync(path, "utf8")).not.toMatch(/made1up|TWFk|pässwö|ghp_a1/);
    }
    log.close();
    expect(fs.readFileSync(path, "utf8")).toBe(new Blanker(secrets).blank(parts.join("")));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("output that ends as a secret starts is in the log at once", () => {
  const path = `${sandbox().top}/raw.log`;
  const log = new TerminalLog({ log: path, maxLogMb: 1, secrets: secretValues({ A_KEY: VALUE }), files: [] });
  log.write(Buffer.from("I have made"));
  expect(fs.readFileSync(path, "utf8")).toBe("I have made");
  log.write(Buffer.from("1up2value3a"));
  expect(fs.readFileSync(path, "utf8")).toBe("I have <A_KEY>");
  log.close();
});

test("dotenv files are found by name or by .worktreeinclude, and followed as they change", async () => {
  const box = sandbox();
  const files = {
    ".env": "A_KEY=value-one-1\nB_SECRET=fill-this-in",
    ".env.example": "B_SECRET=fill-this-in",
    "apps/web/.env.local": 'export C_PASS="value two 2" # ours',
    "conf/keys": "# Ours\nD_TOKEN=value-three-3",
    "conf/code.py": "import os\napi_key = read_the_key()",
    "node_modules/x/.env": "E_KEY=value-four-4",
    ".worktreeinclude": "conf/\n",
  };
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  const { redact } = secretStoreFor(box.root, loadSettings(box.root, {}, { HOME: box.home }).settings);
  expect(redact("value-one-1, value two 2, value-three-3")).toBe("<A_KEY>, <C_PASS>, <D_TOKEN>");
  expect(redact("fill-this-in read_the_key() value-four-4")).toBe("fill-this-in read_the_key() value-four-4");

  box.write(".env", "A_KEY=value-five-5");
  box.write("api/prod.env", "F_KEY=value-six-6");
  await until("the new values", () => redact("value-five-5 value-six-6") === "<A_KEY> <F_KEY>");
  expect(redact("value-one-1")).toBe("<A_KEY>");
});

test("a dotenv file is found behind thousands of other folders", () => {
  const box = sandbox();
  for (let n = 0; n < 5100; n++) fs.mkdirSync(`${box.root}/${n}`);
  box.write("services/api/.env", "A_KEY=value-one-1");
  const { redact } = secretStoreFor(box.root, loadSettings(box.root, {}, { HOME: box.home }).settings);
  expect(redact("value-one-1")).toBe("<A_KEY>");
});

test("the journal blanks prose, and keeps what is acted on", () => {
  const journal = Journal.open(IN_MEMORY);
  journal.redact = redactor({ A_KEY: VALUE });
  const proven = { type: "tree_proven", tree: "t", commands: [`check ${VALUE}`] };
  journal.append(scoped(REPOSITORY, { type: "notice", text: `saw ${VALUE}` }, proven));
  expect(journal.eventsAfter(0)).toMatchObject([{ text: "saw <A_KEY>" }, proven]);
});
