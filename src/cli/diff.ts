import { requireTask } from "../core/select.ts";
import type { PlanOption } from "../project/arguments.ts";
import { sayJson, warn } from "../terminal/output.ts";
import { type PatchLineKind, patchLines } from "../views/patch.ts";
import { taskDiff } from "../workspaces/task-diff.ts";
import { here } from "./here.ts";

const SGR: Partial<Record<PatchLineKind, number>> = { file: 1, note: 1, hunk: 36, added: 32, removed: 31 };

export async function diff(id: string, options: PlanOption & { json?: boolean }): Promise<void> {
  const { root, state } = here();
  const change = await taskDiff(root, state, requireTask(state, id, options.plan));
  if (options.json) return sayJson({ id, ...change });
  if (change.files.length === 0) return warn(`${id} has changed nothing.`);
  writePatch(change.patch);
}

/** On a terminal the patch is made safe to show, and coloured. Anywhere else it is left fit for `git apply`. */
export function writePatch(patch: string, { forReading = false } = {}): void {
  const { isTTY } = process.stdout;
  const shown = () =>
    patchLines(patch)
      .map(({ kind, text }) =>
        SGR[kind] && isTTY && !process.env.NO_COLOR ? `\x1b[${SGR[kind]}m${text}\x1b[0m` : text,
      )
      .join("\n");
  process.stdout.write(`${isTTY || forReading ? shown() : patch}\n`);
}
