// Reads which tests have failed from what test runners, compilers and linters print by default.

import { oneLine, shorten } from "./text.ts";

export interface FailedTest {
  name: string;
  /** As printed, from the line that names it. */
  details: string[];
}

type Reader = (lines: string[]) => FailedTest[];

const MOST = { tests: 2000, firstLines: 25, lastLines: 15, nameChars: 160 };

/** Frames of the runner itself, and what a report says of every test. */
const NOISE = /[( ]node:[\w/]+:\d+|^\s*(at .*)?(\/|\b)node_modules\/|\(<anonymous>\)$|^\s*(duration_ms:|---$|\.\.\.$)/;

/** Each stretch from a line that `starts` matches, whose first group is the name, up to the next or one that `ends`. */
function blocks(lines: string[], starts: RegExp, ends: RegExp): FailedTest[] {
  const found: FailedTest[] = [];
  let open: FailedTest | undefined;
  for (const line of lines) {
    const name = starts.exec(line)?.[1];
    if (name !== undefined && found.length === MOST.tests) break;
    if (name !== undefined) open = found[found.push({ name, details: [line] }) - 1];
    else if (ends.test(line)) open = undefined;
    else open?.details.push(line);
  }
  return found;
}

/** The stretches under each heading, which a command that runs several suites prints more than once. */
const under = (lines: string[], heading: RegExp, ends: RegExp): string[] =>
  blocks(lines, heading, ends).flatMap(({ details }) => [...details.slice(1), ""]);

const IS_EXCUSED = /# (TODO|SKIP)/i;

/** tape numbers assertions, which it follows with `operator`, and has their test's name in a comment above them. */
function withTestNames(lines: string[]): string[] {
  let test: string | undefined;
  return lines.map((line, index) => {
    test = /^# (.+)/.exec(line)?.[1] ?? test;
    const isAssertion = test && lines[index + 2]?.startsWith("    operator: ");
    return isAssertion ? line.replace(/^not ok \d+ /, (start) => `${start}${test} › `) : line;
  });
}

/** tape, and node:test with no terminal up to Node 22. A suite fails with its tests, and is no failure of its own. */
const tap: Reader = (lines) =>
  blocks(withTestNames(lines), /^\s*not ok \d+ (?:- )?(.*)/, /^\s*(\.\.\.$|ok \d|1\.\.\d|# Subtest)/).filter(
    ({ name, details }) => !IS_EXCUSED.test(name) && !details.some((line) => line.includes("'subtestsFailed'")),
  );

const nodeSpec: Reader = (lines) =>
  blocks(under(lines, /^(✖ failing tests:)$/, /^(?!✖|test at )\S/), /^✖ (.*?)(?: \([\d.]+ms\))?$/, /^test at /).filter(
    ({ name }) => !IS_EXCUSED.test(name),
  );

/** Tests that fail alike are named one under the other, above one error. */
const vitest: Reader = (lines) => blocks(lines, /^ FAIL {2}(.+ > .+|.+ \[ .+ \])$/, /^⎯/);

const jest: Reader = (lines) =>
  blocks(lines, /^ ?FAIL +(\S+)/, /^( ?PASS |Test Suites:)/).flatMap(({ name: file, details }) =>
    blocks(details, /^ {2}● (?!Console$)(.+)/, /^ {2}● /).map((test) => ({ ...test, name: `${file} › ${test.name}` })),
  );

/** The name goes on below its number, up to a colon. */
const mocha: Reader = (lines) =>
  blocks(under(lines, /^ {2}(\d+ failing)$/, /^ {2}\d+ passing/), /^ {2}\d+\) (.+)/, /^(npm |>)/).map(
    ({ name, details }) => {
      const rest = details.slice(1, details.findIndex((line) => line.endsWith(":")) + 1);
      return { name: [name, ...rest].join(" ").replace(/:$/, ""), details };
    },
  );

const pytest: Reader = (lines) => {
  const sections = blocks(under(lines, /^=+ (FAILURES|ERRORS) =+$/, /^={3}/), /^_+ (.*[^_ ].*) _+$/, /^={3}/);
  return sections.length > 0 ? sections : blocks(lines, /^(?:FAILED|ERROR) (\S+\.py(?:::\S+)?)/, /^/);
};

/** With -v, what a test has logged stands above its verdict. */
const goTest: Reader = (lines) => {
  const ends = /^\s*(--- |=== |FAIL|PASS|ok {2})/;
  const failed = blocks(lines, /^\s*--- FAIL: (\S+)/, ends);
  if (failed.length === 0) return [];
  const logged = blocks(lines, /^=== (?:RUN|CONT|NAME) +(\S+)/, ends);
  return failed.flatMap(({ name, details }) => {
    const all = [...details, ...logged.flatMap((log) => (log.name === name ? log.details.slice(1) : []))];
    const isParent = all.length === 1 && failed.some((other) => other.name.startsWith(`${name}/`));
    return isParent ? [] : { name, details: all };
  });
};

const cargoTest: Reader = (lines) => blocks(lines, /^---- (.+) stdout ----$/, /^(failures:|test result:)/);

const rustc: Reader = (lines) =>
  blocks(lines, /^error(?:\[\w+\])?: (.+)/, /^(\w|$)/).filter(({ details }) => /^ +--> /.test(details[1] ?? ""));

/** tsc, plain and pretty; and Go's compiler and vet, mypy, gcc and all others that begin a line with a place. */
const compiler: Reader = (lines) => [
  ...blocks(lines, /^(\S+?(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .*)/, /^(?!\d+ )\S/),
  ...blocks(lines, /^(?:vet: )?(\S+\.go:\d+:\d+: .*|\S+\.\w+:\d+(?::\d+)?: error: .*)/, /^\S/),
];

const eslint: Reader = (lines) =>
  blocks(lines, /^(\S*\.\w+)$/, /^(?! +\d+:\d+ )/).flatMap(({ name: file, details }) =>
    details.flatMap((line) => {
      const [, place, text] = /^ +(\d+:\d+) +error +(.*)/.exec(line) ?? [];
      return place ? { name: `${file}:${place} ${text}`, details: [] } : [];
    }),
  );

const READERS = [tap, nodeSpec, vitest, jest, mocha, pytest, goTest, cargoTest, rustc, compiler, eslint];

/** How pnpm and Turborepo begin a package's task. Its lines then start with the same words, among the others'. */
const TASK_OF_PACKAGE = /^(\S+ [\w:-]+)\$ |^(\S+:[\w:-]+): cache (?:miss|hit|bypass)/;

/** Each package's lines by themselves, and under "" those that are no package's. */
function byPackage(lines: string[]): Map<string, string[]> {
  const packages = new Map<string, string[]>([["", []]]);
  for (const line of lines) {
    const [, pnpm, turbo] = TASK_OF_PACKAGE.exec(line) ?? [];
    if (pnpm ?? turbo) packages.set(pnpm ?? turbo ?? "", []);
    const prefix = (packages.size > 1 && /^(\S+(?: [\w:-]+?)??):(?: |$)/.exec(line)?.[1]) || "";
    if (prefix && packages.has(prefix)) packages.get(prefix)?.push(line.slice(prefix.length + 2));
    else packages.get("")?.push(line);
  }
  return packages;
}

/** A long one keeps its end too, which is where pytest has the error. */
function trimmed(details: string[]): string[] {
  const lines = details.filter((line, index) => index === 0 || (line.trim() && !NOISE.test(line)));
  const cut = lines.length - MOST.firstLines - MOST.lastLines;
  return cut > 0 ? lines.toSpliced(MOST.firstLines, cut, `[… ${cut} lines left out …]`) : lines;
}

/** A failure that a summary repeats is given once. Two tests of one name are two failures. */
export function failedTestsIn(lines: string[]): FailedTest[] {
  const all = [...byPackage(lines)].flatMap(([prefix, own]) =>
    READERS.flatMap((read) => read(own)).map(({ name, details }) => ({
      name: shorten(oneLine(prefix ? `${prefix}: ${name}` : name), MOST.nameChars),
      details: trimmed(details),
    })),
  );
  const byText = new Map(all.map((test) => [`${test.name} ${test.details.slice(1, 8)}`, test]));
  return [...byText.values()];
}
