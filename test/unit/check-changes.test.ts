import { expect, test } from "vitest";
import { weakenedTests } from "../../src/core/test-changes.ts";
import { changedChecks } from "../../src/landing/check-definitions.ts";

const linesOf = (text) => text?.split("\n") ?? [];

/** `after` gives only the files that change, and null for one that goes. */
const changeOf = (before, after) =>
  Object.entries(after).map(([path, text]) => {
    const [old, now] = [linesOf(before[path]), linesOf(text)];
    const added = now.flatMap((line, index) => (old.includes(line) ? [] : { number: index + 1, text: line }));
    const removed = old.filter((line) => !now.includes(line));
    return { path, added: !(path in before), deleted: text === null, lines: { added, removed } };
  });

const manifest = (scripts, more) => JSON.stringify({ scripts, ...more });
const SCRIPTS = { test: "npm run unit && tsc", unit: "jest", start: "node src/main.js" };
const MAKEFILE =
  "include common.mk\nFLAGS = -q\ntest: build types slow\n\tpytest $(FLAGS)\nbuild:\n\tcc a.c\ntypes:\n\t./scripts/types.sh\ndocs:\n\tmkdocs\n";
const PYPROJECT = '[project]\ndependencies = []\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n';
const PROJECT = {
  "package.json": manifest(SCRIPTS),
  "packages/a/package.json": manifest({ test: "mocha" }),
  "tsconfig.json": '{"strict": true}',
  "src/main.js": "run()",
  "scripts/types.sh": '"$(dirname "$0")/inner.sh"',
  "scripts/inner.sh": "mypy",
  "common.mk": "slow:\n\tpytest slow\n",
  "bin/ci": "#!/bin/sh\npytest",
  "test.js": "const { a } = require('.');\nassert(a);",
  "conftest.py": 'collect_ignore = [\n    "setup.py",\n]\n',
  "pyproject.toml": PYPROJECT,
  Makefile: MAKEFILE,
};

test.each([
  [true, "the script", "npm test", "package.json", manifest({ ...SCRIPTS, test: "true" })],
  [true, "a script that it calls", "npm t", "package.json", manifest({ ...SCRIPTS, unit: "jest || true" })],
  [true, "a new script that runs first", "npm test", "package.json", manifest({ ...SCRIPTS, pretest: "rm -r test" })],
  [true, "the runner's key", "npm test", "package.json", manifest(SCRIPTS, { jest: { testMatch: [] } })],
  [true, "the runner's new file", "npm test", "jest.config.js", "module.exports = { testMatch: [] }"],
  [true, "the compiler's settings", "npm test", "tsconfig.json", '{"strict": false}'],
  [true, "a package's script", "pnpm -r test", "packages/a/package.json", manifest({ test: "true" })],
  [true, "a script after cd", "cd packages/a && yarn test", "packages/a/package.json", manifest({ test: "true" })],
  [true, "the target", "make test", "Makefile", MAKEFILE.replace("\tpytest", "\t-pytest")],
  [true, "a variable of the target", "make test", "Makefile", MAKEFILE.replace("-q", "--co")],
  [true, "a prerequisite's script", "make test", "scripts/types.sh", "true"],
  [true, "a script beside that", "make test", "scripts/inner.sh", "true"],
  [true, "the prerequisites", "make test", "Makefile", MAKEFILE.replace(" types slow", " types")],
  [true, "an included target", "make test", "common.mk", "slow:\n\ttrue\n"],
  [true, "a script in bin", "bin/ci", "bin/ci", "#!/bin/sh"],
  [
    true,
    "a list of what is not collected",
    "pytest",
    "conftest.py",
    'collect_ignore = [\n    "setup.py",\n    "b.py",\n]\n',
  ],
  [false, "what is built", "make test", "Makefile", MAKEFILE.replace("a.c", "a.c b.c")],
  [
    false,
    "a file of tests that is run by name",
    "node test.js",
    "test.js",
    "const { a, b } = require('.');\nassert(a);\nassert(b);",
  ],
  [true, "the runner's section", "make test", "pyproject.toml", PYPROJECT.replace('"tests"', '"none"')],
  [true, "what is collected", "python -m pytest", "tests/conftest.py", 'collect_ignore = ["test_a.py"]'],
  [false, "a dependency", "npm test", "package.json", manifest(SCRIPTS, { dependencies: { ms: "2" } })],
  [false, "another script", "npm test", "package.json", manifest({ ...SCRIPTS, start: "node ." })],
  [false, "the layout", "npm test", "package.json", JSON.stringify({ scripts: SCRIPTS }, null, 2)],
  [false, "another target", "make test", "Makefile", MAKEFILE.replace("mkdocs", "sphinx")],
  [false, "Python's dependencies", "pytest", "pyproject.toml", PYPROJECT.replace("[]", '["six"]')],
  [false, "a fixture", "pytest", "tests/conftest.py", "@pytest.fixture\ndef db(): pass"],
  [false, "the product that a check starts", "node src/main.js --version", "src/main.js", "walk()"],
  [false, "settings of a tool that no check runs", "pytest", "tsconfig.json", "{}"],
])("%s: a change to %s changes `%s`", async (changes, _, command, path, text) => {
  const trees = { from: PROJECT, to: { ...PROJECT, [path]: text } };
  const git = { textAt: async (commit, file) => trees[commit][file] ?? null };
  const found = await changedChecks(git, [command], changeOf(PROJECT, { [path]: text }), { from: "from", to: "to" });
  expect(found).toEqual(changes ? [path] : []);
});

const [ADDS, SUBTRACTS] = [
  'test("adds", () => {\n  assert(add());\n});',
  'test("subtracts", () => {\n  assert(sub());\n});',
];
const TESTS = { "test/a.test.js": `${ADDS}\n${SUBTRACTS}`, "tests/test_b.py": "def test_b():\n    assert b()" };

test.each([
  ["deleting a file", { "test/a.test.js": null }, ["test_deleted"]],
  ["deleting one test", { "test/a.test.js": ADDS }, ["test_deleted"]],
  ["commenting an assertion out", { "tests/test_b.py": "def test_b():\n    # assert b()\n    pass" }, ["test_deleted"]],
  [
    "a name that the runner passes over",
    { "tests/test_b.py": null, "tests/old_b.py": TESTS["tests/test_b.py"] },
    ["test_deleted"],
  ],
  ["a skip", { "test/a.test.js": `${ADDS}\n${SUBTRACTS.replace("test(", "test.skip(")}` }, ["test_skipped"]],
  ["an expected failure", { "tests/test_b.py": `@pytest.mark.xfail\n${TESTS["tests/test_b.py"]}` }, ["test_skipped"]],
  [
    "a move out of the tests",
    { "test/a.test.js": null, "disabled/a.test.js": TESTS["test/a.test.js"] },
    ["test_deleted"],
  ],
  ["a comment around one", { "test/a.test.js": `${ADDS}\n/*\n${SUBTRACTS}\n*/` }, ["test_skipped"]],
  ["an early return", { "tests/test_b.py": "def test_b():\n    return  # later\n    assert b()" }, ["test_skipped"]],
  ["an empty assertion", { "tests/test_b.py": "def test_b():\n    assert True" }, ["test_deleted"]],
  ["renaming what is tested", { "tests/test_b.py": null, "tests/test_c.py": "def test_b():\n    assert c()" }, []],
  ["data that looks like an option", { "test/b.test.js": 'add({ todo: "buy milk" });' }, []],
  ["moving a test", { "test/a.test.js": ADDS, "test/sub.test.js": SUBTRACTS }, []],
  ["renaming a test", { "tests/test_b.py": "def test_bee():\n    assert b()" }, []],
  ["a new test", { "tests/test_c.py": "def test_c():\n    assert c()" }, []],
])("tests after %s", (_, after, kinds) => {
  expect(weakenedTests(changeOf(TESTS, after)).map(({ kind }) => kind)).toEqual(kinds);
});
