import type { Settings } from "../config/schema.ts";
import { matcherOf } from "../core/concerns.ts";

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

/** These do nothing but fetch what the manifests list. */
const INSTALLS =
  /^(npm (ci|i|install)|(pnpm|yarn|bun|bundle|composer|poetry) install|yarn|uv sync|go mod download|cargo fetch)( +--?[\w=-]+)*$/;

/**
 * What became of a set-up now that these files have changed under it: it is `void`, `sound`, or, where whilly cannot
 * know what the commands read, `doubtful`.
 */
export function setupAfter({ setup, setup_inputs }: Settings, paths: string[]): "void" | "doubtful" | "sound" {
  if (setup.length === 0 || paths.length === 0) return "sound";
  const isInput = matcherOf([...MANIFESTS, ...setup_inputs]);
  if (paths.some((path) => isInput(path) || setup.some((line) => line.includes(path)))) return "void";
  return setup_inputs.length > 0 || setup.every((line) => INSTALLS.test(line.trim())) ? "sound" : "doubtful";
}
