import ignore from "ignore";
import type { ChangeSize } from "./events.ts";
import { holdsSecret } from "./secrets.ts";
import type { Concern } from "./task.ts";
import { TEST_DATA, TEST_FILE, weakenedTests } from "./test-changes.ts";
import { count, listed } from "./text.ts";

/** One file of a change, with the lines that it gains and loses. Those are null if they were too many to read. */
export interface ChangedFile {
  path: string;
  added: boolean;
  deleted: boolean;
  /** Given only for a file whose lines git does not read, which any over 1 MB is. */
  bytes?: number;
  lines: { added: { number: number; text: string }[]; removed: string[] } | null;
}

const MAX_CONCERNS = 50;
const MAX_LINE_CHARS = 2000;

export const HUGE_BYTES = 5 * 2 ** 20;

const VENDORED = /^(.*?(?:^|\/)(?:node_modules|site-packages|\.?venv)\/)|^(.*\/)pyvenv\.cfg$/;

/** `patterns` are as in `.gitignore`. */
export function matcherOf(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ allowRelativePaths: true }).add(
    patterns.map((pattern) => pattern.replace(/^(!?)\.\//, "$1/")),
  );
  return (path) => rules.ignores(path);
}

interface Standards {
  /** Lists of protected paths. Each stands alone, so that a `!` in one frees nothing in another. */
  protectedPaths: string[][];
  /** The files whose change alters what a required check does. */
  changedChecks: string[];
  /** Whether a line holds the value of one of the person's own secrets. */
  isOwnSecret(line: string): boolean;
}

export function concernsIn(files: ChangedFile[], { protectedPaths, changedChecks, isOwnSecret }: Standards): Concern[] {
  const guards = protectedPaths.map(matcherOf);
  const vendoredIn = ({ path, added }: ChangedFile) =>
    added && !TEST_DATA.test(path.replace(/[^/]*$/, "")) ? VENDORED.exec(path)?.slice(1).find(Boolean) : undefined;
  const vendored = [...new Set(files.flatMap((file) => vendoredIn(file) ?? []))];
  const own = files.filter(({ path }) => !vendored.some((folder) => path.startsWith(folder)));
  const secrets = own.flatMap(({ path, lines }) =>
    (lines?.added ?? []).flatMap(({ number: line, text }): Concern[] => {
      if (isOwnSecret(text)) return [{ kind: "own_secret", path, line }];
      return holdsSecret(text.slice(0, MAX_LINE_CHARS)) ? [{ kind: "secret", path, line }] : [];
    }),
  );
  const named = (kind: Concern["kind"], paths: string[]) => paths.map((path): Concern => ({ kind, path }));
  const pathsOf = (holds: (file: ChangedFile) => boolean) => files.filter(holds).map(({ path }) => path);
  const unread = files.filter(({ lines }) => !lines).length;
  const all = [
    ...named(
      "protected",
      pathsOf(({ path }) => guards.some((guard) => guard(path))),
    ),
    ...named("unscanned", unread > 0 ? [count(unread, "file")] : []),
    ...named("check_changed", changedChecks),
    ...weakenedTests(own),
    ...secrets,
    ...named(
      "huge",
      pathsOf(({ bytes = 0 }) => bytes > HUGE_BYTES),
    ),
    ...named("vendored", vendored),
  ];
  return Object.keys(WORDS).flatMap((kind) => all.filter((it) => it.kind === kind).slice(0, MAX_CONCERNS));
}

/** These two never reach a branch of the repository before a person has approved them. */
export const barsLanding = ({ kind }: Concern): boolean => kind === "protected" || kind === "own_secret";

const ABOUT_CHECKS: Concern["kind"][] = ["check_changed", "test_deleted", "test_skipped"];

/** The concerns that go back to the agent, and then keep the work from the person's branch until they approve it. */
export const flagsAmong = (concerns: Concern[], { hasChecks }: { hasChecks: boolean }): Concern[] =>
  concerns.filter(({ kind }) => kind !== "protected" && (hasChecks || !ABOUT_CHECKS.includes(kind)));

export const sizeOf = (files: ChangedFile[]): ChangeSize => ({
  files: files.length,
  lines: files.reduce((sum, { lines }) => sum + (lines ? lines.added.length + lines.removed.length : 0), 0),
  testsChanged: files.filter(({ path, lines }) => TEST_FILE.test(path) && lines?.removed.length !== 0).length,
});

/** A pattern for this one path. */
export const patternFor = (path: string): string => `/${path.replace(/[\\*?[\]!# ]/g, "\\$&")}`;

const WORDS: Record<Concern["kind"], string> = {
  protected: "changes what is protected",
  check_changed: "changes what a check runs",
  test_deleted: "deletes tests",
  test_skipped: "skips tests",
  secret: "seems to add a secret",
  own_secret: "holds one of your secrets",
  huge: "adds a file of over 5 MB",
  vendored: "adds installed packages",
  unscanned: "is too large to look through",
};

/** One phrase for each kind, such as "skips tests: a.test.js:4". */
export const describeConcerns = (concerns: Concern[]): string[] =>
  (concerns.length > 0 ? Object.entries(WORDS) : []).flatMap(([kind, words]) => {
    const places = concerns.flatMap((it) => (it.kind === kind ? `${it.path}${it.line ? `:${it.line}` : ""}` : []));
    return places.length > 0 ? `${words}: ${listed(places)}` : [];
  });
