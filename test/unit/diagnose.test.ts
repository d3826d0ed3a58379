import { expect, test } from "vitest";
import { diagnose, repeatsOfLast } from "../../src/core/diagnose.ts";

test.each([
  ["Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod'\nnot ok 1 - a.test.js", "missing module"],
  ["E   ModuleNotFoundError: No module named 'yaml'\n1 failed", "missing module"],
  ["/bin/sh: 1: vitest: not found", "missing command"],
  ["SyntaxError: Unexpected end of input", "syntax error"],
  ["a.ts(3,1): error TS1005: ';' expected.", "syntax error"],
  ["a.ts(3,7): error TS2322: Type 'string' is not assignable", "type error"],
  ["error[E0308]: mismatched types", "type error"],
  ["--- FAIL: TestTotal (0.00s)", "failed test"],
  ["Tests  2 failed | 9 passed", "failed test"],
  ["The check `npm test` timed out after 10m00s. 1 failing", "timeout"],
  ["OSError: [Errno 98] Address already in use", "port in use"],
  ["9 passed, 0 failed; coverage is too low", undefined],
])("%j is %s", (output, name) => {
  expect(diagnose(output)?.name).toBe(name);
});

test("a failure is the same apart from its timings, and not if its figures change", () => {
  const repeats = (...outputs) =>
    repeatsOfLast(outputs.flatMap((output) => [{ outcome: "ok" }, { outcome: "fail", output }]));
  expect([repeats(), repeats("a"), repeats("b", "a 12ms", "a 9.5 ms"), repeats("5 failing", "3 failing")]).toEqual([
    0, 1, 2, 1,
  ]);
});
