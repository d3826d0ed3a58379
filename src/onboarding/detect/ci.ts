import { oneLine } from "../../core/text.ts";
import type { CheckSuggestion, Detector, Evidence } from "./detector.ts";
import { dig, entriesOf } from "./detector.ts";
import { isFit, scriptsIn, scriptsRunBy } from "./node.ts";
import { declaresTool, pythonLaunchers } from "./python.ts";

/** Of a command line or a script's text. The first that matches counts. */
const KINDS: [CheckSuggestion["kind"], RegExp][] = [
  ["typecheck", /\b(tsc|vue-tsc|svelte-check|tsd|mypy|pyright|type-?checks?|check[:-]types?)\b/],
  [
    "lint",
    /\b((es|ox|style|py)?lint|biome (ci|check)|prettier|ruff|flake8|black|isort|clippy|cargo fmt|go vet|staticcheck|xo)\b/,
  ],
];

/** These need nothing that `setup` does not install. */
const SCRIPT = /^(?:npm|pnpm|yarn|bun) (?:-[\w-]+ )*(?:run(?:-script)? )?(?:-[\w-]+ )*([\w:.-]+)$/;
const TOOL = /^(npx|pnpm exec|bunx|uv run|poetry run|cargo|go vet|make) /;
const PYTHON_TOOL = /^(?:python3? -m )?((?:mypy|pyright|ruff|flake8|black|isort|pylint)\b.*)/;

/** Only CI can run these, or they rewrite files, or they are more than one command. */
const UNFIT =
  /[$`|;<>\\]|commitlint|\b(install|add)\b|--(fix|write)\b|\b(black|isort|ruff format|cargo fmt)\b(?!.*--(check|diff))/;

/** The lint and type checks that the repository's CI runs, besides those that have been found. */
export const ci: Detector = (evidence, earlier) => {
  const scripts = scriptsIn(evidence);
  const reached = (command: string) => scriptsRunBy(SCRIPT.exec(command)?.[1] ?? "", scripts);
  const inPython = pythonLaunchers(earlier).map(({ command }) => command);

  function runnable(line: string): string | null {
    const script = SCRIPT.exec(line)?.[1];
    if (script && scripts.has(script)) return isFit(script, scripts, evidence) ? line : null;
    const tool = PYTHON_TOOL.exec(line)?.[1];
    if (tool && inPython[0] && declaresTool(evidence, tool.split(" ", 1)[0] ?? ""))
      return inPython[0].replace(/--with \S+ /, "") + tool;
    return TOOL.test(line) || (script && /^(pnpm|yarn) (-|tsc|eslint)/.test(line)) ? line : null;
  }

  const checks: CheckSuggestion[] = [];
  for (const { line, file } of commandsOfCi(evidence)) {
    const own = reached(line);
    const text = [line, ...own.map((name) => `${name} ${scripts.get(name)}`)].join("\n");
    const kind = KINDS.find(([, words]) => words.test(text))?.[0];
    const command = kind && !UNFIT.test(line) && !/commitlint/.test(text) && runnable(line);
    // Nor one that another runs anyway, or that would run another twice.
    const isKnown = [...earlier, ...checks].some(
      (check) => check.command === command || reached(check.command).some((name) => own.includes(name)),
    );
    if (kind && command && !isKnown) checks.push({ kind, command, file });
  }
  return { checks, setup: [] };
};

/** Those that must pass, and run at the top of the repository. */
function commandsOfCi(evidence: Evidence): { line: string; file: string }[] {
  const workflows = evidence.list(".github/workflows").filter((file) => /\.ya?ml$/.test(file));
  const counts = (part: unknown) =>
    !dig(part, "continue-on-error") &&
    !dig(part, "allow_failure") &&
    !dig(part, "working-directory") &&
    !dig(part, "defaults", "run", "working-directory");
  const ofGithub = (workflow: unknown) =>
    (counts(workflow) && /push|pull_request|merge_group|workflow_call/.test(JSON.stringify(dig(workflow, "on") ?? ""))
      ? entriesOf(dig(workflow, "jobs"))
      : []
    )
      .flatMap(([, job]) => (counts(job) ? entriesOf(dig(job, "steps")) : []))
      .map(([, step]) => counts(step) && dig(step, "run"));
  const ofGitlab = (pipeline: unknown) =>
    entriesOf(pipeline).map(([, job]) => counts(job) && [dig(job, "script")].flat(2).join("\n"));
  return [
    ...workflows.map((file) => ({ file, texts: ofGithub(evidence.yaml(file)) })),
    { file: ".gitlab-ci.yml", texts: ofGitlab(evidence.yaml(".gitlab-ci.yml")) },
  ].flatMap(({ file, texts }) =>
    texts
      .flatMap((text) => (typeof text === "string" && !/^\s*cd |&& cd /m.test(text) ? text.split(/\n|&&/) : []))
      .map((line) => ({ line: oneLine(line), file })),
  );
}
