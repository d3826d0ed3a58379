import { join } from "node:path";
import { disk } from "../../system/disk.ts";
import type { Reading } from "./given.ts";
import { fromVariables, isOurs, type Variable } from "./variables.ts";

export const DOTENV = ".env";

export interface Assignment extends Variable {
  line: number;
  /** Offsets of its whole lines, with the last one's end. */
  start: number;
  end: number;
}

// Not `util.parseEnv`: that gives no places, loses the line after one with no "=", and cuts `a#b` short.
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]*(?:"((?:\\[\s\S]|[^"\\])*)"|'([^']*)'|`([^`]*)`)[ \t]*(?:#.*)?|(.*))$(?:\r\n|\r|\n)?/gm;

/** The assignments that are whilly's. Nothing is expanded. */
export function parseDotenv(text: string): Assignment[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap((match) => {
    const [whole, spelt = "", double, single, backticked, bare = ""] = match;
    const name = /^whilly_/i.test(spelt) ? spelt.toUpperCase() : spelt;
    if (!isOurs(name)) return [];
    const unescaped = double?.replace(/\\(["\\n])/g, (_, letter) => (letter === "n" ? "\n" : letter));
    const value = unescaped ?? single ?? backticked ?? bare.replace(/[ \t]#.*/, "").trim();
    const line = text.slice(0, match.index).split(/\r\n|\r|\n/).length;
    return { name, value: value.replaceAll("\r\n", "\n"), line, start: match.index, end: match.index + whole.length };
  });
}

/** `.env` is the project's before it is whilly's: it may be a virtualenv, encrypted, or someone else's to read. */
export function readDotenv(root: string): { variables: Assignment[]; warnings: string[] } {
  let text: string;
  try {
    text = disk.read(join(root, DOTENV)) ?? "";
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code;
    return { variables: [], warnings: [`${DOTENV} cannot be read (${cause}), so any settings in it are ignored.`] };
  }
  if (text.includes("W\0H\0I\0L\0L\0Y\0")) {
    return {
      variables: [],
      warnings: [`${DOTENV} is UTF-16 with no byte order mark, and is ignored. Save it as UTF-8.`],
    };
  }
  const all = parseDotenv(text);
  const garbled = all.filter(({ value }) => value.includes("\uFFFD"));
  const malformed = text.split(/\r\n|\r|\n/).flatMap((line, index) => {
    const name = /^\s*(?:(?:export|set)\s+|\$env:)?(WHILLY_\w+)/.exec(line)?.[1];
    return name && !all.some((known) => known.line === index + 1) ? { name, line: index + 1 } : [];
  });
  return {
    variables: all.filter((variable) => !garbled.includes(variable)),
    warnings: [
      ...garbled.map(({ name, line }) => `${DOTENV}:${line}: ${name} is ignored. Save the file as UTF-8.`),
      ...malformed.map(({ name, line }) => `${DOTENV}:${line}: ${name} is ignored. Write it as ${name}=value.`),
    ],
  };
}

export function fromDotenv(root: string): Reading {
  const { variables, warnings } = readDotenv(root);
  const reading = fromVariables(variables, "dotenv");
  return { given: reading.given, warnings: [...warnings, ...reading.warnings] };
}
