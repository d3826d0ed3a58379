import type { Briefing } from "../api/agent.ts";

/** Linux refuses a single argument over 128 KB. */
const MAX_ARGUMENT_BYTES = 100_000;

export const fitsInArgument = (prompt: string): boolean => Buffer.byteLength(prompt) <= MAX_ARGUMENT_BYTES;

/** The prompt, or where to read it when it is too long for a command line. */
export const promptArgument = ({ prompt, mailbox }: Briefing): string =>
  fitsInArgument(prompt) ? prompt : `Your task is in the file ${mailbox.prompt}. Read all of it, then do what it says.`;

/** The text, or where to read it when it is too long for a command line. */
export const asArgument = (text: string, file: string): string =>
  fitsInArgument(text) ? text : `Your instructions are in the file ${file}. Read all of it, then do what it says.`;
