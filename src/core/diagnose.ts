import { shortHash } from "./names.ts";
import type { StepResult } from "./pipeline.ts";

interface FailureClass {
  name: string;
  signs: RegExp;
  advice: string;
}

/** The first that matches counts, so a cause stands before the failed test that it leads to. */
const CLASSES: FailureClass[] = [
  {
    name: "timeout",
    signs: /` timed out after \d/,
    advice: "Look for a watch mode, a prompt, a server that is never stopped, or an endless loop.",
  },
  {
    name: "port in use",
    signs: /EADDRINUSE|address already in use|port (\d+ )?is already (in use|allocated)/i,
    advice: "Other tasks run on this machine too. Take the port from WHILLY_PORT, and stop any server you started.",
  },
  {
    name: "missing module",
    signs:
      /Cannot find (module|package)|MODULE_NOT_FOUND|ModuleNotFoundError|No module named|no required module provides|unresolved import|can't find crate|cannot load such file|Failed to resolve import/i,
    advice: "Check the import's path, and declare any new dependency in the project's manifest.",
  },
  {
    name: "missing command",
    signs: /command not found|: not found$|exited with code 127|spawn \S+ ENOENT/im,
    advice: "Use a tool that the project already has, or declare the new one in its manifest.",
  },
  {
    name: "syntax error",
    signs: /SyntaxError|IndentationError|syntax error|parse error|Unexpected token|error TS1\d{3}\b/i,
    advice: "A file does not parse. Mend the first place named; later errors often follow from it.",
  },
  {
    name: "type error",
    signs: /TypeError|error TS\d+|mismatched types|incompatible types?|cannot use .* as .* value/,
    advice: "A value is not of the type that its use expects. Mend the types rather than casting them away.",
  },
  {
    name: "failed test",
    signs:
      /AssertionError|^\s*not ok \d|^(--- )?FAIL(ED)?\b|\b[1-9]\d* (failed|failing)\b|test result: FAILED|tests? failed/im,
    advice: "Run that test alone, and compare what it expects with what the code does.",
  },
];

export const diagnose = (output: string): FailureClass | undefined => CLASSES.find(({ signs }) => signs.test(output));

export const adviceFor = (name: string | undefined): string | undefined =>
  CLASSES.find((known) => known.name === name)?.advice;

/** The classes that have come up more than once, the most frequent first. */
export const recurring = (counts: ReadonlyMap<string, number>) =>
  [...counts]
    .filter(([, times]) => times > 1)
    .sort(([, a], [, b]) => b - a)
    .map(([name, times]) => ({ name, times, advice: adviceFor(name) ?? "" }));

/** What differs between two runs of one failure: durations, times of day, addresses and temporary names. */
const NOISE =
  /\d+(\.\d+)? ?(ms|s|sec|seconds)\b|duration\w*:? [\d.]+|\d\d:\d\d:\d\d(\.\d+)?|0x[0-9a-f]+|\/tmp\/\S+|\(node:\d+\)/gi;

/** The same for two runs of one failure. */
export const symptomOf = (output: string): string => shortHash(output.replace(NOISE, ""));

/** How many of the latest failures in a row are one and the same. */
export function repeatsOfLast(results: StepResult[]): number {
  const failures = results
    .filter(({ outcome }) => outcome === "fail")
    .map(({ symptom, output = "" }) => symptom ?? symptomOf(output));
  return failures.length - 1 - failures.findLastIndex((failure) => failure !== failures.at(-1));
}
