import { type Document, parseDocument } from "yaml";
import { messageOf, UserError } from "../core/errors.ts";
import { placeIn } from "./json.ts";

const QUOTE_IT = 'text that holds ": " or starts with a sign needs quotes, and keys of one item must line up';

const FIXES: Record<string, string> = {
  TAB_AS_INDENT: "it is indented with a tab; use spaces",
  DUPLICATE_KEY: "this key is given twice; remove one, or start the next item with a dash",
  MULTIPLE_DOCS: "a second document starts here; remove the --- line",
  BLOCK_AS_IMPLICIT_KEY: QUOTE_IT,
  MULTILINE_IMPLICIT_KEY: QUOTE_IT,
  BAD_SCALAR_START: QUOTE_IT,
  BAD_INDENT: "this line does not line up with those above it",
};

/** Lines that end in a carriage return alone end in a line feed instead. No offset moves. */
export const withLineFeeds = (text: string): string => text.replace(/\r(?!\n)/g, "\n");

/** The document keeps each value's place. */
export function parseYaml(text: string, file: string): Document.Parsed {
  const document = documentOf(text, file);
  const [error] = document.errors;
  if (!error) return document;
  throw new UserError(`${placeIn(text, error.pos[0], file)}: invalid YAML: ${FIXES[error.code] ?? error.message}.`);
}

function documentOf(text: string, file: string): Document.Parsed {
  try {
    return parseDocument(withLineFeeds(text), { merge: true, prettyErrors: false, logLevel: "error" });
  } catch (error) {
    // The parser recurses for each level, and runs out of stack.
    throw error instanceof RangeError ? new UserError(`${file}: invalid YAML: it is nested too deeply.`) : error;
  }
}

export function yamlValue(document: Document, file: string): unknown {
  try {
    return document.toJS({ maxAliasCount: 100_000 });
  } catch (error) {
    const alias = /^Unresolved alias.*: (.*)/.exec(messageOf(error))?.[1];
    const fault = alias ? `*${alias} names no anchor. If it is text, put it in quotes` : messageOf(error);
    throw new UserError(`${file}: invalid YAML: ${fault}.`);
  }
}
