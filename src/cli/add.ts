import { EXIT } from "../core/errors.ts";
import { isInRun, planAt } from "../core/queries.ts";
import { choosePlan } from "../core/select.ts";
import { shellWord } from "../core/text.ts";
import { isRunning } from "../journal/reader.ts";
import { findBacklog, latestBacklog, type PlanOption } from "../project/arguments.ts";
import { say } from "../terminal/output.ts";
import { ask } from "./ask.ts";
import { here } from "./here.ts";
import { textOf } from "./input.ts";

export async function add(words: string[], options: PlanOption & { after?: string[]; json?: boolean }): Promise<void> {
  const at = here();
  const { root, state } = at;
  const text = (await textOf(words, "task")).trim();
  const path =
    (options.plan ? choosePlan(state, options.plan)?.path : latestBacklog(state)) ??
    findBacklog(root, undefined, state);
  const after = (options.after ?? []).flatMap((ids) => ids.split(",").map((id) => id.trim()));
  const { exitCode } = await ask(at, { type: "add", path, text, after }, options);
  if (exitCode !== EXIT.ok || options.json) return;
  const command = `whilly run ${shellWord(path)}`;
  const isLatest = path === choosePlan(state, undefined)?.path;
  if (!isRunning(root, state)) say(`To run it: ${isLatest ? "R in the panel, or " : ""}${command}`);
  else if (!isInRun(state, planAt(state, path)?.plan)) say(`To run it, beside the present run: ${command}`);
}
