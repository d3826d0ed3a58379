/** Linux refuses a single argument over 128 KB. */
const MAX_ARGUMENT_BYTES = 100_000;

/** The text, or where to read it when it is too long for a command line. */
export const asArgument = (text: string, file: string): string =>
  Buffer.byteLength(text) <= MAX_ARGUMENT_BYTES
    ? text
    : `Your instructions are in the file ${file}. Read all of it, then do what it says.`;
