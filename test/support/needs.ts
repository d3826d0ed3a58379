import { TestRunner } from "vitest";
import { findProgram } from "../../src/system/exec.ts";

/** Skips the test that is running, with the reason, on a machine that lacks one of these programs. */
export function needs(...programs) {
  const missing = programs.filter((name) => !findProgram(name, "/"));
  if (missing.length > 0) TestRunner.getCurrentTest().context.skip(`needs ${missing.join(" and ")}`);
}
