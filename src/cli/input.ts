import { UserError } from "../core/errors.ts";
import { plain } from "../core/text.ts";

const MAX_BYTES = 2 ** 20;

/** The words of a command line as plain text, or stdin for `-`. `what` names the text in a refusal. */
export async function textOf(words: string[], what: string): Promise<string> {
  const text = words.join(" ") === "-" ? await readInput() : words.join(" ");
  if (Buffer.byteLength(text) > MAX_BYTES) {
    throw new UserError(
      `The ${what} is over the limit of 1 MB. Save it where the agent can read it, and give the file's name.`,
    );
  }
  if (plain(text).trim() === "")
    throw new UserError(`The ${what} is empty. Give its text, or - to read it from stdin.`);
  return plain(text);
}

/** Stops reading once it is past the limit. The line feed that ends a file is not part of the text. */
async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > 2 * MAX_BYTES + 8) break;
  }
  return (await import("../system/disk.ts")).decode(Buffer.concat(chunks)).replace(/\r?\n$/, "");
}

export const noteOf = async ({ note }: { note?: string }): Promise<string> =>
  note?.trim() ? textOf([note], "note") : "";
