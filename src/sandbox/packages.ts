// Package managers within a sandbox: where they may fetch from, and where they keep what they have fetched.
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { entryOfUrl } from "../core/hosts.ts";
import { holdsSecret } from "../core/secrets.ts";
import { disk, writePrivate } from "../system/disk.ts";
import { type Mount, reading } from "../system/walls.ts";

const PUBLIC_REGISTRIES = [
  ...["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
  ...["pypi.org", "files.pythonhosted.org", "index.crates.io", "static.crates.io"],
  ...["proxy.golang.org", "sum.golang.org", "rubygems.org", "index.rubygems.org"],
  ...["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "api.nuget.org", "repo.packagist.org"],
];

/** From the home folder, and from the repository's root. */
const SETTINGS = [
  ...[".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", "bunfig.toml", ".config/pnpm/rc"],
  ...[".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", "uv.toml"],
  ...[".cargo/config.toml", ".config/go/env", ".gemrc"],
];
const SYSTEM_SETTINGS = ["/etc/npmrc", "/etc/pip.conf"];
const NAMES_REGISTRY = /registry|index|GOPROXY|GOSUMDB/i;
const NAMES_LOGIN = /auth|token|password|secret/i;

/** A task fills these, in the home folder, and the person's stay as they are. */
const CACHES = [
  ...[".cache", ".npm", ".yarn/berry", ".local/share/pnpm/store", ".bun/install/cache"],
  ...[".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle", ".nuget/packages"],
];
const BROWSERS = ["ms-playwright", "puppeteer", "Cypress"];

/** These would lead past those caches. */
export const NAMES_CACHE = /^(XDG_CACHE_HOME|npm_config_(cache|store_dir)|GO(MOD)?CACHE|\w+_CACHE_(DIR|FOLDER))$/i;

/** The public registries, and those that the person's settings or their checkout's name. */
export function registries(root: string): string[] {
  const linesIn = (top: string, names: string[]) =>
    names.flatMap((name) => disk.read(join(top, name))?.split("\n") ?? []);
  const variables = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  const machines = namedIn([...linesIn(homedir(), SETTINGS), ...linesIn("/", SYSTEM_SETTINGS), ...variables]);
  // A clone could name any service of this machine or its network.
  const checkouts = namedIn(linesIn(root, SETTINGS)).filter((entry) => /^[\w.-]+\.[a-z]{2,}$/.test(entry));
  return [...PUBLIC_REGISTRIES, ...machines, ...checkouts];
}

const namedIn = (lines: string[]): string[] =>
  lines
    .filter((line) => !/^\s*[#;]/.test(line) && NAMES_REGISTRY.test(line.split(/https?:/)[0] ?? ""))
    .flatMap((line) => line.match(/https?:\/\/[^\s"',|]+/g) ?? [])
    .flatMap(entryOfUrl);

/** Caches that are kept in `folder`, and the person's settings without their logins. */
export function packageMounts(folder: string): Mount[] {
  const caches = CACHES.map((name): Mount => {
    fs.mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
    return { path: join(homedir(), name), from: join(folder, name), access: "write" };
  });
  const settings = SETTINGS.flatMap((name): Mount[] => {
    const text = disk.read(join(homedir(), name));
    if (text === null) return [];
    const copy = join(folder, "settings", name);
    const kept = text
      .split("\n")
      .filter((line) => !holdsLogin(line))
      .join("\n");
    if (disk.read(copy) !== kept) writePrivate(copy, kept);
    return [{ path: join(homedir(), name), from: copy, access: "read" }];
  });
  return [...caches, ...settings, ...reading(...BROWSERS.map((name) => join(homedir(), ".cache", name)))];
}

/** A line that only names a variable is kept, since `sandbox_env` can pass that on. */
function holdsLogin(line: string): boolean {
  const namesVariable = /[=:]\s*["']?\$\{?\w+\}?["']?\s*$/.test(line);
  return !namesVariable && (NAMES_LOGIN.test(line) || /\/\/[^/\s]*@/.test(line) || holdsSecret(line));
}
