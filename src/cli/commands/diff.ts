import { sayJson, warn } from "../../terminal/output.ts";
import type { PatchLineKind } from "../../views/patch.ts";
import { patchLines } from "../../views/patch.ts";
import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const diffCommand: CliCommand = {
  usage: "diff <id>",
  summary: "show a task's change, landed or not",
  examples: ["whilly diff T-1", "whilly diff T-1 --json"],
  options: [planOption()],
  trust: "inspects",
  async action(client, id: string, options) {
    const change = await (await import("../../app/review.ts")).diffOf(client, { ...options, id });
    if (options.json) return sayJson({ id, ...change });
    return change.files.length === 0 ? warn(`${id} has changed nothing.`) : writePatch(change.patch);
  },
};

const SGR: Partial<Record<PatchLineKind, number>> = { file: 1, note: 1, hunk: 36, added: 32, removed: 31 };

/** On a terminal the patch is made safe to show, and coloured. Anywhere else it is left fit for `git apply`. */
export function writePatch(patch: string, { forReading = false } = {}): void {
  const { isTTY } = process.stdout;
  const isColoured = isTTY && !process.env.NO_COLOR;
  const shown = () =>
    patchLines(patch).map(({ kind, text }) => (SGR[kind] && isColoured ? `\x1b[${SGR[kind]}m${text}\x1b[0m` : text));
  process.stdout.write(`${isTTY || forReading ? shown().join("\n") : patch}\n`);
}
