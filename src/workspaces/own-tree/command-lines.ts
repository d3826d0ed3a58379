import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative } from "node:path";
import { isInside } from "../../config/places.ts";
import { TEST_FILE } from "../../core/test-changes.ts";
import { callOf, parseShell, scriptsOf, wordOf } from "../../guard/syntax.ts";
import { disk, orUnreadable } from "../../system/disk.ts";
import { realPath } from "../orphans.ts";
import { IMPORT_HOOK, sitePackagesOf } from "./python.ts";
import { Redirection } from "./redirection.ts";

/** Given a folder or a test file, these work on what is there. A program such as `cp` or `grep` only reads it. */
const RUNNERS =
  /^(cd|pushd|npm|npx|pnpm|yarn|bun|deno|node|jest|vitest|mocha|tsc|eslint|g?make|cargo|go|mvn|gradle|dotnet|rspec|python[\d.]*|pytest|tox|uv|poetry|ruff|mypy)$/;

/** Why this check would test the checkout at `root` wherever it is run, and what to write instead; null if it would not. */
export function leadsToCheckout(root: string, line: string): string | null {
  for (const node of parseShell(line).nodes.filter(({ type }) => type === "Command")) {
    const call = callOf(node);
    const paths = [call.name, ...call.args].map((word) => pathIn(wordOf(word)));
    const venv = paths.flatMap((path) => /^(.*)\/bin\/[^/]+$/.exec(path ?? "")?.[1] ?? []).find(importsFrom(root));
    if (venv) return `uses ${venv}, which imports your checkout. Activate that environment, and leave its path out.`;
    const own = RUNNERS.test(call.program) && paths.slice(1).find((path) => path && isCodeIn(root, path));
    if (own)
      return `works on ${own}, which is your checkout and not the task's. Write the path relative to the repository.`;
    const inner = scriptsOf(call).flatMap((script) => leadsToCheckout(root, wordOf(script)) ?? []);
    if (inner[0]) return inner[0];
  }
  return null;
}

function pathIn(word: string): string | null {
  const path = word.replace(/^--[\w-]+=/, "").replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir);
  return isAbsolute(path) ? path : null;
}

function isCodeIn(root: string, path: string): boolean {
  const real = orUnreadable(() => realPath(path));
  if (!real || !isInside(root, real) || !existsSync(real)) return false;
  return statSync(real).isDirectory() || TEST_FILE.test(relative(root, real));
}

const importsFrom = (root: string) => (venv: string) => {
  if (!existsSync(join(venv, "pyvenv.cfg"))) return false;
  const site = sitePackagesOf(venv);
  const hooks = disk.list(site).filter((name) => IMPORT_HOOK.test(name));
  const texts = hooks.map((name) => (disk.read(join(site, name)) ?? "").replaceAll(venv, ""));
  return texts.some((text) => new Redirection(root, "").text(text) !== text);
};
