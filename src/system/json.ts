import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { ZodType } from "zod";
import { UserError } from "../core/errors.ts";
import { normalKey } from "../core/text.ts";
import { disk } from "./disk.ts";

const FIXES: Record<string, string> = {
  CommaExpected: "a comma or a closing bracket is missing before this point",
  ColonExpected: "a colon is missing after the key",
  PropertyNameExpected: "a key in double quotes should be here",
  ValueExpected: "a value should be here",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "there is more text after the end of the JSON",
  UnexpectedEndOfString: 'a string is not closed; end it with " and write line breaks as \\n',
  InvalidSymbol: "this is not JSON; keys and text need straight double quotes",
  InvalidEscapeCharacter: "a backslash in a string must be written \\\\",
  InvalidCharacter: "a tab in a string must be written \\t",
};

/** Parses JSON as people save it, comments and trailing commas included. The tree holds each value's place. */
export function parseJson(text: string, file: string): { tree: Node; value: unknown } {
  if (text.trim() === "") throw new UserError(`${file}: the file is empty. It should hold JSON.`);
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true });
    if (tree && errors.length === 0) return { tree, value: getNodeValue(tree) };
  } catch (error) {
    if (error instanceof RangeError) throw new UserError(`${file}: the JSON is nested too deeply. Flatten it.`);
    throw error;
  }
  const fix = (errors[0] && FIXES[printParseErrorCode(errors[0].error)]) ?? "this cannot be read";
  throw new UserError(`${placeIn(text, errors[0]?.offset ?? 0, file)}: invalid JSON: ${fix}.`);
}

/** Strict JSON, as a program writes it. Undefined if the text is not that. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined for a file that is missing, cannot be read, or does not hold JSON of this shape. */
export function readJson<T>(file: string, schema: ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(disk.read(file) ?? ""));
  } catch {
    return undefined;
  }
}

/** `file:line:column` for an offset into the text. */
export function placeIn(text: string, offset: number, file: string): string {
  const lines = text.slice(0, offset).split(/\r\n|\r|\n/);
  return `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** Keys with values, as JSON, YAML or TOML gives them. TOML's dates are objects too. */
export const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

/** An object with its keys normalised and its nulls left out. Anything else is returned as it is. */
export function withNormalKeys(value: unknown): unknown {
  if (!isTable(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[normalKey(key), item]])),
  );
}

/** The text with a value added after this item of a list, laid out as that item is. No other byte changes. */
export function withItemAfter(text: string, last: Node, value: unknown): string {
  const end = last.offset + last.length;
  const gap = /\r?\n[ \t]*$/.exec(text.slice(Math.max(0, last.offset - 200), last.offset))?.[0] ?? " ";
  const inner = /^.(\r?\n[ \t]*)/.exec(text.slice(last.offset, end))?.[1];
  const indent = inner && gap !== " " ? inner.slice(gap.length) || "  " : undefined;
  return `${text.slice(0, end)},${gap}${JSON.stringify(value, null, indent).replaceAll("\n", gap)}${text.slice(end)}`;
}
