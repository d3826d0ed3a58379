import { type CheckSuggestion, dig, type Evidence, entriesOf, type Suggestion } from "./detector.ts";
import { makefileIn } from "./make.ts";
import { managerOf, scriptsIn, scriptsRunBy } from "./node.ts";
import { declaresTool, pythonLaunchers } from "./python.ts";

/** A script or a target counts only if its name has such a word. */
const CHECKING = /(?<![a-z])(tests?|lint|checks?|typecheck|types|verify|vet|coverage)(?![a-z])/i;
const BUILDING = /(?<![a-z])(build|compile|bundle|format|fmt|generate|codegen)(?![a-z])/i;

/** In a name, or in any line that it leads to. */
const SENDS =
  /publish|release|deploy|upload|\b(push|ship|promote|gh-pages|vercel|netlify|wrangler|kubectl|terraform|aws|gcloud|ssh|scp|rsync|np|(npm|pnpm|yarn) version)\b/i;
const NEVER_ENDS = /watch|\b(dev|serve|ui)\b/i;

/** These take the names of other scripts, or patterns for them. */
const RUNS_SCRIPTS = /\b(run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna|wireit)\b/;

const NODE_TOOLS = {
  ...{ typescript: "tsc", "vue-tsc": "vue-tsc", vitest: "vitest", jest: "jest", mocha: "mocha", ava: "ava" },
  ...{ eslint: "eslint", oxlint: "oxlint", xo: "xo", prettier: "prettier", "@biomejs/biome": "biome" },
  "@playwright/test": "playwright test",
};
const PYTHON_TOOLS = ["pytest", "ruff", "mypy", "pyright", "black", "flake8"];

/** Entries for `allow`: the project's own scripts and tools that check or build, and none that sends anything out. */
export function allowedIn(evidence: Evidence, checks: CheckSuggestion[]): Suggestion[] {
  return [...ofNode(evidence), ...ofPython(evidence, checks), ...ofCompiled(evidence), ...ofMake(evidence)];
}

const from = (file: string | undefined, commands: string[]): Suggestion[] =>
  file ? commands.map((command) => ({ command, file })) : [];

const isPlain = (name: string): boolean => /^\w[\w:.-]*$/.test(name) && !NEVER_ENDS.test(name);

function ofNode(evidence: Evidence): Suggestion[] {
  const manifest = evidence.json("package.json");
  if (manifest === null) return [];
  const manager = managerOf(evidence);
  const scripts = scriptsIn(evidence);
  const own = [...scripts.keys()]
    .filter((name) => isPlain(name) && (CHECKING.test(name) || BUILDING.test(name)))
    .filter((name) => !sends(name, scripts, (script) => scriptsAfter(script, scripts)))
    .flatMap((name) => [...(name === "test" ? [manager.test] : []), `${manager.name} run ${name}`]);
  const packages = ["dependencies", "devDependencies"].flatMap((key) => entriesOf(dig(manifest, key)));
  const tools = Object.entries(NODE_TOOLS).flatMap(([name, tool]) =>
    packages.some(([installed]) => installed === name) ? `${manager.exec} ${tool}` : [],
  );
  return from("package.json", [...new Set([...own, ...tools])]);
}

/** The scripts that running this one may start. */
function scriptsAfter(name: string, scripts: Map<string, string>): string[] {
  const line = scripts.get(name) ?? "";
  const words = RUNS_SCRIPTS.test(line) ? (line.replace(/\b(npm|pnpm|yarn|bun):/g, "").match(/[\w:.*-]+/g) ?? []) : [];
  const isNamed = (other: string) =>
    words.some((word) => (word.includes("*") ? other.startsWith(word.replace(/\*.*/, "")) : other === word));
  return [`pre${name}`, `post${name}`, ...scriptsRunBy(name, scripts), ...[...scripts.keys()].filter(isNamed)];
}

/** Whether this script or target, or one that it leads to, may send something out. */
function sends(name: string, bodies: Map<string, string>, leadsTo: (name: string) => string[]): boolean {
  const reached = new Set([name]);
  for (const one of reached) for (const next of leadsTo(one)) if (bodies.has(next)) reached.add(next);
  return [...reached].some((one) => SENDS.test(`${one} ${bodies.get(one)}`));
}

function ofPython(evidence: Evidence, checks: CheckSuggestion[]): Suggestion[] {
  const [launcher] = pythonLaunchers(checks);
  if (!launcher) return [];
  return PYTHON_TOOLS.flatMap((tool) => {
    const check = checks.find(({ command }) => command.replace(/ check \.$/, "").endsWith(` ${tool}`));
    if (!check && !declaresTool(evidence, tool)) return [];
    const usual = check?.command.replace(/ check \.$/, "") ?? launcher.command.replace(/--with \S+ /, "") + tool;
    return from((check ?? launcher).file, [usual, usual.startsWith(".venv/") ? `.venv/bin/${tool}` : [], tool].flat());
  });
}

const ofCompiled = (evidence: Evidence): Suggestion[] => [
  ...from(evidence.first("go.mod"), ["go build", "go test", "go vet", "gofmt"]),
  ...from(evidence.first("Cargo.toml"), ["cargo build", "cargo check", "cargo clippy", "cargo fmt", "cargo test"]),
];

function ofMake(evidence: Evidence): Suggestion[] {
  const { file, rules } = makefileIn(evidence);
  const targets = [...rules.keys()]
    .filter((name) => isPlain(name) && CHECKING.test(name) && !name.includes("."))
    .filter((name) => !sends(name, rules, (target) => rules.get(target)?.split(/[\s;]+/) ?? []));
  return from(
    file,
    targets.map((name) => `make ${name}`),
  );
}
