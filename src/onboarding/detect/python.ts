import { shellWord } from "../../core/text.ts";
import { type CheckSuggestion, type Detector, dig, type Evidence, entriesOf, type Suggestion } from "./detector.ts";

const PYPROJECT = "pyproject.toml";
const REQUIREMENTS = [
  ...["requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt"],
  ...["requirements-test.txt", "requirements_test.txt", "test-requirements.txt"],
];

const TOOLS = [
  { name: "ruff", kind: "lint", line: "ruff check .", ownFiles: ["ruff.toml", ".ruff.toml"] },
  { name: "pytest", kind: "test", line: "pytest", ownFiles: ["pytest.ini", ".pytest.ini", "conftest.py"] },
] as const;

/** How a project's packages get into a fresh worktree, and how a tool is run among them. */
interface Environment {
  setup: Suggestion[];
  run(tool: string, line: string): string;
}

export const python: Detector = (evidence) => {
  const pyproject = evidence.toml(PYPROJECT);
  const tools = TOOLS.flatMap((tool) => {
    const configured = dig(pyproject, "tool", tool.name) !== undefined || declares(pyproject, tool.name);
    const file =
      evidence.first(...tool.ownFiles) ??
      (configured ? PYPROJECT : undefined) ??
      ["setup.cfg", "tox.ini", ...REQUIREMENTS].find((name) => mentions(evidence.text(name), tool.name));
    return file ? [{ ...tool, file }] : [];
  });
  const [first] = tools;
  if (!first) return null;
  const names = tools.map(({ name }) => name);
  const { setup, run } =
    uv(evidence, pyproject, names) ?? poetry(evidence, pyproject, names) ?? pip(evidence, pyproject, names, first.file);
  return {
    setup,
    checks: tools.map(({ name, kind, line, file }): CheckSuggestion => ({ kind, command: run(name, line), file })),
  };
};

function uv(evidence: Evidence, pyproject: unknown, tools: string[]): Environment | null {
  const lock = evidence.first("uv.lock");
  if (!lock && dig(pyproject, "tool", "uv") === undefined) return null;
  const options = [
    ...(lock ? ["--locked"] : []),
    ...holding(tools, dig(pyproject, "project", "optional-dependencies")).map((name) => `--extra ${shellWord(name)}`),
    ...holding(tools, dig(pyproject, "dependency-groups"))
      .filter((name) => name !== "dev")
      .map((name) => `--group ${shellWord(name)}`),
  ];
  return {
    setup: [{ command: ["uv sync", ...options].join(" "), file: lock ?? PYPROJECT }],
    run: (tool, line) => `uv run ${declares(pyproject, tool) ? "" : `--with ${tool} `}${line}`,
  };
}

function poetry(evidence: Evidence, pyproject: unknown, tools: string[]): Environment | null {
  const file = evidence.first("poetry.lock") ?? (dig(pyproject, "tool", "poetry") ? PYPROJECT : null);
  if (!file) return null;
  const extras = holding(tools, dig(pyproject, "project", "optional-dependencies"));
  const missing = tools.filter((tool) => !declares(pyproject, tool));
  // Poetry would use an environment that the caller has activated, and every task would install itself into that one.
  const program = "env -u VIRTUAL_ENV -u CONDA_PREFIX poetry";
  const commands = [
    [`${program} install`, ...extras.map((name) => `--extras ${shellWord(name)}`)].join(" "),
    ...(missing.length > 0 ? [`${program} run pip install ${missing.join(" ")}`] : []),
  ];
  return { setup: commands.map((command) => ({ command, file })), run: (_, line) => `${program} run ${line}` };
}

/** The checkout's own environment would import the checkout's code, not the task's, so each worktree gets one. */
function pip(evidence: Evidence, pyproject: unknown, tools: string[], fallback: string): Environment {
  const files = REQUIREMENTS.filter((name) => evidence.first(name));
  const project = dig(pyproject, "project");
  // An application has a [project] too, but pip fails to build one whose modules lie side by side at the top.
  const isPackage =
    dig(pyproject, "build-system") || dig(pyproject, "tool", "setuptools") || (project && evidence.hasFolder("src"));
  const manifest = isPackage ? PYPROJECT : evidence.first("setup.py");
  const extras = holding(tools, dig(pyproject, "project", "optional-dependencies"));
  const groups = dig(pyproject, "dependency-groups");
  const byName = [
    ...(manifest
      ? []
      : [dig(project, "dependencies"), ...extras.map((name) => dig(project, "optional-dependencies", name))]),
    // Only a recent pip installs a group by its name.
    ...holding(tools, groups).map((name) => dig(groups, name)),
  ]
    .flat()
    .filter((item): item is string => typeof item === "string" && /^\w/.test(item));
  if (byName.length > 0) evidence.note(`The set-up names packages from ${PYPROJECT} one by one. Keep it in step.`);
  const wanted = [
    ...files.map((name) => `-r ${name}`),
    ...(manifest ? [`-e ${shellWord(extras.length > 0 ? `.[${extras.join(",")}]` : ".")}`] : []),
    // A tool that the project pins keeps that version.
    ...new Set([...byName, ...tools].map(shellWord)),
  ];
  const command = `python3 -m venv .venv && .venv/bin/pip install ${wanted.join(" ")}`;
  return {
    setup: [{ command, file: files[0] ?? manifest ?? fallback }],
    run: (_, line) => `.venv/bin/python -m ${line}`,
  };
}

const mentions = (text: string | null, tool: string): boolean =>
  new RegExp(`^[^#;\\n]*(?<![\\w.-])${tool}\\b`, "im").test(text ?? "");

/** Whether a list of requirements, or one of Poetry's tables, has the tool or a plugin that brings it in. */
function lists(dependencies: unknown, tool: string): boolean {
  const items = Array.isArray(dependencies) ? dependencies : entriesOf(dependencies).map(([name]) => name);
  return items.some((item) => typeof item === "string" && new RegExp(`^\\s*${tool}\\b`, "i").test(item));
}

/** For each tool, the name of the first group that has it. */
function holding(tools: string[], groups: unknown): string[] {
  return [...new Set(tools.flatMap((tool) => entriesOf(groups).find(([, list]) => lists(list, tool))?.[0] ?? []))];
}

function declares(pyproject: unknown, tool: string): boolean {
  const at = (...keys: string[]) => dig(pyproject, ...keys);
  const inEach = (...keys: string[]) => entriesOf(at(...keys)).map(([, group]) => group);
  return [
    at("project", "dependencies"),
    ...inEach("project", "optional-dependencies"),
    ...inEach("dependency-groups"),
    at("tool", "uv", "dev-dependencies"),
    at("tool", "poetry", "dependencies"),
    at("tool", "poetry", "dev-dependencies"),
    ...inEach("tool", "poetry", "group").map((group) => dig(group, "dependencies")),
  ].some((dependencies) => lists(dependencies, tool));
}

/** Whether the project's files list this tool, so that an install may bring it. */
export const declaresTool = (evidence: Evidence, tool: string): boolean =>
  declares(evidence.toml(PYPROJECT), tool) || REQUIREMENTS.some((name) => mentions(evidence.text(name), tool));

/** Of each Python check, the words before its tool. */
export const pythonLaunchers = (checks: Suggestion[]): Suggestion[] =>
  checks.flatMap(({ command, file }) => {
    const words = /^(.+ )(?:pytest|ruff check \.)$/.exec(command)?.[1];
    return words ? { command: words, file } : [];
  });
