import { type CheckSuggestion, type Detector, dig, type Evidence, entriesOf } from "./detector.ts";

const FILE = "package.json";

/** npm is last: beside another lock file, its own is usually the stray one. */
const MANAGERS = [
  {
    name: "pnpm",
    locks: ["pnpm-lock.yaml"],
    test: "pnpm test",
    exec: "pnpm exec",
    install: "pnpm install --frozen-lockfile",
  },
  { name: "yarn", locks: ["yarn.lock"], test: "yarn test", exec: "yarn", install: "yarn install --frozen-lockfile" },
  // `bun test` is Bun's own runner, not the script.
  {
    name: "bun",
    locks: ["bun.lock", "bun.lockb"],
    test: "bun run test",
    exec: "bunx",
    install: "bun install --frozen-lockfile",
  },
  {
    name: "npm",
    locks: ["package-lock.json", "npm-shrinkwrap.json"],
    test: "npm test",
    exec: "npx",
    install: "npm ci",
  },
] as const;

/** Of each kind, the first script that is fit to be a check. */
const SCRIPTS: [CheckSuggestion["kind"], string[]][] = [
  ["lint", ["lint", "lint:check", "lint:ci"]],
  ["typecheck", ["typecheck", "type-check", "check-types"]],
  ["test", ["test", "test:ci", "test:run", "test:unit"]],
];

const PLACEHOLDER = /^\s*$|no test specified/i;

const UNFIT: [RegExp, string][] = [
  [/--watch(All)?(?![\w-]|[= ]false)|\b(nodemon|vitest (watch|dev)|cypress open)\b/, "never ends"],
  [/\b(tsc|mocha|vitest|ava)\b[^&|;]* -w(?!\S)|\bng test\b(?!.*(--no-watch|--watch[= ]false))/, "never ends"],
  [/--(fix|write|apply|apply-unsafe|updateSnapshot)(?![\w-]|[= ]false)|\bprettier\b[^&|;]* -w(?!\S)/, "changes files"],
];

export const node: Detector = (evidence) => {
  const manifest = evidence.json(FILE);
  if (manifest === null) return null;
  const manager = managerOf(evidence);
  const scripts = scriptsIn(evidence);
  const checks = SCRIPTS.flatMap(([kind, names]) => {
    const name = names.find((script) => isFit(script, scripts, evidence));
    if (!name) return [];
    // Create React App watches even with no terminal, unless it believes itself in CI.
    const prefix = /\b(react-scripts|craco) test\b/.test(scripts.get(name) ?? "") ? "CI=true " : "";
    return [{ kind, command: prefix + (name === "test" ? manager.test : `${manager.name} run ${name}`), file: FILE }];
  });

  const lock = evidence.first(...manager.locks);
  if (lock) {
    const isNewYarn = manager.name === "yarn" && (manager.major > 1 || evidence.first(".yarnrc.yml"));
    return { checks, setup: [{ command: isNewYarn ? "yarn install --immutable" : manager.install, file: lock }] };
  }
  if (["dependencies", "devDependencies"].some((key) => entriesOf(dig(manifest, key)).length > 0)) {
    evidence.note(
      `${FILE} has dependencies but no lock file, so nothing installs them in a task's worktree. ` +
        `Add "${manager.name} install" to setup.`,
    );
  }
  return { checks, setup: [] };
};

/** `major` is NaN unless the manifest names a version. */
export function managerOf(evidence: Evidence) {
  const [, declared, major] = /^(\w+)(?:@(\d+))?/.exec(String(dig(evidence.json(FILE), "packageManager"))) ?? [];
  const manager =
    MANAGERS.find(({ name }) => name === declared) ??
    MANAGERS.find(({ locks }) => evidence.first(...locks)) ??
    MANAGERS[3];
  return { ...manager, major: Number(major) };
}

export const scriptsIn = (evidence: Evidence): Map<string, string> =>
  new Map(
    entriesOf(dig(evidence.json(FILE), "scripts")).flatMap(([name, line]) =>
      typeof line === "string" ? [[name, line]] : [],
    ),
  );

export function isFit(name: string, scripts: Map<string, string>, evidence: Evidence): boolean {
  if (PLACEHOLDER.test(scripts.get(name) ?? "")) return false;
  const lines = scriptsRunBy(name, scripts).flatMap((script) => scripts.get(script) ?? []);
  const why = UNFIT.find(([pattern]) => lines.some((line) => pattern.test(line)))?.[1];
  if (why) evidence.note(`${FILE}: the script "${name}" ${why}, so it is not a check.`);
  return !why;
}

/** The script, and those that it calls. */
export function scriptsRunBy(name: string, scripts: Map<string, string>): string[] {
  const reached = new Set([name]);
  for (const script of reached) {
    const calls = (scripts.get(script) ?? "").matchAll(/\b(?:npm|pnpm|yarn|bun)(?: run)?(?: -\S+)* ([\w:.-]+)/g);
    for (const [, called = ""] of calls) reached.add(called);
  }
  return [...reached].filter((script) => scripts.has(script));
}
