import { join } from "node:path";
import { assignmentsIn, type DotenvVariable } from "../../core/dotenv.ts";
import { disk } from "../../system/disk.ts";
import type { LayerValues } from "./given.ts";
import { fromVariables, isOurs } from "./variables.ts";

export const DOTENV = ".env";

export type { DotenvVariable };

/** The assignments that are whilly's. */
export const parseDotenv = (text: string): DotenvVariable[] =>
  assignmentsIn(text)
    .map(({ name, ...rest }) => ({ name: /^whilly_/i.test(name) ? name.toUpperCase() : name, ...rest }))
    .filter(({ name }) => isOurs(name));

/** `.env` is the project's before it is whilly's: it may be a virtualenv, encrypted, or someone else's to read. */
export function readDotenv(root: string): { variables: DotenvVariable[]; warnings: string[] } {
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

export function fromDotenv(root: string): LayerValues {
  const { variables, warnings } = readDotenv(root);
  const reading = fromVariables(variables, "dotenv");
  return { given: reading.given, warnings: [...warnings, ...reading.warnings] };
}
