import { posix } from "node:path";
import * as z from "zod";
import { squeezed } from "../core/text.ts";
import { jsonIn } from "../system/json.ts";

interface Tool {
  /** The words by which a command starts it. The first is also its key in `package.json` or `pyproject.toml`. */
  names: string[];
  /** The names of its own settings files. */
  files: RegExp;
  /** A file that mostly holds other things, and the lines by which that steers the tool. */
  steering?: { file: RegExp; line: RegExp };
  runsTests?: true;
}

export const TOOLS: Tool[] = [
  { names: ["jest", "react-scripts"], files: /^jest\.config\./, runsTests: true },
  {
    names: ["vitest"],
    files: /^vitest\.(config|workspace)\./,
    steering: { file: /^vite\.config\./, line: /\b(include|exclude|passWithNoTests|testNamePattern)\b/ },
    runsTests: true,
  },
  { names: ["mocha"], files: /^\.mocharc|^mocha\.opts$/, runsTests: true },
  { names: ["ava"], files: /^ava\.config\./, runsTests: true },
  { names: ["tap"], files: /^\.taprc$/, runsTests: true },
  { names: ["playwright"], files: /^playwright\.config\./, runsTests: true },
  {
    names: ["pytest", "py.test"],
    files: /^\.?pytest\.(ini|toml)$/,
    steering: {
      file: /^conftest\.py$/,
      line: /collect_ignore|def pytest_(collect|ignore|runtest|sessionfinish|pyfunc)/,
    },
    runsTests: true,
  },
  { names: ["rspec"], files: /^\.rspec$/, runsTests: true },
  { names: ["phpunit"], files: /^phpunit\.xml/, runsTests: true },
  { names: ["nyc"], files: /^\.nycrc/ },
  { names: ["c8"], files: /^\.(c8|nyc)rc/ },
  { names: ["coverage", "--cov"], files: /^\.coveragerc$/ },
  { names: ["tox"], files: /^tox\.(ini|toml)$/ },
  { names: ["nox"], files: /^noxfile\.py$/ },
  { names: ["just"], files: /^\.?justfile$/i },
  { names: ["task"], files: /^Taskfile\./ },
  { names: ["rake"], files: /^Rakefile$/ },
  { names: ["turbo"], files: /^turbo\.jsonc?$/ },
  { names: ["pre-commit"], files: /^\.pre-commit-config\./ },
  { names: ["tsc", "vue-tsc", "tsgo"], files: /^tsconfig.*\.json$/ },
  { names: ["eslint"], files: /^eslint\.config\.|^\.eslint(rc|ignore)/ },
  { names: ["biome"], files: /^biome\.jsonc?$/ },
  { names: ["prettier"], files: /^\.prettier(rc|ignore)|^prettier\.config\./ },
  { names: ["ruff"], files: /^\.?ruff\.toml$/ },
  { names: ["mypy"], files: /^\.?mypy\.ini$/ },
  { names: ["pyright"], files: /^pyrightconfig\.json$/ },
  { names: ["flake8"], files: /^\.flake8$/ },
  { names: ["pylint"], files: /^\.?pylintrc$/ },
  { names: ["golangci-lint"], files: /^\.golangci\./ },
  { names: ["clippy"], files: /^\.?clippy\.toml$/ },
];

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).catch({}) }).catch({ scripts: {} });
const SECTION_START = /^(?=\[+[\w.:*" -]+\]+\s*(?:#.*)?$)/m;

/** Each line that matches, with the further indented ones under it. */
function statementsWith(pattern: RegExp, text: string): string[] {
  let depth = Infinity;
  return text.split("\n").filter((line) => {
    const indent = line.search(/\S/);
    if (indent > depth || indent < 0) return indent >= 0;
    depth = pattern.test(line) ? indent : Infinity;
    return depth !== Infinity;
  });
}

/** The way to pick the tool's settings out of this file; null if it holds none. */
export function settingsOf(
  { names: [name = ""], files, steering }: Tool,
  path: string,
): ((text: string) => unknown) | null {
  const file = posix.basename(path);
  if (files.test(file)) return squeezed;
  if (steering?.file.test(file)) return (text) => statementsWith(steering.line, text);
  if (file === "package.json")
    return (text) => [name, `${name}Config`].map((key) => manifestSchema.parse(jsonIn(text))[key]);
  if (!["pyproject.toml", "setup.cfg", "tox.ini"].includes(file)) return null;
  const heading = new RegExp(`^\\[+(tool[.:])?${name}\\b`);
  return (text) =>
    text
      .split(SECTION_START)
      .filter((section) => heading.test(section))
      .map(squeezed);
}

/** The scripts in a `package.json` that these words start, with those that run before and after them. */
export function packageScripts(packageJson: string, words: string[]): [name: string, script: string][] {
  const starts = (name: string, word: string) =>
    word.endsWith("*") ? name.startsWith(word.replace(/\*+$/, "")) : [word, `pre${word}`, `post${word}`].includes(name);
  const { scripts } = manifestSchema.parse(jsonIn(packageJson));
  return Object.entries(scripts)
    .filter(([name]) => words.some((word) => starts(name, word)))
    .sort();
}
