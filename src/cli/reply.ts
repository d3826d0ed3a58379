import type { Client, Reply } from "../app/client.ts";
import { EXIT } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import { clip } from "../system/width.ts";
import { note, onTerminal, say, sayJson, warn } from "../terminal/output.ts";
import * as prompt from "../terminal/prompt.ts";
import type { Json } from "./entry.ts";

export const clientFor = ({ json }: Json): Client => ({
  folder: process.cwd(),
  tell: warn,
  tick: process.stderr.isTTY ? redraw : undefined,
  prompt: onTerminal() && !json ? prompt : undefined,
});

const redraw = (line: string) => process.stderr.write(`\r\x1b[K${clip(oneLine(line), process.stderr.columns - 1)}`);

/** Prints the reply, and takes its exit code. It goes `aside`, to stderr, where a run that follows needs stdout. */
export function show(reply: Reply, { json, aside }: Json & { aside?: boolean }): void {
  const { text, data, exitCode = EXIT.ok, refused, notes = [], advice = [] } = reply;
  if (exitCode !== EXIT.ok) process.exitCode = exitCode;
  if (refused || (aside && !json)) warn(text);
  else if (!json) say(text);
  if (json) return void sayJson(data ?? { exit_code: exitCode, text, advice });
  for (const remark of notes) note(remark);
  for (const line of advice) say(line);
}
