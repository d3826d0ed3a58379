import type { ChangedFile } from "./review-flags.ts";
import type { Concern } from "./task.ts";

export const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__)\/|(^|\/)tests?\.\w+$|[._-](test|spec)s?\.\w+$|(^|\/)test_[^/]+$|[a-z](Test|Spec)s?\.\w+$/;
/** What lies among the tests and is none. */
export const TEST_DATA = /(^|\/)(\w*(fixtures?|snapshots?|mocks?)\w*|testdata)\/|\.(md|txt|json|snap|csv|png|ya?ml)$/;

const TEST_START =
  /^\s*(?:(?:it|test)(?:\.\w+)*\s*[(`'"]|(?:async\s+)?def\s+test|func\s+Test|#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Test)\]|@test\s)/;
const ASSERTION =
  /^(?!\s*(?:\/\/|#|\*|import\b|from\b))(?!.*\b(?:assert(?:\.ok|True)?|expect)[ (]+(?:[tT]rue|1)\s*(?:\)|$))(?:.*\b(?:assert\w*|expect)\b|\s*(?:test|grep|\[\[?|!) )/;
/** `only` skips all the others. */
const SKIP =
  /\b(?:it|test|describe|context|suite|t|this)\.(?:skip|skipIf|only|todo|fixme|fails|failing)\b|^\s*[xf](?:it|describe|test)\s*\(|\bpytest\.(?:mark\.)?(?:skip|xfail)|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|\bSkipTest\b|\bt\.Skip|@(?:Disabled|Ignore)\b|\b(?:it|test|describe|suite)\(.*\{\s*(?:skip|todo):\s*(?:true|["'`])|^\s*\{?\s*skip:\s*true|\b__test__\s*=\s*False|^(?:exit 0|(?:process|sys)\.exit\(0?\))/;
/** Put before lines that were there already, each of these keeps them from running. */
const CUTS_OFF = /^\s*(?:\/\*(?!.*\*\/).*|"""|'''|if \(false\) \{|if False:|return;?(?:\s*(?:\/\/|#).*)?)\s*$/;
const RUST_SKIP = /^\s*#\[ignore\b/;

const isTest = ({ path }: ChangedFile): boolean => TEST_FILE.test(path) && !TEST_DATA.test(path);
const addedTo = ({ lines }: ChangedFile): string[] => lines?.added.map(({ text }) => text) ?? [];
const removedFrom = ({ lines }: ChangedFile): string[] => lines?.removed ?? [];

/** What a runner finds a test file by: a folder of tests, and a name such as `test_*.py` or `*.test.js`. */
const kindOf = ({ path }: ChangedFile): string =>
  `${/(^|\/)(tests?|specs?|__tests__)\//.test(path)} ${/(^|\/)_*(disabled|skip(ped)?|ignored?|old)\//.test(path)} ` +
  path.replace(/^.*\//, "").replace(/^(test_)?.*?((?:[._-](?:test|spec)s?)?\.\w+)$/, "$1 $2");

/** The tests that a change deletes or skips. A test that moves to another file of its kind is not deleted. */
export function weakenedTests(files: ChangedFile[]): Concern[] {
  const tests = files.filter((file) => isTest(file) || file.path.endsWith(".rs"));
  const lost = tests.filter((file) => losesTests(file, tests));
  return [
    ...lost.map(({ path }): Concern => ({ kind: "test_deleted", path })),
    ...tests.flatMap((file) => skipsIn(file, tests)),
  ];
}

function losesTests(file: ChangedFile, tests: ChangedFile[]): boolean {
  if (removedFrom(file).length === 0) return file.deleted && !file.lines && isTest(file);
  const siblings = tests.filter((other) => other !== file && kindOf(other) === kindOf(file));
  const elsewhere = new Set(siblings.flatMap(addedTo).map((text) => text.trim()));
  const gone = removedFrom(file).filter((text) => text.trim() && !elsewhere.has(text.trim()));
  if (file.deleted && siblings.some((other) => other.added && differByOneWord(file, other))) return false;
  const falls = (sign: RegExp) =>
    gone.filter((text) => sign.test(text)).length > addedTo(file).filter((text) => sign.test(text)).length;
  if (!isTest(file)) return falls(TEST_START);
  return falls(TEST_START) || falls(ASSERTION) || (file.deleted && 2 * gone.length > removedFrom(file).length);
}

/** As when a function is renamed, and its tests with it. */
function differByOneWord(old: ChangedFile, moved: ChangedFile): boolean {
  const wordsIn = (lines: string[]) => lines.join("\n").toLowerCase().split(/\W+/);
  const before = wordsIn(removedFrom(old));
  const after = wordsIn(addedTo(moved));
  const changes = new Set(before.flatMap((word, at) => (word === after[at] ? [] : `${word} ${after[at]}`)));
  return before.length === after.length && changes.size <= 1;
}

function skipsIn(file: ChangedFile, tests: ChangedFile[]): Concern[] {
  const sign = isTest(file) ? SKIP : RUST_SKIP;
  const isMoved = (text: string) => tests.some((other) => removedFrom(other).some((old) => old.trim() === text.trim()));
  // A new script may well end with `exit 0`.
  const isOrdinary = (text: string) => file.added && /^\S*exit\b/.test(text);
  const added = file.lines?.added ?? [];
  const numbers = new Set(added.map(({ number }) => number));
  const cutsOff = (text: string, number: number) =>
    isTest(file) &&
    !file.added &&
    (/^\s*pytest\.importorskip/.test(text) ||
      (CUTS_OFF.test(text) && !numbers.has(number - 1) && !numbers.has(number + 1)));
  return added
    .filter(
      ({ text, number }) =>
        (sign.test(text.slice(0, 2000)) || cutsOff(text, number)) && !isMoved(text) && !isOrdinary(text),
    )
    .map(({ number }) => ({ kind: "test_skipped", path: file.path, line: number }));
}
