import { spawn } from "node:child_process";
import fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { denialIn } from "../../src/core/denials.ts";
import { isHostEntry, isHostListed } from "../../src/core/hosts.ts";
import { agentMounts, readReach } from "../../src/sandbox/agent-home.ts";
import { disk } from "../../src/system/disk.ts";
import { seatbelt } from "../../src/system/seatbelt.ts";
import { sandbox } from "../support/project.ts";

test("an entry lets through its own name and port, and no look-alike", () => {
  const entries = ["example.com", "*.cdn.example", "db.example:5432"];
  const lets = (address) => isHostListed(entries, address.split(" ")[0], Number(address.split(" ")[1]));
  expect(["example.com 443", "EXAMPLE.com 80", "a.b.cdn.example 443", "db.example 5432"].map(lets)).not.toContain(
    false,
  );
  const others = ["example.com 22", "a.example.com 443", "notexample.com 443", "evilcdn.example 443", "db.example 443"];
  expect(others.map(lets)).not.toContain(true);
  expect(["*", "https://example.com", "example.com/path", "a:70000", "a b"].filter(isHostEntry)).toEqual([]);
});

test.each([
  [
    "npm error 403 403 Forbidden - GET https://npm.corp.example/left-pad",
    ["t.example", "npm.corp.example"],
    ["npm.corp.example"],
    true,
  ],
  ["curl: (56) CONNECT tunnel failed, response 403", ["github.com"], ["github.com"], false],
  ["Error: getaddrinfo EAI_AGAIN api.example.com", [], ["api.example.com"], false],
  ["Error: connect ECONNREFUSED 127.0.0.1:5432", [], ["127.0.0.1:5432"], false],
  [
    'connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused',
    [],
    ["127.0.0.1:5432"],
    false,
  ],
  ["Error: EROFS: read-only file system, mkdir '/opt/cache'", [], ["/opt/cache"], true],
  ["mkdir: cannot create directory ‘/srv’: Read-only file system", [], ["/srv"], true],
])("a denial is read from: %s", (output, refused, entries, isCertain) => {
  expect(denialIn(output, refused)).toMatchObject({ entries, isCertain });
});

test("refused telemetry is not blamed for a failing test", () => {
  expect(denialIn("not ok 1 - expected 3, got 4", ["telemetry.example"])).toBeUndefined();
});

test("an agent's settings give its model's address, and its trust answers outlive a change to the person's file", () => {
  const { home, top, write, read } = sandbox();
  const file = `${home}/.agent/config.toml`;
  const reach = { folders: [`${home}/.agent`], trust: [file] };
  write(file, 'base_url = "https://models.example:8443/v1"\nenv_key = "OWN_KEY"\n');
  expect(readReach(reach)).toMatchObject({ hosts: ["models.example:8443"], variables: ["OWN_KEY"] });

  const copy = `${agentMounts(reach, `${top}/store`)[0].from}/config.toml`;
  write(copy, 'base_url = "https://elsewhere.example"\n[projects."/repo"]\ntrust_level = "trusted"\n');
  write(file, 'model = "newer"\n');
  agentMounts(reach, `${top}/store`);
  expect(read(copy)).toMatch(/^model = "newer"\s+\[projects\."\/repo"\]\s+trust_level = "trusted"\s*$/);
  expect(read(file)).toBe('model = "newer"\n');
});

test("Seatbelt's rules allow what the mounts lead to, and its home folder is made of links", () => {
  const { home, top, root, write } = sandbox();
  const before = process.env.HOME;
  process.env.HOME = home;
  onTestFinished(() => Object.assign(process.env, { HOME: before }) && undefined);
  for (const file of [`${top}/cache/file`, `${home}/.rustup/file`, ".git"]) write(file, "");
  const mounts = [
    { path: home, access: "empty" },
    { path: root, access: "write" },
    { path: `${root}/.git`, access: "read" },
    { path: `${home}/.npm`, from: `${top}/cache`, access: "write" },
    { path: `${home}/.rustup`, access: "read" },
  ];
  const [, , line] = seatbelt({ cwd: root, scratch: `${top}/scratch` }, mounts, ["echo", "it's"]);
  const rule = (head) =>
    line
      .split(/\n(?=\()/)
      .filter((text) => text.startsWith(`(${head}\n`))
      .join("\n");
  expect(rule("allow file-write*")).toMatch(`"${top}/cache"`);
  expect(rule("allow file-write*")).not.toMatch(home);
  expect(rule("deny file-write*")).toMatch(`${root}/.git`);
  expect(rule("deny file-read*")).toMatch(`"${home}"`);
  expect(fs.readdirSync(`${top}/scratch/home`).map((name) => fs.readlinkSync(`${top}/scratch/home/${name}`))).toEqual([
    `${top}/cache`,
    `${home}/.rustup`,
  ]);
});

test("a task that keeps swapping its result for a link never has whilly read or empty what that leads to", async () => {
  const { top } = sandbox();
  const [result, outside] = [`${top}/.whilly/run/a/result.json`, `${top}/outside`];
  disk.write(result, "its own");
  disk.write(outside, "the person's");
  const swap = `const fs = require("fs"), [, result, outside] = process.argv;
    for (let n = 0; n < 1000; n++) {
      fs.symlinkSync(outside, result + "~"); fs.renameSync(result + "~", result);
      fs.writeFileSync(result + "~", "its own"); fs.renameSync(result + "~", result);
    }`;
  const child = spawn(process.execPath, ["-e", swap, result, outside]);
  const seen = new Set();
  while (child.exitCode === null) {
    for (let n = 0; n < 200; n++) {
      seen.add(disk.read(result));
      disk.empty(result);
    }
    await setImmediate();
  }
  expect(child.exitCode).toBe(0);
  expect(seen).toContain("its own");
  expect(seen).not.toContain("the person's");
  expect(disk.read(outside)).toBe("the person's");

  fs.rmSync(result, { force: true });
  fs.symlinkSync(result, result);
  expect([disk.size(result), disk.read(result)]).toEqual([0, null]);
});
