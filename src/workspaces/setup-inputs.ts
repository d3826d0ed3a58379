import type { Settings } from "../config/schema.ts";
import { isCache } from "../core/caches.ts";
import { shortHash } from "../core/names.ts";
import { matcherOf } from "../core/review-flags.ts";

const MANIFESTS = [
  ...[
    "package.json",
    "*.lock",
    "*.lockb",
    "*-lock.*",
    ".npmrc",
    ".yarnrc*",
    "pnpm-workspace.yaml",
    "patches/",
    ".nvmrc",
  ],
  ...["pyproject.toml", "setup.py", "setup.cfg", "requirements*", "Pipfile", ".python-version", ".tool-versions"],
  ...["go.mod", "go.sum", "Cargo.toml", "Gemfile", "*.gemspec", "composer.json", "pom.xml", "*.gradle*", "Makefile"],
  ...[".gitmodules", ".gitattributes", ".worktreeinclude"],
];

/** These do nothing but fetch what the manifests list, or point at the source where it lies. */
const INSTALLS = [
  /^(npm (ci|i|install)|(pnpm|yarn|bun|bundle|composer|poetry|pdm) install|yarn|uv sync|go mod download|cargo fetch)( +--?[\w=-]+)*$/,
  /^(uv venv|python[\d.]* -m venv \.?venv)( +--?[\w=-]+)*$/,
  /^([\w./]*python[\d.]* -m |uv |[\w./]*\/)?pip3? install( +(-r +\S*requirements\S*|-e +["']?\.(\[[\w,-]+\])?["']?|--?[\w=-]+|[a-z][\w=.-]*))+$/i,
];

/** An install that leaves anything else has built it, from source that a later commit may change. */
const INSTALLED = /(^|\/)(vendor|\.bundle|\.yarn|\.pnp\.[\w.]+|[^/]*\.egg-info|[^/]*[.-]lock(\.\w+)?)$|^\.husky\/_$/;

/** In a `package.json`: what has an install read the project's own source. A hook installer does not. */
const READS_SOURCE = /"((pre|post)?install|prepare)"\s*:\s*"(?!(husky|lefthook|simple-git-hooks)( install)?")|"file:/;

const isInstall = (line: string) => line.split("&&").every((part) => INSTALLS.some((form) => form.test(part.trim())));

/** Tells one set-up from another. */
export const setupOf = ({ setup, ports }: Settings): string => shortHash(JSON.stringify([setup, ports]));

/** Whether a change to these files makes a set-up useless. */
export function voidsSetup({ setup, setup_inputs }: Settings, paths: string[]): boolean {
  if (setup.length === 0) return false;
  const isInput = matcherOf([...MANIFESTS, ...setup_inputs]);
  return paths.some((path) => isInput(path) || setup.some((line) => line.includes(path)));
}

/** How many of the first set-up commands read nothing but the files that `voidsSetup` knows of. */
export function lastingCommands({ setup, setup_inputs, teardown }: Settings, packageJson: string): number {
  // What a teardown has ended must be started again.
  if (setup_inputs.length > 0 && teardown.length === 0) return setup.length;

  const first = READS_SOURCE.test(packageJson) ? 0 : setup.findIndex((line) => !isInstall(line));
  return first < 0 ? setup.length : first;
}

/** These put packages into the project's folder, and do nothing else. pnpm and Python write that folder's path in. */
const COPYABLE = /^(npm|yarn|bun|bundle|composer)\b/;

/** How many of the first set-up commands have a result that another worktree could take. */
export function copyableCommands({ setup, setup_inputs }: Settings, packageJson: string): number {
  if (setup_inputs.length === 0 && READS_SOURCE.test(packageJson)) return 0;
  const first = setup.findIndex(
    (line) => !isInstall(line) || !line.split("&&").every((part) => COPYABLE.test(part.trim())),
  );
  return first < 0 ? setup.length : first;
}

export const isInstalled = (path: string): boolean => isCache(path) || INSTALLED.test(path);
