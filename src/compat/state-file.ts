import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { isInside } from "../config/places.ts";
import { UserError } from "../core/errors.ts";
import { planAt } from "../core/queries.ts";
import type { State } from "../core/state.ts";
import { findBacklog } from "../project/arguments.ts";
import { parseJson } from "../system/json.ts";
import { readTextFile } from "../system/text-file.ts";

const stateSchema = z.object({ plan_file: z.string().min(1), cost_usd: z.number().min(0).nullish() });

/**
 * The backlog that Python Whilly was interrupted in, with its spend. Null if whilly has taken that over, or has run
 * since. `wanted` is the backlog that the person named, if any.
 */
export function pythonRunIn(root: string, state: State, stateFile: string, wanted: string | undefined) {
  const file = resolve(root, stateFile);
  const savedAtMs = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (savedAtMs === undefined || (!wanted && savedAtMs < state.atMs)) return null;
  const left = stateSchema.safeParse(parseJson(readTextFile(file, stateFile).text, stateFile).value).data;
  const fix = "Delete it, and name the backlog: whilly run FILE";
  if (!left) throw new UserError(`${stateFile}: it should hold a plan_file and a cost_usd. ${fix}`);
  const path = findPlan(root, left.plan_file, state);
  if (!path && !wanted) throw new UserError(`${stateFile}: its plan, ${left.plan_file}, is not in ${root}. ${fix}`);
  if (!path || planAt(state, path) || (wanted && wanted !== path)) return null;
  return { path, costUsd: left.cost_usd ?? 0 };
}

/** The path is absolute, and the repository may have moved since: the longest end of it that is here counts. */
function findPlan(root: string, written: string, state: State): string | undefined {
  const parts = written.split(/[\\/]/);
  const candidates = [written, ...parts.map((_, index) => parts.slice(index).join("/"))].map((path) =>
    resolve(root, path),
  );
  const found = candidates.find(
    (path) =>
      isInside(root, path) && !path.includes("/.whilly_workspaces/") && existsSync(path) && statSync(path).isFile(),
  );
  return found && findBacklog(root, found, state);
}
