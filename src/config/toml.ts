import { parse, TomlError } from "smol-toml";
import { UserError } from "../core/errors.ts";

export function parseToml(text: string, file: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace(/^Invalid TOML document: /, "");
    throw new UserError(
      `${file}:${error.line}:${error.column}: invalid TOML: ${cause}. ` +
        'Write each setting once, as key = value, with text in straight quotes: checks = ["npm test"].',
    );
  }
}
